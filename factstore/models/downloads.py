"""Download the local embedder's files once, into Hugging Face's cache, at a fixed revision and with no token."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from factstore import environment
from factstore.environment import Variables
from factstore.errors import FactStoreError
from factstore.text.normalise import shorten

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_FOLDER = f"models--{REPOSITORY.replace('/', '--')}"
# In seconds.
_FIRST_ANSWER = 3
_SLOW_FAILURE = 1
_REST = 300
_DOWNLOAD_VARIABLES = re.compile(r"HF_\w+|\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE", re.IGNORECASE)


def is_cached(file: str, env: Variables) -> bool:
    return _path(file, _cache(environment.variables(env))).is_file()


def fetch(file: str, env: Variables) -> str:
    """Return the path of one of the model's files, and download it first unless it is cached."""
    cache = _cache(environment.variables(env))
    if (path := _path(file, cache)).is_file():
        return str(path)
    if not any(map(_DOWNLOAD_VARIABLES.fullmatch, environment.added_by(env))):
        return _download(file, cache)
    # huggingface_hub reads only os.environ, which a library must not change, so use a child process.
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, file, cache],
        env=environment.variables(env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        raise FactStoreError(shorten(done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2], 300))
    return str(path)


def _cache(variables: Variables) -> str:
    caches = variables.get("XDG_CACHE_HOME") or "~/.cache"
    home = variables.get("HF_HOME") or os.path.join(caches, "huggingface")
    hub = variables.get("HF_HUB_CACHE") or variables.get("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return os.path.expandvars(os.path.expanduser(hub))


def _path(file: str, cache: str) -> Path:
    return Path(cache, _FOLDER, "snapshots", REVISION, file)


def _download(file: str, cache: str) -> str:
    """Download a file. A failure that took long is noted in the cache, so that the next process need not wait."""
    failed = Path(cache, _FOLDER, "factstore-download-failed")
    if failed.exists() and 0 <= time.time() - failed.stat().st_mtime < _REST:
        raise FactStoreError(
            f"Cannot download {REPOSITORY}: it failed a moment ago. It is tried again within {_REST // 60} minutes."
        )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    started = time.monotonic()
    try:
        # One try, since the download itself retries for half a minute.
        wait = float(os.environ.get("HF_HUB_ETAG_TIMEOUT") or _FIRST_ANSWER)
        get_hf_file_metadata(hf_hub_url(REPOSITORY, file, revision=REVISION), token=False, timeout=wait)
        return hf_hub_download(REPOSITORY, file, revision=REVISION, cache_dir=cache, token=False)
    except Exception as error:  # the kinds differ with huggingface_hub's version
        if time.monotonic() - started > _SLOW_FAILURE:
            failed.parent.mkdir(parents=True, exist_ok=True)
            failed.touch()
        raise FactStoreError(
            f"Cannot download {REPOSITORY}. Connect once, or set the embedder to none: {error}"
        ) from error


if __name__ == "__main__":
    try:
        _download(*sys.argv[1:])
    except FactStoreError as error:
        sys.exit(shorten(str(error), 300))
