"""Substitutes from a masked language model."""

import re
from functools import cache as remember
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.files import AnyPath
from clusterability.data.lemmas import split_lemma
from clusterability.data.usages.reader import check_usages

from .cache import resumable
from .model import DEFAULT_MODEL, MAX_TOKENS, LanguageModel, load_model, scripts_of

_CANDIDATES = 200


def substitute(
    usages: pd.DataFrame,
    model: str = DEFAULT_MODEL,
    *,
    top: int = 5,
    max_tokens: int = MAX_TOKENS,
    cache: AnyPath | None = None,
) -> pd.DataFrame:
    """The `top` words that a masked language model would put in each target's place.

    The model reads the context twice, intact and then masked, so it knows the word that it replaces.
    Returns the columns that `measure` reads, with every `count` 1, and `source`, which marks each row as
    model-generated. The other arguments are those of `embed`.
    """
    if not 1 <= top <= 50:
        raise ClusterabilityError(
            f"top is {top}. Ask for 1 to 50 substitutes per usage."
        )
    if not 16 <= max_tokens <= 500:
        raise ClusterabilityError(
            f"max_tokens is {max_tokens}. Give 16 to 500: it holds the context twice."
        )
    usages, loaded = check_usages(usages), load_model(model, masked=True)
    loaded.check_targets(usages)
    settings = {
        "model": model,
        "revision": loaded.revision,
        "max_tokens": max_tokens,
        "candidates": _CANDIDATES,
    }

    @remember
    def whole_word(piece: int, spaced: bool) -> str:
        """The word that a piece spells, if it is one. After a space, the piece must also begin a word."""
        word: str = loaded.tokenizer.decode([piece]).strip()
        if piece in loaded.tokenizer.all_special_ids or not any(map(str.isalpha, word)):
            return ""
        alone = loaded.pieces(f" {word}")
        return (
            word.lower() if alone == [piece] or (len(alone) == 1 and not spaced) else ""
        )

    rows, empty = [], []
    pieces = resumable(
        lambda part: _candidates(loaded, part, max_tokens),
        usages,
        settings,
        cache,
        "Substituting",
    )
    for part, candidates in pieces:
        for (lemma, instance, context, start, end), ranked in zip(
            part.to_numpy(), candidates.tolist(), strict=True
        ):
            own = (split_lemma(lemma)[0], context[start:end].lower())
            words = dict.fromkeys(
                whole_word(piece, context[:start][-1:].isspace()) for piece in ranked
            )
            best = [word for word in words if _can_replace(word, own)][:top]
            rows += [(lemma, instance, word, 1) for word in best]
            if not best:
                empty.append(f"{lemma} {instance}")
    if empty:
        warn(
            f"Left out {count(len(empty), 'usage')} for which {model} offers no whole word: "
            f"{listing(sorted(empty), 3)}."
        )
    table = pd.DataFrame(rows, columns=["lemma", "instance", "substitute", "count"])
    table = table.sort_values(["lemma", "instance"], kind="stable", ignore_index=True)
    return table.assign(source=f"model-generated: {model}@{loaded.revision}")


def _can_replace(word: str, own: tuple[str, str]) -> bool:
    """Another word in the target's script: a multilingual model also offers translations."""
    scripts = scripts_of(own[1]) or scripts_of(word)
    return bool(scripts & scripts_of(word)) and not _is_form(word, own)


def _is_form(word: str, own: tuple[str, ...]) -> bool:
    """The target itself, or a regular English inflection of it (posts, firing, carried, skipped)."""
    stems = {
        stem
        for form in own
        for stem in (
            form,
            form + form[-1],
            form.removesuffix("e"),
            re.sub("y$", "i", form),
        )
    }
    return word in own or any(
        word == stem + ending for stem in stems for ending in ("s", "es", "ed", "ing")
    )


def _masked_pair(
    model: LanguageModel, before: str, target: str, after: str
) -> dict[str, list[int]]:
    """The context twice, the second time with one mask for the target's pieces.

    A mask typed into the text would make some tokenizers see a space after it, which Chinese never has.
    """
    tokenizer = model.tokenizer
    before, target, after = (
        part.replace(tokenizer.mask_token, " ") for part in (before, target, after)
    )
    pair = tokenizer(
        before + target + after, before + target + after, return_offsets_mapping=True
    )
    covered = [
        place
        for place, (start, end) in enumerate(pair.pop("offset_mapping"))
        if pair.sequence_ids()[place] == 1
        and start < len(before + target)
        and end > len(before)
    ]
    if (
        len(covered) > 1
        and not tokenizer.decode([pair["input_ids"][covered[0]]]).strip()
    ):
        del covered[0]  # it only marks a space
    inputs = {
        name: values[: covered[0] + 1] + values[covered[-1] + 1 :]
        for name, values in pair.items()
    }
    inputs["input_ids"][covered[0]] = tokenizer.mask_token_id
    return inputs


def _candidates(
    model: LanguageModel, usages: pd.DataFrame, max_tokens: int
) -> NDArray[Any]:
    tokenizer, inputs = model.tokenizer, []
    windows = model.windows(usages, max_tokens // 2)
    for (*_, context, start, end), window in zip(
        usages.to_numpy(), windows, strict=True
    ):
        first, last = window.span
        inputs.append(
            _masked_pair(
                model, context[first:start], context[start:end], context[end:last]
            )
        )
    ranked: dict[int, NDArray[Any]] = {}
    for rows, batch in model.batches(inputs):
        masks = batch["input_ids"] == tokenizer.mask_token_id
        # Scoring the vocabulary only at the mask saves a fifth of the work and most of the memory.
        head = model.network.get_output_embeddings()
        with head.register_forward_pre_hook(
            lambda _, states, masks=masks: states[0][masks]
        ):
            logits = model.network(**batch).logits
        logits = logits[masks] if logits.ndim == 3 else logits
        best = (
            logits[:, : len(tokenizer)].topk(min(_CANDIDATES, len(tokenizer))).indices
        )
        ranked.update(zip(rows, best.cpu().numpy(), strict=True))
    return np.array([ranked[row] for row in range(len(inputs))])
