"""The fault campaign: each trial breaks something, and then the store must be sound, whole and able to go on.

It needs POSIX, and works in a temporary folder with a home of its own. Dropped connections need a server:

    scripts/with-postgres python tests/system/campaign
"""

import argparse
import gc
import json
import logging
import os
import sys
import tempfile
import traceback
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(1, str(Path(__file__).parents[2]))

import plan
import statement_cache
from checks import Outcome
from scenes import SERVER

COLUMNS = ("trials", *Outcome._fields)
_IN_MEMORY = "/dev/shm"  # no trial waits for a disk there


def options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--short", action="store_true", help="Try each kind of fault once.")
    parser.add_argument("--only", default="", metavar="TEXT", help="Run the trials whose names hold this.")
    parser.add_argument(
        "--resume",
        type=lambda name: Path(name).absolute(),
        metavar="FILE",
        help="Keep the outcomes here until the end, and go on from those that it has.",
    )
    return parser.parse_args()


def kept_in(file):
    """Return the outcomes so far. A last line that was cut off is dropped."""
    if not (file and file.exists()):
        return {}
    whole = file.read_bytes().rpartition(b"\n")
    os.truncate(file, len(whole[0] + whole[1]))
    return {name: Outcome(*found) for name, found in map(json.loads, whole[0].splitlines())}


def outcome_of(trial):
    try:
        return trial.run()
    except Exception:  # noqa: BLE001 (it is reported, and the other trials go on)
        return Outcome([traceback.format_exc()], [], [])


def main(given):
    trials = [t for t in (plan.short if given.short else plan.whole)(given.seed) if given.only in t.name]
    if not SERVER and any(trial.fault == "dropped connection" for trial in trials):
        print("Dropped connections are left out, since there is no PostgreSQL.")
        trials = [trial for trial in trials if trial.fault != "dropped connection"]
    if not trials:
        return f"No trial to run has {given.only!r} in its name."
    if kept := kept_in(given.resume):
        print(f"Going on after {len(kept)} trials.", flush=True)
    table = defaultdict(Counter)
    for trial in trials:
        key = f"{given.seed} {'short' if given.short else 'whole'} {trial.name}"
        outcome = kept.get(key) or outcome_of(trial)
        if given.resume and key not in kept:
            with given.resume.open("a") as file:
                print(json.dumps([key, outcome]), file=file)
        failed = {column: found for column, found in outcome._asdict().items() if found}
        table[trial.fault].update(["trials", *failed])
        for column, found in failed.items():
            print(f"{trial.name}: {column}", *found, sep="\n    ", file=sys.stderr)
    table["all"] = sum(table.values(), Counter())
    print(f"{'fault':20}", *(f"{column:>11}" for column in COLUMNS))
    for fault, row in table.items():
        print(f"{fault:20}", *(f"{row[column]:11}" for column in COLUMNS))
    if given.resume:
        given.resume.unlink()
    return any(table["all"][column] for column in Outcome._fields)


given = options()
statement_cache.share()
logging.getLogger().addHandler(logging.NullHandler())  # the worker and the driver log the faults
gc.freeze()  # or a forked process would copy all that is imported, only to look for garbage in it
gc.set_threshold(20_000)
with tempfile.TemporaryDirectory(dir=_IN_MEMORY if os.access(_IN_MEMORY, os.W_OK) else None) as folder:
    (home := Path(folder, "home")).mkdir()
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH=os.defpath, FACTSTORE_MODEL="none", FACTSTORE_EMBEDDER="none")
    sys.exit(main(given))
