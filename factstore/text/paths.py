"""What a fact's path covers. Hooks use this before anything else is loaded, so it needs only the standard library.

A path is relative to the project's root, with forward slashes. It is a file, a folder or a glob. In a glob,
`*` and `?` stay within one name, `**` is any number of folders, and `{a,b}` is either. A glob with no slash
matches at any depth. Square brackets stand for themselves, as in `app/[id]`.
"""

import ntpath
import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

MOST_ALTERNATIVES = 64


def covers(path: str, file: str) -> bool:
    """Whether a fact's path is this file or folder, or holds it, or matches it or a folder above it."""
    if f"{file}/".startswith(f"{path}/"):
        return True
    return is_glob(path) and any(_matches(glob, file.split("/")) for glob in _globs(path))


def overlap(a: str | None, b: str | None) -> bool:
    """Whether some file may lie under both paths. None is the whole project."""
    if a is None or b is None:
        return True
    if covers(a, b) or covers(b, a):
        return True
    return any(_may_meet(one, other) for one in _globs(a) for other in _globs(b))


def common_folder(paths: Iterable[str]) -> str | None:
    """Return the narrowest path that holds all of these, or None if only the whole project does."""
    levels = zip(*(path.split("/") for path in paths), strict=False)
    return "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)) or None


def from_folder(folder: str | None, file: str) -> str:
    """Return a file's path from the folder, or its whole path if it lies elsewhere. Both may be another system's."""
    system = ntpath if (folder or file)[1:3] in (":\\", ":/") else posixpath
    whole = system.normpath(system.join(folder or "", file))
    inside = system.join(system.normpath(folder), "") if folder else ""
    if inside and system.normcase(whole).startswith(system.normcase(inside)):
        return str(whole[len(inside) :].replace(system.sep, "/"))
    return str(whole)


def is_glob(path: str) -> bool:
    return any(sign in path for sign in "*?{")


def fixed_part(path: str) -> str:
    """Return the folders before a glob's first wildcard, or all of any other path."""
    return "/".join(takewhile(lambda name: not is_glob(name), path.split("/")))


def _globs(path: str) -> list[list[str]]:
    """Return the names of each alternative that the braces allow."""
    open_, found = [path], list[str]()
    while open_ and len(found) < MOST_ALTERNATIVES:
        glob = open_.pop()
        inside, closed, after = glob.partition("}")
        before, opened, choices = inside.rpartition("{")
        if opened and closed:
            open_ += [before + choice + after for choice in choices.split(",")]
        else:
            found.append(f"**/{glob}" if is_glob(glob) and "/" not in glob else glob)
    return [glob.split("/") for glob in found]


def _matches(glob: Sequence[str], names: Sequence[str]) -> bool:
    used = {0}  # how many of the names the glob may have matched so far
    for part in glob:
        if part == "**" and used:
            used = set(range(min(used), len(names) + 1))
        else:
            used = {n + 1 for n in used if n < len(names) and _fits(names[n], part)}
    return bool(used)


def _fits(name: str, part: str) -> bool:
    return fnmatchcase(name, part.replace("[", "[[]"))


def _may_meet(a: Sequence[str], b: Sequence[str]) -> bool:
    for one, other in zip(a, b, strict=False):
        if "**" in (one, other):
            break
        if not (_fits(one, other) or _fits(other, one) or (is_glob(one) and is_glob(other))):
            return False
    if not (is_glob(a[-1]) or is_glob(b[-1])):
        return True
    # `*.py` and `*.ts` never meet, wherever they are.
    endings = [glob[-1].rpartition(".")[2] for glob in (a, b) if "." in glob[-1][1:]]
    return len(endings) < 2 or endings[0] == endings[1] or any(map(is_glob, endings))
