"""Substitutes from a masked language model."""

import re
from functools import cache as remember
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError
from clusterability.data.io.files import AnyPath
from clusterability.data.lemmas import split_lemma
from clusterability.data.readers.usages import check_usages

from .cache import resumable
from .model import DEFAULT_MODEL, MAX_TOKENS, LanguageModel, load_model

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
        raise ClusterabilityError(f"top is {top}. Ask for 1 to 50 substitutes per usage.")
    if not 16 <= max_tokens <= 500:
        raise ClusterabilityError(f"max_tokens is {max_tokens}. Give 16 to 500: it holds the context twice.")
    usages, loaded = check_usages(usages), load_model(model, masked=True)
    loaded.check_targets(usages)
    settings = {
        "model": model,
        "revision": loaded.revision,
        "max_tokens": max_tokens,
        "candidates": _CANDIDATES,
    }

    @remember
    def whole_word(piece: int) -> str:
        word: str = loaded.tokenizer.decode([piece]).strip()
        whole = loaded.tokenizer(f" {word}", add_special_tokens=False)["input_ids"] == [piece]
        return (
            word.lower()
            if whole and any(map(str.isalpha, word)) and piece not in loaded.tokenizer.all_special_ids
            else ""
        )

    rows = []
    pieces = resumable(
        lambda part: _candidates(loaded, part, max_tokens), usages, settings, cache, "Substituting"
    )
    for part, candidates in pieces:
        for usage, ranked in zip(part.itertuples(), candidates.tolist(), strict=True):
            own = (split_lemma(usage.lemma)[0], usage.context[usage.start : usage.end].lower())
            words = (
                word for word in dict.fromkeys(map(whole_word, ranked)) if word and not _is_form(word, own)
            )
            rows += [(usage.lemma, usage.instance, word, 1) for word in islice(words, top)]
    table = pd.DataFrame(rows, columns=["lemma", "instance", "substitute", "count"])
    return table.assign(source=f"model-generated: {model}@{loaded.revision}")


def _is_form(word: str, own: tuple[str, ...]) -> bool:
    """The target itself, or a regular English inflection of it (posts, firing, carried, skipped)."""
    stems = {
        stem
        for form in own
        for stem in (form, form + form[-1], form.removesuffix("e"), re.sub("y$", "i", form))
    }
    return word in own or any(word == stem + ending for stem in stems for ending in ("s", "es", "ed", "ing"))


def _candidates(model: LanguageModel, usages: pd.DataFrame, max_tokens: int) -> NDArray[Any]:
    tokenizer, inputs = model.tokenizer, []
    for usage, window in zip(usages.itertuples(), model.windows(usages, max_tokens // 2), strict=True):
        ends = (window.span[0], usage.start), (usage.start, usage.end), (usage.end, window.span[1])
        before, target, after = (usage.context[a:b].replace(tokenizer.mask_token, " ") for a, b in ends)
        inputs.append(dict(tokenizer(before + target + after, before + tokenizer.mask_token + after)))
    ranked: dict[int, NDArray[Any]] = {}
    for rows, batch in model.batches(inputs):
        masks = batch["input_ids"] == tokenizer.mask_token_id
        # Scoring the vocabulary only at the mask saves a fifth of the work and most of the memory.
        head = model.network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, states, masks=masks: states[0][masks]):
            logits = model.network(**batch).logits
        logits = logits[masks] if logits.ndim == 3 else logits
        best = logits[:, : len(tokenizer)].topk(min(_CANDIDATES, len(tokenizer))).indices
        ranked.update(zip(rows, best.cpu().numpy(), strict=True))
    return np.array([ranked[row] for row in range(len(inputs))])
