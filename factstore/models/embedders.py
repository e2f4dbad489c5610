"""Embedders, which turn texts into vectors: the built-in one, a provider's, or a callable."""

import os
import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple

from factstore.config import Settings
from factstore.environment import Variables
from factstore.errors import BadInputError, FactStoreError, how_to_install
from factstore.models import downloads
from factstore.models.base import Request
from factstore.models.specs import back_end_of
from factstore.providers import PROVIDERS

Embed = Callable[[list[str]], Any]

_MAX_TOKENS = 256  # the length that the built-in model was trained on
_REMOTE_SECONDS = 120


class Embedder(NamedTuple):
    name: str | None  # None for a callable, which is identified by the vectors that it returns
    embed: Embed


def resolve(spec: str | Embed, settings: Settings) -> Embedder | None:
    """Return the embedder for a spec, or None if search is by full text only."""
    has_extra = (
        isinstance(spec, str)
        and spec in ("auto", "local")
        and all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))
    )
    if spec == "none" or (spec == "auto" and not has_extra):
        return None
    if (spec == "local" and not has_extra) or not find_spec("numpy"):
        raise FactStoreError(
            f"Search by meaning needs packages that are missing. {how_to_install('semantic')}"
        )
    if callable(spec):
        return Embedder(None, spec)
    if spec in ("auto", "local"):
        return Embedder(downloads.REPOSITORY, lambda texts: _local(texts, settings.env))
    prefix, _, model = str(spec).partition(":")
    remote = [name for name, provider in PROVIDERS.items() if provider.embeds]
    if prefix not in remote or not model:
        choices = ", ".join(f"{name}:NAME" for name in remote)
        raise BadInputError(f"{spec!r} is not an embedder. Use auto, local, none, {choices} or a callable.")
    return Embedder(
        spec, lambda texts: back_end_of(spec)(spec, settings).embed(texts, Request.lookup(_REMOTE_SECONDS))
    )


class _MiniLM:
    """all-MiniLM-L6-v2 as int8 ONNX: 23 MB, fetched once into Hugging Face's cache, and loaded once a process."""

    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._parts: tuple[Any, Any] | None = None

    def __call__(self, texts: list[str], env: Variables) -> list[Any]:
        import numpy as np

        with self._loading:
            session, tokenizer = self._parts = self._parts or self._load(env)
        vectors = []
        for text in texts:  # one at a time, since an int8 vector depends on its batch
            ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors.append(session.run(["last_hidden_state"], inputs)[0][0].mean(axis=0))
        return vectors

    def _load(self, env: Variables) -> tuple[Any, Any]:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        model, words = (
            downloads.fetch(file, env) for file in ("onnx/model_quantized.onnx", "tokenizer.json")
        )
        tokenizer = Tokenizer.from_file(words)
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        # Idle threads must not spin: the user's program needs its cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]), tokenizer


_local = _MiniLM()
