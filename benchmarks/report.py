"""Measures the report's size, and times opening it and searching it in Chromium, at 1,000 and 10,000 facts.

    python benchmarks/report.py DATA [FOLDER]

Each fact has a quote as long as itself. Every twenty have a session, a run, an episode, four edges and two
replacements. The reports are left in FOLDER.
"""

import random
import shutil
import sys
import tempfile
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from factstore import FactStore
from factstore.ledger.writer import Ledger
from factstore.records import Evidence
from factstore.storage.tables import episodes, runs
from factstore.store.base import runtime_of
from measure import compare, fact_texts

SIZES = 1000, 10_000
ROUNDS = 15
PER_SESSION = 20

# Both give milliseconds. The page is blank until its script has built the view, so its first paint is of that.
DRAWN = """new Promise((done) => new PerformanceObserver((seen) => {
  for (const paint of seen.getEntriesByName("first-contentful-paint")) done(paint.startTime);
}).observe({ type: "paint", buffered: true }))"""
SEARCH = """(words) => {
  const box = document.querySelector("[name=q]"), start = performance.now();
  box.value = words;
  box.dispatchEvent(new Event("input", { bubbles: true }));
  document.body.offsetHeight;  // lays the page out
  return performance.now() - start;
}"""


def fill(store, size):
    texts, pick = fact_texts(sys.argv[1], 2 * size), random.Random(0).choice
    runtime = runtime_of(store)
    for at in range(0, size, PER_SESSION):
        session, said_at = str(uuid.uuid4()), datetime.now(UTC) - timedelta(days=120 * (1 - at / size))
        store.ingest([{"role": "user", "content": texts[at], "timestamp": said_at.isoformat()}], session)
        with runtime.db.write() as tx:
            ledger, ids = Ledger(tx, runs.single(tx, "extract"), "ollama:granite2b", session), []
            for n in range(at, at + PER_SESSION):
                evidence = Evidence(
                    texts[size + n], "user", session, said_at + timedelta(seconds=n - at), "main", 0, 0
                )
                section = pick(runtime.settings.sections)
                if n % 10 == 9:
                    ids.append(ledger.supersede(ids.pop(), texts[n], section, evidence).id)
                else:
                    ids.append(ledger.state(texts[n], section, evidence).id)
            for n in range(1, 5):
                ledger.connect(ids[n], pick(ids[:n]), "depends_on", "")
            story = " ".join(texts[at : at + 4])
            episodes.put(
                tx, session, title=texts[at][:60], narrative=story, author="model", covers=1, run=None
            )


def opened(page, url):
    page.goto("about:blank")
    page.goto(url)
    return page.evaluate(DRAWN) / 1000


with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    urls = {}
    for size in SIZES:
        file = Path(sys.argv[2] if sys.argv[2:] else scratch, f"{size}.html").absolute()
        with FactStore(Path(scratch, f"{size}.db"), embedder="none") as store:
            fill(store, size)
            store.explore.report(file)
        print(f"{size:,} facts: {file.stat().st_size / 1e6:.2f} MB", flush=True)
        urls[f"{size:,}"] = file.as_uri()
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    steps = "open", "open a link to a search", "search for a common word", "search for three words"
    taken = {step: {name: [] for name in urls} for step in steps}
    for text in fact_texts(sys.argv[1], ROUNDS):
        for name, url in urls.items():
            times = [opened(page, url), opened(page, f"{url}#facts?q=file")]
            times += [page.evaluate(SEARCH, words) / 1000 for words in ("with", " ".join(text.split()[2:5]))]
            for step, seconds in zip(steps, times, strict=True):
                taken[step][name].append(seconds)
    for step, times in taken.items():
        compare(step, {name: median(seconds) for name, seconds in times.items()}, f"{SIZES[0]:,}")
