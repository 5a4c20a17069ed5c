"""Loading a Hugging Face model safely, and feeding it contexts in batches of like length."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from clusterability.clustering.text.corpus.morphology import is_not_english
from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.usages.words import tokens

DEFAULT_MODEL = "google-bert/bert-base-uncased"
XLM_ROBERTA = "FacebookAI/xlm-roberta-base"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
MAX_TOKENS = 128
# English BERT's vocabulary has 494 Chinese characters, and multilingual BERT's about 800 Thai letters.
_LETTERS_OF_A_SCRIPT = 600


def scripts_of(text: str) -> set[str]:
    """LATIN, CYRILLIC, CJK and so on: the first word of each letter's name in Unicode."""
    letters = filter(str.isalpha, unicodedata.normalize("NFKC", text))
    return {unicodedata.name(letter, "UNNAMED").split()[0] for letter in letters}


@dataclass(frozen=True)
class Window:
    """A context's word pieces around its target."""

    ids: list[int]
    target: list[int]  # positions in `ids`
    span: tuple[int, int]  # the characters of the context that it covers


@dataclass(frozen=True)
class LanguageModel:
    name: str
    revision: str
    tokenizer: Any
    network: Any

    @cached_property
    def scripts(self) -> set[str]:
        """The scripts that the model was trained on, going by its vocabulary."""
        vocabulary = self.tokenizer.convert_tokens_to_string(
            list(self.tokenizer.get_vocab())
        )
        letters: Counter[str] = Counter()
        for character, times in Counter(vocabulary).items():
            letters.update(dict.fromkeys(scripts_of(character), times))
        enough = min(_LETTERS_OF_A_SCRIPT, max(letters.values(), default=0))
        return {script for script, times in letters.items() if times >= enough}

    def pieces(self, text: str) -> list[int]:
        """The text's word pieces, without those that only mark a space."""
        ids = self.tokenizer(text, add_special_tokens=False)["input_ids"]
        return [piece for piece in ids if self.tokenizer.decode([piece]).strip()]

    def check_targets(self, usages: pd.DataFrame) -> list[str]:
        """Warn of usages that the model cannot read, and return the lemmas that have mostly those.

        It spells a word of a foreign script letter by letter or, worse, as one unknown piece.
        """
        forms = pd.Series(
            [
                text[start:end]
                for text, start, end in usages[["context", "start", "end"]].to_numpy()
            ]
        )
        unknown = {
            form
            for form in set(forms)
            if set(self.pieces(form)) == {self.tokenizer.unk_token_id}
        }
        foreign = {
            form
            for form in set(forms)
            if scripts_of(form) and not scripts_of(form) & self.scripts
        }
        unread = forms.isin(unknown | foreign)
        remedy = f"Give --language, or a model for the language, such as the multilingual {XLM_ROBERTA}."
        if unread.any():
            examples = listing(sorted(unknown | foreign), 3)
            message = f"{self.name} cannot read {examples}, so its output for them means little. {remedy}"
            if forms.isin(unknown).all():
                raise ClusterabilityError(message)
            warn(message)
        elif self.name == DEFAULT_MODEL and is_not_english(
            tokens(" ".join(usages["context"][:2_000]))
        ):
            warn(
                f"{self.name} knows only English, and this text does not look English. {remedy}"
            )
            unread[:] = True
        shares = unread.groupby(usages["lemma"].to_numpy()).mean()
        return list(shares.index[shares > 0.5])

    def windows(self, usages: pd.DataFrame, max_tokens: int) -> list[Window]:
        """At most `max_tokens` pieces each, with the target as near the middle as its context allows."""
        longest = min(
            self.tokenizer.model_max_length,
            getattr(self.network.config, "max_position_embeddings", 512),
        )
        if not 8 <= max_tokens <= longest:
            raise ClusterabilityError(
                f"max_tokens is {max_tokens}; {self.name} takes from 8 to {longest}."
            )
        encoded = self.tokenizer(
            usages["context"].tolist(),
            return_offsets_mapping=True,
            return_special_tokens_mask=True,
            verbose=False,
        )
        windows = []
        for row, usage in enumerate(usages.to_dict("records")):
            ids, offsets = encoded["input_ids"][row], encoded["offset_mapping"][row]
            text = [
                i
                for i, special in enumerate(encoded["special_tokens_mask"][row])
                if not special
            ]
            target = [
                i
                for i in text
                if offsets[i][0] < usage["end"] and offsets[i][1] > usage["start"]
            ]
            if not target:
                raise ClusterabilityError(
                    f"{usage['lemma']} {usage['instance']}: the target's span holds no word."
                )
            room = max_tokens - (len(ids) - len(text))
            first = max(
                text[0],
                min((target[0] + target[-1] + 1 - room) // 2, text[-1] + 1 - room),
            )
            last = min(first + room, text[-1] + 1)
            windows.append(
                Window(
                    ids[: text[0]] + ids[first:last] + ids[text[-1] + 1 :],
                    [i - first + text[0] for i in target if first <= i < last],
                    (offsets[first][0], offsets[last - 1][1]),
                )
            )
        return windows

    def batches(
        self, inputs: Sequence[dict[str, list[int]]]
    ) -> Iterator[tuple[list[int], Any]]:
        """Row numbers and padded tensors, shortest inputs first, so that little work goes on padding."""
        budget = 1_024 if self.network.device.type == "cpu" else 16_384
        rows = sorted(range(len(inputs)), key=lambda row: len(inputs[row]["input_ids"]))
        while rows:
            size = 1
            while (
                size < len(rows)
                and (size + 1) * len(inputs[rows[size]]["input_ids"]) <= budget
            ):
                size += 1
            batch, rows = rows[:size], rows[size:]
            padded = self.tokenizer.pad(
                [inputs[row] for row in batch],
                padding_side="right",
                return_tensors="pt",
            )
            yield batch, padded.to(self.network.device)


def load_model(name: str, *, masked: bool = False) -> LanguageModel:
    """Only safetensors weights are loaded, and no code that comes with a model is run."""
    try:
        import torch
        import transformers
    except ImportError:
        raise ClusterabilityError(
            "This needs the `embeddings` extra (torch and transformers). In the checkout, run "
            "`make embeddings` or: pip install '.[embeddings]'"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    kind = transformers.AutoModelForMaskedLM if masked else transformers.AutoModel
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False
        )
        network, report = kind.from_pretrained(
            name,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except (
        Exception
    ) as error:  # the hub, the tokenizers and safetensors each raise their own kinds
        raise ClusterabilityError(
            f"The model '{name}' cannot be loaded: {str(error).strip().partition(chr(10))[0]} "
            "Give a Hugging Face name or a folder, with safetensors weights and no custom code."
        ) from None
    # transformers fills missing weights with random numbers and carries on.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        what = "is no masked language model" if masked else "is incomplete"
        raise ClusterabilityError(
            f"The model '{name}' {what}: it lacks the weights {listing(missing, 2)}."
        )
    if (
        network.config.is_encoder_decoder
        or not tokenizer.is_fast
        or tokenizer.pad_token is None
    ):
        raise ClusterabilityError(
            f"The model '{name}' is no encoder with a fast tokenizer. Try {DEFAULT_MODEL}."
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ClusterabilityError(
            f"The model '{name}' cannot be loaded: its tokenizer's files are missing."
        )
    # A decoder's output for a piece is the same whatever follows it.
    middle = len(tokenizer) // 2
    probes = torch.tensor([[middle, middle + 1], [middle, middle + 2]])
    first, second = network.eval().requires_grad_(False)(input_ids=probes)[0][:, 0]
    if torch.allclose(first, second, rtol=1e-6, atol=1e-7):
        raise ClusterabilityError(
            f"The model '{name}' is a decoder, blind to the words after the target. Try {DEFAULT_MODEL}."
        )
    device = (
        torch.accelerator.current_accelerator()
        if torch.accelerator.is_available()
        else "cpu"
    )
    return LanguageModel(name, _revision(name), tokenizer, network.to(device))


def _revision(name: str) -> str:
    if not Path(name).is_dir():
        from transformers.utils import cached_file

        # The hub keeps a model's files in a folder named for its commit.
        return Path(cached_file(name, "config.json", local_files_only=True)).parent.name
    files = [
        (path.name, path.stat().st_size, path.stat().st_mtime_ns)
        for path in sorted(Path(name).iterdir())
    ]
    return f"local-{sha256(repr(files).encode()).hexdigest()[:16]}"
