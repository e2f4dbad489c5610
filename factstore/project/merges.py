"""Asks git where branches point, and whether a branch's work has arrived on another."""

from collections.abc import Collection, Iterable, Mapping, Sequence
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
    dropped: set[str]  # the local branches that were pushed, and that their remote has deleted since

    @classmethod
    def of(cls, root: Path, default_names: Collection[str]) -> "Tips":
        """A remote's own default branch counts too, whatever it is called."""
        local, remote, names, pushed = {}, [], set(default_names), set()
        fields = "--format=%(objectname) %(refname) %(symref) %(upstream)"
        for line in _ask(root, "for-each-ref", fields, "refs/heads", "refs/remotes").split("\n")[:-1]:
            commit, ref, target, upstream = line.split(" ")
            name = _name(ref)
            if ref.startswith("refs/heads/"):
                local[name] = commit
                if _name(upstream) == name:
                    pushed.add(name)
            elif target:
                names.add(_name(target))
            else:
                remote.append((name, commit))
        defaults = sorted({tip for name, tip in [*local.items(), *remote] if name in names})
        side = {name: tip for name, tip in local.items() if name not in names}
        return cls(defaults, side, remote, pushed.difference(name for name, _ in remote))


def _name(ref: str) -> str:
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]


class Commit(NamedTuple):
    parents: list[str]
    files: set[str]  # that it changed, if they were asked for


def history(
    root: Path, tips: Iterable[str], without: Iterable[str], *, files: bool = False
) -> dict[str, Commit]:
    """Return the commits that lead to the tips, and to none of those in `without`. Lost ones are passed over."""
    listing = ["--name-only", "-c", *PLAIN_DIFF] if files else []
    log = ["log", "--format=%x00%H %P", "--no-show-signature", *listing, "--ignore-missing", "--stdin"]
    wanted = "".join(f"{tip}\n" for tip in tips)
    text = wanted and _ask(root, *log, input=wanted + "".join(f"^{tip}\n" for tip in without))
    found = {}
    for entry in text.split("\0")[1:]:
        header, *changed = entry.split("\n")
        commit, *parents = header.split()
        found[commit] = Commit(parents, set(filter(None, changed)))
    return found


def up_to(tip: str | None, commits: Mapping[str, Commit]) -> set[str]:
    """Return those of the commits that lead to the tip."""
    found, open_ = set(), [tip] if tip else []
    while open_:
        if (commit := open_.pop()) in commits and commit not in found:
            found.add(commit)
            open_ += commits[commit].parents
    return found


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
