"""Loading a Hugging Face model safely, and feeding it contexts in batches of like length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from clusterability.data.errors import ClusterabilityError, listing, warn

DEFAULT_MODEL = "google-bert/bert-base-uncased"
MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"
MAX_TOKENS = 128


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

    def check_targets(self, usages: pd.DataFrame) -> None:
        """A model that lacks a script sees every word in it as the same unknown piece."""
        forms = sorted({usage.context[usage.start : usage.end] for usage in usages.itertuples()})
        pieces = self.tokenizer(forms, add_special_tokens=False)["input_ids"]
        unknown = [
            form for form, ids in zip(forms, pieces, strict=True) if set(ids) == {self.tokenizer.unk_token_id}
        ]
        message = (
            f"{self.name} cannot read {listing(unknown, 3)}, so its output for them means nothing. Use a "
            f"model for the language, such as {MULTILINGUAL_MODEL}."
        )
        if len(unknown) == len(forms):
            raise ClusterabilityError(message)
        if unknown:
            warn(message)

    def windows(self, usages: pd.DataFrame, max_tokens: int) -> list[Window]:
        """At most `max_tokens` pieces each, with the target as near the middle as its context allows."""
        longest = min(
            self.tokenizer.model_max_length, getattr(self.network.config, "max_position_embeddings", 512)
        )
        if not 8 <= max_tokens <= longest:
            raise ClusterabilityError(f"max_tokens is {max_tokens}; {self.name} takes from 8 to {longest}.")
        encoded = self.tokenizer(
            usages["context"].tolist(),
            return_offsets_mapping=True,
            return_special_tokens_mask=True,
            verbose=False,
        )
        windows = []
        for row, usage in enumerate(usages.itertuples()):
            ids, offsets = encoded["input_ids"][row], encoded["offset_mapping"][row]
            text = [i for i, special in enumerate(encoded["special_tokens_mask"][row]) if not special]
            target = [i for i in text if offsets[i][0] < usage.end and offsets[i][1] > usage.start]
            if not target:
                raise ClusterabilityError(f"{usage.lemma} {usage.instance}: the target's span holds no word.")
            room = max_tokens - (len(ids) - len(text))
            first = max(text[0], min((target[0] + target[-1] + 1 - room) // 2, text[-1] + 1 - room))
            last = min(first + room, text[-1] + 1)
            windows.append(
                Window(
                    ids[: text[0]] + ids[first:last] + ids[text[-1] + 1 :],
                    [i - first + text[0] for i in target if first <= i < last],
                    (offsets[first][0], offsets[last - 1][1]),
                )
            )
        return windows

    def batches(self, inputs: Sequence[dict[str, list[int]]]) -> Iterator[tuple[list[int], Any]]:
        """Row numbers and padded tensors, shortest inputs first, so that little work goes on padding."""
        budget = 1_024 if self.network.device.type == "cpu" else 16_384
        rows = sorted(range(len(inputs)), key=lambda row: len(inputs[row]["input_ids"]))
        while rows:
            size = 1
            while size < len(rows) and (size + 1) * len(inputs[rows[size]]["input_ids"]) <= budget:
                size += 1
            batch, rows = rows[:size], rows[size:]
            padded = self.tokenizer.pad(
                [inputs[row] for row in batch], padding_side="right", return_tensors="pt"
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
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        network, report = kind.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    except Exception as error:  # the hub, the tokenizers and safetensors each raise their own kinds
        raise ClusterabilityError(
            f"The model '{name}' cannot be loaded: {str(error).strip().partition(chr(10))[0]} "
            "Give a Hugging Face name or a folder, with safetensors weights and no custom code."
        ) from None
    # transformers fills missing weights with random numbers and carries on.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        what = "is no masked language model" if masked else "is incomplete"
        raise ClusterabilityError(f"The model '{name}' {what}: it lacks the weights {listing(missing, 2)}.")
    if network.config.is_encoder_decoder or not tokenizer.is_fast or tokenizer.pad_token is None:
        raise ClusterabilityError(
            f"The model '{name}' is no encoder with a fast tokenizer. Try {DEFAULT_MODEL}."
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ClusterabilityError(f"The model '{name}' cannot be loaded: its tokenizer's files are missing.")
    device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
    return LanguageModel(name, _revision(name), tokenizer, network.to(device).eval().requires_grad_(False))


def _revision(name: str) -> str:
    if not Path(name).is_dir():
        from transformers.utils import cached_file

        # The hub keeps a model's files in a folder named for its commit.
        return Path(cached_file(name, "config.json", local_files_only=True)).parent.name
    files = [
        (path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(Path(name).iterdir())
    ]
    return f"local-{sha256(repr(files).encode()).hexdigest()[:16]}"
