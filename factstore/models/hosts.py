"""Ollama's address, and whether an address is on this machine. It avoids the slow import of httpx."""

import ipaddress
import socket
from urllib.parse import urlsplit

from factstore.environment import Variables, variables
from factstore.models.base import ModelError

START_OLLAMA = "Start it with `ollama serve`, or set OLLAMA_HOST."
_OLLAMA_PORT = 11434


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def ollama_address(env: Variables) -> str:
    """Return the URL that OLLAMA_HOST stands for, read as Ollama's own clients read it."""
    given = variables(env).get("OLLAMA_HOST", "").strip()
    try:
        parts = urlsplit(given if "://" in given else f"//{given}")
        port = (
            {"http": 80, "https": 443}.get(parts.scheme, _OLLAMA_PORT) if parts.port is None else parts.port
        )
    except ValueError as error:
        raise ModelError(f"OLLAMA_HOST is not an address ({error}). Set it to host:port.") from error
    host = parts.hostname or "127.0.0.1"
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # the server reads it as where to listen
    login, at, _ = parts.netloc.rpartition("@")
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme or 'http'}://{login}{at}{host}:{port}{parts.path.rstrip('/')}"


def require_local_ollama(env: Variables) -> None:
    """Raise ModelError unless Ollama runs on this machine. Only a model that the user named may be remote."""
    if not is_loopback(address := ollama_address(env)):
        raise ModelError("OLLAMA_HOST is another machine, so name the model to send conversations there.")
    parts = urlsplit(address)
    try:
        socket.create_connection((parts.hostname, parts.port or 0), timeout=5).close()
    except OSError as error:
        raise ModelError(f"Ollama is not running at {parts.hostname}:{parts.port}. {START_OLLAMA}") from error
