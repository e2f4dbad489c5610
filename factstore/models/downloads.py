"""Download the local embedder's files once, into Hugging Face's cache, at a fixed revision and with no token."""

import os
import re
import subprocess
import sys
from pathlib import Path

from factstore import environment
from factstore.environment import Variables
from factstore.errors import FactStoreError
from factstore.text.normalise import shorten

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_DOWNLOAD_VARIABLES = re.compile(r"HF_\w+|\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE", re.IGNORECASE)


def fetch(file: str, env: Variables) -> str:
    """Return the path of one of the model's files, and download it first unless it is cached."""
    cache = _cache(environment.variables(env))
    path = Path(cache, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION, file)
    if path.is_file():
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
        cause = done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        raise FactStoreError(f"Cannot download {REPOSITORY}: {shorten(cause, 300)}")
    return str(path)


def _cache(variables: Variables) -> str:
    caches = variables.get("XDG_CACHE_HOME") or "~/.cache"
    home = variables.get("HF_HOME") or os.path.join(caches, "huggingface")
    hub = variables.get("HF_HUB_CACHE") or variables.get("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return os.path.expandvars(os.path.expanduser(hub))


def _download(file: str, cache: str) -> str:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    return hf_hub_download(REPOSITORY, file, revision=REVISION, cache_dir=cache, token=False)


if __name__ == "__main__":
    _download(*sys.argv[1:])
