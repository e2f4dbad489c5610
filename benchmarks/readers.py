"""Times each reader on a conversation, and on one that is ten times as long.

python benchmarks/readers.py
"""

import sys
import tempfile
from pathlib import Path

from factstore import FactStore
from measure import compare, interleaved

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import samples

FORMATS = """
    cursor cursor_text cursor_database copilot_cli vscode_export vscode_log cline new_cline claude_ai
    zipped_codex opencode_2
""".split()


def reading(folder, name, turns):
    samples.SPEECH = [
        (kind, f"Step {n}: look at the cart, and say what is wrong with it. " * 4)
        for n in range(turns)
        for kind in ("prompt", "prose")
    ]
    content, path = getattr(samples, name)(), folder / f"{name}-{turns}"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    stores = [FactStore(f"{path}-{n}.db", embedder="none") for n in range(3)]

    def once(n):
        assert stores[n].ingest(path).messages >= 2 * turns

    return once


with tempfile.TemporaryDirectory() as scratch:
    for name in FORMATS:
        contenders = {f"{turns:,} turns": reading(Path(scratch), name, turns) for turns in (300, 3000)}
        compare(name, interleaved(contenders, 3), "300 turns")
