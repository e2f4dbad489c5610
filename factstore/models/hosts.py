"""Addresses. Importing this costs nothing, unlike the HTTP client."""

import ipaddress
import socket
from urllib.parse import urlsplit

from factstore.environment import Variables, variables
from factstore.models.base import ModelError

START_OLLAMA = "Start it with `ollama serve`, or set OLLAMA_HOST."


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def ollama_address(env: Variables) -> str:
    """OLLAMA_HOST as Ollama's own clients read it."""
    given = variables(env).get("OLLAMA_HOST", "").strip()
    try:
        parts = urlsplit(given if "://" in given else f"//{given}")
        port = {"http": 80, "https": 443}.get(parts.scheme, 11434) if parts.port is None else parts.port
    except ValueError as error:
        raise ModelError(f"OLLAMA_HOST is not an address ({error}). Set it to host:port.") from error
    host = parts.hostname or "127.0.0.1"
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # it is the server's bind address too
    login = parts.netloc.rpartition("@")[0]
    netloc = f"{login}{'@' if login else ''}{f'[{host}]' if ':' in host else host}:{port}"
    return f"{parts.scheme or 'http'}://{netloc}{parts.path.rstrip('/')}"


def require_local_ollama(env: Variables) -> None:
    """For a model that the user did not name, and so one that must be on this machine."""
    if not is_loopback(address := ollama_address(env)):
        raise ModelError("OLLAMA_HOST is another machine, so name the model to send conversations there.")
    parts = urlsplit(address)
    try:
        socket.create_connection((parts.hostname, parts.port or 0), timeout=5).close()
    except OSError as error:
        raise ModelError(f"Ollama is not running at {parts.hostname}:{parts.port}. {START_OLLAMA}") from error
