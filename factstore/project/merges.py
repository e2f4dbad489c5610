"""Asks git where branches point, and whether a branch's work has arrived on another."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from factstore.project.git import PLAIN_DIFF, ask

_SECONDS = 5
# Without context, a patch keeps its id although the lines around it have changed.
_PATCH = [*PLAIN_DIFF, "--unified=0", "--full-index", "--src-prefix=a/", "--dst-prefix=b/"]
_LOG = ["log", "--patch", "--format=commit %H", "--no-show-signature", "--no-follow", "--no-merges"]


def _ask(root: Path, *arguments: str, input: str = "") -> str:
    return ask(root, "--literal-pathspecs", *arguments, seconds=_SECONDS, input=input)


class Tips(NamedTuple):
    """The commits that branches point at."""

    defaults: list[str]  # of the default branches, here and of the remotes
    side: dict[str, str]  # of the other local branches, by name
    remote: list[tuple[str, str]]  # of the remotes' branches, each after its name there

    @classmethod
    def of(cls, root: Path, default_names: Collection[str]) -> "Tips":
        """A remote's own default branch counts too, whatever it is called."""
        local, remote, names = {}, [], set(default_names)
        fields = "--format=%(objectname) %(refname) %(symref)"
        for line in _ask(root, "for-each-ref", fields, "refs/heads", "refs/remotes").split("\n")[:-1]:
            commit, ref, target = line.split(" ")
            if ref.startswith("refs/heads/"):
                local[ref.removeprefix("refs/heads/")] = commit
            elif target:
                names.add(target.split("/", 3)[-1])
            else:
                remote.append((ref.split("/", 3)[-1], commit))
        defaults = sorted({tip for name, tip in [*local.items(), *remote] if name in names})
        return cls(defaults, {name: tip for name, tip in local.items() if name not in names}, remote)


def side_history(root: Path, defaults: Collection[str]) -> dict[str, list[str]]:
    """Return the parents of each commit that some local branch has, and none of the `defaults`."""
    lines = _ask(root, "rev-list", "--parents", "--branches", "--not", *defaults, "--").splitlines()
    return {commit: parents for commit, *parents in map(str.split, lines)}


def resolve(root: Path, revision: str) -> str | None:
    """Return the object's id, or None if git no longer has it."""
    found = _ask(root, "cat-file", "--batch-check=%(objectname)", input=f"{revision}\n").split()
    return found[0] if len(found) == 1 else None


def file_at(root: Path, commit: str, file: Path) -> str:
    """Return a file's text at a commit, or "" if it has none."""
    blob = resolve(root, f"{commit}:{file.as_posix()}")
    return _ask(root, "cat-file", "blob", blob) if blob else ""


def is_ancestor(root: Path, commit: str, of: str) -> bool:
    return not _ask(root, "rev-list", "--max-count=1", commit, "--not", of, "--")


def has_arrived(root: Path, commit: str, targets: Sequence[str]) -> bool:
    """Tell whether any of the targets has the commit, or has its changes from a squash or a rebase."""
    own = _ask(root, "rev-list", "--boundary", commit, "--not", *targets, "--").split()
    bases = [line[1:] for line in own if line[0] == "-"]
    if not bases:  # it has no commit that they lack, or none in common with them
        return not own
    base = _ask(root, "merge-base", commit, *targets).strip() if bases[1:] else bases[0]
    if set(targets) == {base}:
        return False
    changed = _ask(root, "diff", "--name-only", "-z", *PLAIN_DIFF, base, commit, "--").partition("\0")[0]
    # Whatever brought its changes has touched each of its files, so one is enough to look for.
    theirs = changed and _ask(root, *_LOG, *_PATCH, "--full-diff", *targets, "--not", commit, "--", changed)
    if not theirs:
        return False
    if _patch_ids(root, _ask(root, "diff", *_PATCH, base, commit, "--")) & _patch_ids(root, theirs):
        return True
    left_over = ["rev-list", "--cherry-pick", "--right-only", "--no-merges", "--max-count=1"]
    return any(not _ask(root, *left_over, f"{target}...{commit}", "--") for target in targets)


def _patch_ids(root: Path, patches: str) -> set[str]:
    return {line.split()[0] for line in _ask(root, "patch-id", "--stable", input=patches).splitlines()}
