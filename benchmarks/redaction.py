"""Counts how much real text is changed by redaction, and compares its time with splitting into words.

python benchmarks/redaction.py DATA [--show]
"""

import json
import re
import sys
from pathlib import Path

from factstore.text.redaction import Redactor
from factstore.transcripts import opened
from measure import compare, interleaved

DATA = Path(sys.argv[1])
REDACTOR = Redactor()


def message_texts():
    for path in sorted(DATA.glob("transcripts/*/*")):
        with opened(path) as (reader, source):
            yield from (entry.text for entry in reader.read(source))


def changed_lines(text):
    lines = set()
    for start, end in REDACTOR.spans(text):
        lines.update(range(text.count("\n", 0, start), text.count("\n", 0, end) + 1))
        if "--show" in sys.argv:
            print(f"  {text[max(0, start - 50) : start]!r} >>> {text[start:end][:60]!r}")
    return len(lines)


with (DATA / "prompts.jsonl").open(encoding="utf-8") as file:
    prompts = [json.loads(line)["text"] for line in file]
print(f"Prompts changed: {sum(changed_lines(prompt) > 0 for prompt in prompts)} of {len(prompts):,}")

texts = list(message_texts())
changed, total = sum(map(changed_lines, texts)), sum(text.count("\n") + 1 for text in texts)
print(f"Lines of transcripts changed: {changed} of {total:,} ({changed / total:.3%})")

contenders = {
    "redaction": lambda _: [REDACTOR(text) for text in texts],
    "splitting into words": lambda _: [re.findall(r"\w+", text) for text in texts],
}
compare(f"{sum(map(len, texts)) / 1e6:.1f} MB", interleaved(contenders, 5), "splitting into words")
