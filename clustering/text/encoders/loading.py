"""Loading a Hugging Face model safely."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Any

from clusterability.clustering.standardising import BERT
from clusterability.data.errors import ClusterabilityError, listing

from .model import LanguageModel


def load_model(name: str, *, masked: bool = False) -> LanguageModel:
    """Only safetensors weights are loaded, and no code that comes with them is run."""
    try:
        import torch
        import transformers
    except ImportError:
        raise ClusterabilityError(
            "This needs the extra `embeddings`: pip install torch transformers"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Otherwise transformers asks the hub to convert a model that has no safetensors,
    # and loads the weights from somebody's pull request.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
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
    except Exception as error:  # the hub, tokenizers and safetensors each have kinds
        reason = str(error).strip().partition("\n")[0]
        raise ClusterabilityError(
            f"The model '{name}' cannot be loaded: {reason} Give a Hugging Face name "
            "or a folder, with safetensors weights and no custom code."
        ) from None
    network.eval().requires_grad_(False)
    # transformers fills missing weights with random numbers and carries on.
    missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
    if missing:
        fault = "is no masked language model" if masked else "is incomplete"
        raise ClusterabilityError(
            f"The model '{name}' {fault}: it lacks the weights {listing(missing, 2)}."
        )
    _require_encoder(name, tokenizer, network)
    if torch.accelerator.is_available():
        network.to(torch.accelerator.current_accelerator())
    return LanguageModel(name, _revision(name), tokenizer, network)


def _require_encoder(name: str, tokenizer: Any, network: Any) -> None:
    import torch

    if (
        network.config.is_encoder_decoder
        or not tokenizer.is_fast
        or not tokenizer.pad_token
    ):
        raise ClusterabilityError(
            f"The model '{name}' is no encoder with a fast tokenizer. Try {BERT}."
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ClusterabilityError(
            f"The model '{name}' cannot be loaded: its tokenizer's files are missing."
        )
    # A decoder's output for a piece is the same whatever follows it.
    probes = torch.tensor([[0, 1], [0, 2]]) + len(tokenizer) // 2
    first, second = network(input_ids=probes)[0][:, 0]
    if first.allclose(second, rtol=1e-6, atol=1e-7):
        raise ClusterabilityError(
            f"The model '{name}' is a decoder, blind to the words after the target. "
            f"Try {BERT}."
        )


def _revision(name: str) -> str:
    """The hub's commit or, for a folder, a hash of its files' sizes and times."""
    from transformers.utils import cached_file

    if not Path(name).is_dir():
        # The hub keeps a model's files in a folder named for its commit.
        return Path(cached_file(name, "config.json", local_files_only=True)).parent.name
    files = []
    for path in sorted(Path(name).iterdir()):
        status = path.stat()
        files.append((path.name, status.st_size, status.st_mtime_ns))
    return f"local-{sha256(repr(files).encode()).hexdigest()[:16]}"
