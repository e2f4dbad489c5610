"""Where things are on disk: the project, its store, and the files that ship with factstore."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_data_path

INSIDE_MODEL = (
    "FACTSTORE_INSIDE_MODEL"  # set for an agent that is factstore's own model, whose hooks must do nothing
)

# -P, or a folder named factstore in the working folder would be imported instead.
PROGRAM = [sys.executable, "-P", "-m", "factstore"]


def shipped(name: str) -> Path:
    """`prompts` or `migrations`: beside the package in a checkout, inside it once installed."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def global_store() -> Path:
    return user_data_path("factstore") / "global.db"


def from_environment(variable: str, default: Path, variables: Mapping[str, str] = os.environ) -> Path:
    return Path(variables.get(variable) or default).expanduser()
