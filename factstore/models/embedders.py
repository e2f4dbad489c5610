"""Embedders, which turn texts into vectors: the built-in one, a provider's, or a callable."""

import os
import re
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
_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_PIECES_PER_WORD = 1.5  # English takes fewer, since its words are in the built-in model's vocabulary
_FEWEST_WORDS = 3  # from which a language can be told
_LAST_LATIN = "\u024f"
_REMOTE_SECONDS = 120
_FOR_SEARCH = "Represent this sentence for searching relevant passages: "
# What a model was trained to find before a query and before a stored text, by a pattern of its name.
_PREFIXES = {
    "nomic-embed-text": ("search_query: ", "search_document: "),
    "embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    r"\be5-(?:small|base|large)(?!-instruct)": ("query: ", "passage: "),
    r"arctic-embed(?:2|-\w-v2)": ("query: ", ""),
    r"mxbai-embed-large|arctic-embed|bge-(?:small|base|large)-en": (_FOR_SEARCH, ""),
}


class Embedder(NamedTuple):
    name: str | None  # None for a callable, which is identified by the vectors that it returns
    embed: Embed  # for what is stored
    embed_queries: Embed
    is_ready: Callable[[], bool] = lambda: True  # it needs no download first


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
        return Embedder(None, spec, spec)
    if spec in ("auto", "local"):
        return Embedder(
            downloads.REPOSITORY,
            lambda texts: _local(texts, settings.env),
            lambda texts: _local.queries(texts, settings.env),
            lambda: all(downloads.is_cached(file, settings.env) for file in _FILES),
        )
    prefix, _, model = str(spec).partition(":")
    remote = [name for name, provider in PROVIDERS.items() if provider.embeds]
    if prefix not in remote or not model:
        choices = ", ".join(f"{name}:NAME" for name in remote)
        raise BadInputError(f"{spec!r} is not an embedder. Use auto, local, none, {choices} or a callable.")
    return _remote(spec, settings)


def _remote(spec: str, settings: Settings) -> Embedder:
    def after(prefix: str) -> Embed:
        return lambda texts: back_end_of(spec)(spec, settings).embed(
            [prefix + text for text in texts], Request.lookup(_REMOTE_SECONDS)
        )

    query, stored = next((pair for name, pair in _PREFIXES.items() if re.search(name, spec, re.I)), ("", ""))
    # Vectors that were made without the prefix are another model's.
    return Embedder(f"{spec}+prefix" if stored else spec, after(stored), after(query))


class _MiniLM:
    """all-MiniLM-L6-v2 as int8 ONNX: 23 MB, fetched once into Hugging Face's cache, and loaded once a process."""

    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._parts: tuple[Any, Any] | None = None

    def __call__(self, texts: list[str], env: Variables) -> list[Any]:
        import numpy as np

        session, tokenizer = self._loaded(env)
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

    def queries(self, texts: list[str], env: Variables) -> list[Any]:
        """Give zeros for a query in another language, since the model finds all texts of that language alike."""
        pairs = zip(texts, self(texts, env), strict=True)
        return [vector * 0 if self._is_foreign(text, env) else vector for text, vector in pairs]

    def _is_foreign(self, text: str, env: Variables) -> bool:
        """Names from code do not count. Nor do rare English words, which also take many pieces."""
        words = [
            word
            for word in re.findall(r"[\w./-]*\w", text)
            if word.isalpha() and word[1:] == word[1:].lower()
        ]
        if sum(not word.isascii() and max(word) > _LAST_LATIN for word in words) > len(words) / 2:
            return True
        pieces = self._loaded(env)[1].encode(" ".join(words), add_special_tokens=False)
        if len(pieces) <= _PIECES_PER_WORD * len(words) or len(words) < _FEWEST_WORDS:
            return False
        from factstore.text.language import ENGLISH, UNKNOWN, language

        return language(text) not in (ENGLISH, UNKNOWN)

    def _loaded(self, env: Variables) -> tuple[Any, Any]:
        with self._loading:
            self._parts = self._parts or self._load(env)
            return self._parts

    def _load(self, env: Variables) -> tuple[Any, Any]:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        model, words = (downloads.fetch(file, env) for file in _FILES)
        tokenizer = Tokenizer.from_file(words)
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        # Idle threads must not spin: the user's program needs its cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]), tokenizer


_local = _MiniLM()
