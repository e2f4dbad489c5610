"""The fault campaign: each trial breaks something, and then the store must be sound, whole and able to go on.

    python tests/system/campaign [--kills 200] [--seed 0]

It needs POSIX, and works in a temporary folder with a home of its own.
"""

import argparse
import os
import random
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

sys.path.insert(1, str(Path(__file__).parents[2]))

import clocks
import crowds
import interruptions
import models
import statement_cache

COLUMNS = ("trials", "struck", "unsound", "lost", "unlike calm")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    statement_cache.share()
    chance, table = random.Random(options.seed), defaultdict(Counter)
    trials = chain(
        interruptions.kills(options.kills, chance),
        interruptions.full_disks(max(options.kills // 5, 7), chance),
        crowds.trials(),
        models.trials(),
        clocks.trials(),
    )
    for fault, outcome in trials:
        table[fault].update(["trials", *(column for column in COLUMNS if outcome.get(column))])
        for column in COLUMNS[2:]:
            if outcome[column]:
                print(f"{fault}: {column}: {outcome[column]}", file=sys.stderr)
    print(f"{'fault':28}", *(f"{column:>11}" for column in COLUMNS))
    for fault, row in table.items():
        print(f"{fault:28}", *(f"{row[column]:11}" for column in COLUMNS))
    return any(row[column] for row in table.values() for column in COLUMNS[2:])


with tempfile.TemporaryDirectory() as folder:
    os.environ.clear()
    os.environ.update(HOME=folder, PATH=os.defpath, FACTSTORE_MODEL="none", FACTSTORE_EMBEDDER="none")
    os.chdir(folder)
    sys.exit(main())
