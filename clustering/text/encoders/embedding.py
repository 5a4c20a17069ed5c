"""Contextual vectors of the target word."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from clusterability.clustering.arrays import Floats
from clusterability.clustering.text.corpus.morphology import ENGLISH, language_code
from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import AnyPath
from clusterability.data.readers.vectors import IDS, Vectors
from clusterability.data.usages.reader import check_usages

from .cache import resumable
from .model import DEFAULT_MODEL, MAX_TOKENS, XLM_ROBERTA, load_model

_MOST_NAMED = 200  # an .npz file has 64 kB for its description


class _Reached(Exception):
    """Carries the wanted layer's output out of the forward pass."""


class Encoder:
    """A loaded model that turns usages into vectors. The arguments are those of `embed`."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        layer: int | None = None,
        max_tokens: int = MAX_TOKENS,
        cache: AnyPath | None = None,
    ) -> None:
        self._model, self._max_tokens, self._cache = (
            load_model(model),
            max_tokens,
            cache,
        )
        depth = self._model.network.config.num_hidden_layers
        self._layer = round(depth * 10 / 12) if layer is None else layer
        if not 0 <= self._layer <= depth:
            raise ClusterabilityError(
                f"The layer is {layer}, and {model} has the layers 0 to {depth}."
            )
        self.about: dict[str, Any] = {
            "model": model,
            "revision": self._model.revision,
            "layer": self._layer,
            "max_tokens": max_tokens,
        }
        # A layer's input is the output of the one below, so the pass can end there in any architecture.
        stacks = (
            m
            for m in self._model.network.modules()
            if type(m).__name__ == "ModuleList" and len(m) == depth
        )
        stack = next(stacks, None)
        if self._layer < depth and stack is not None:
            stack[self._layer].register_forward_pre_hook(_stop, with_kwargs=True)

    def __reduce__(self) -> tuple[Callable[..., "Encoder"], tuple[object, ...]]:
        """Another process loads the model for itself, once."""
        return _loaded, (self._model.name, self._layer, self._max_tokens, self._cache)

    def vectors(
        self, usages: pd.DataFrame, *, jobs: int = 1, scheduler: str | None = None
    ) -> Vectors:
        """The usages' vectors, kept on disk for `measure` or `data.write_vectors`.

        Their `about` is the encoder's, and names under `unread` any lemmas that the model cannot read.
        """
        usages = check_usages(usages)
        unread = self._model.check_targets(usages)
        pieces = resumable(
            self._compute,
            usages,
            self.about,
            self._cache,
            "Embedding",
            jobs=jobs,
            scheduler=scheduler,
        )
        about = dict(self.about)
        if unread:
            about["unread"] = unread if len(unread) <= _MOST_NAMED else "all"
        return Vectors(
            ((piece[IDS], rows) for piece, rows in pieces), self._model.name, about
        )

    def _compute(self, usages: pd.DataFrame) -> Floats:
        windows = self._model.windows(usages, self._max_tokens)
        vectors = {}
        for rows, batch in self._model.batches(
            [{"input_ids": window.ids} for window in windows]
        ):
            try:
                states = self._model.network(
                    **batch, output_hidden_states=True
                ).hidden_states[self._layer]
            except _Reached as reached:
                states = reached.args[0]
            if states.shape[:2] != batch["input_ids"].shape:
                raise ClusterabilityError(
                    f"{self._model.name} does not give one vector per word piece."
                )
            for row, state in zip(rows, states.cpu().numpy(), strict=True):
                vectors[row] = state[windows[row].target].mean(axis=0)
        return np.array([vectors[row] for row in range(len(windows))])


@lru_cache(maxsize=1)
def _loaded(model: str, layer: int, max_tokens: int, cache: AnyPath | None) -> Encoder:
    return Encoder(model, layer=layer, max_tokens=max_tokens, cache=cache)


def model_for(language: str | None) -> str:
    """The encoder that has a fitted model for this language."""
    return DEFAULT_MODEL if language_code(language) == ENGLISH else XLM_ROBERTA


def _stop(_: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
    raise _Reached(arguments[0] if arguments else next(iter(named.values())))


def embed(
    usages: pd.DataFrame,
    model: str = DEFAULT_MODEL,
    *,
    layer: int | None = None,
    max_tokens: int = MAX_TOKENS,
    cache: AnyPath | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """One vector per usage: the mean of the target's word pieces at `layer` of a Hugging Face encoder.

    `model` is a name or a folder. `layer` defaults to five sixths of the model's depth (10 of BERT's 12).
    Contexts are cut to `max_tokens` pieces around the target. Results are kept in `cache` (default: the
    user's cache folder). `jobs` and `scheduler` (a Dask address) spread the lemmas over processes.
    Returns `lemma`, `instance`, `v0`, `v1` and so on. Needs the `embeddings` extra.
    """
    encoder = Encoder(model, layer=layer, max_tokens=max_tokens, cache=cache)
    return encoder.vectors(usages, jobs=jobs, scheduler=scheduler).frame()
