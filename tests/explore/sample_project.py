"""Ten weeks of a small shop's memory, with one of everything that the report shows.

`PYTHONPATH=tests python tests/explore/sample_project.py docs/report.png` takes the README's picture of it.
"""

import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import time_machine
from playwright.sync_api import sync_playwright

from factstore import FactStore
from factstore.testing import ScriptedModel
from helpers import action, observe, shown_facts, user

NOW = datetime.now(UTC)
SECTIONS = {"A": "Architecture", "D": "Decisions", "C": "Constraints", "K": "Known Issues", "P": "Patterns & Conventions", "S": "Specs"}  # fmt: skip

# A session is its age in days, its title and its story, then what the user said: "section: fact < what it replaces".
SESSIONS = """
66 | Set up billing | Built the invoice tables and agreed how money is stored.
C: Never delete an invoice
C: Money is stored as integer cents
A: Invoices live in PostgreSQL
A: Background jobs run on Celery with Redis
D: Deploys go out on Fridays
P: Database changes go through Alembic migrations

52 | Add refunds | Added partial refunds, and a credit note for each.
S: A refund creates a credit note
S: Refunds are allowed for 30 days after delivery
A: Payments go through Stripe
C: Card numbers never reach our servers
K: Stripe sends some webhooks twice
P: Every webhook handler is idempotent
C: Never delete an invoice

45 | Export for the accountant | Wrote the monthly export and checked it against the accountant's import.
S: The accountant's import accepts only semicolons as separators
S: Exports use ISO dates
A: Exports are kept in S3
K: Excel drops leading zeros from postcodes

31 | Speed up the catalogue | Found the slow query behind the category page and cached its result.
A: Product search uses PostgreSQL full-text search
D: Category pages are cached for 10 minutes
K: The category page is slow above 5000 products
P: Queries are written with SQLAlchemy Core
D: Product images are served as WebP
S: Search results show 24 products a page
P: Tests run with `pytest -q`
C: Money is stored as integer cents

24 | Sign-in by email link | Replaced passwords with links that are sent by email.
D: Customers sign in with an email link
S: A sign-in link lasts 15 minutes
C: Email addresses never appear in logs
A: Email is sent through Postmark
P: Feature flags are removed within a month

17 | Upgrade the tax library | The new version rounds each line, so totals were off by a cent. The upgrade was rolled back.
K: The new tax library rounds each line separately
C: VAT is rounded once for each invoice
S: Prices are shown with VAT included

10 | Shipping labels | Labels are now printed from the packing screen.
A: Shipping labels come from the carrier's API
K: The carrier's sandbox is down on Sundays
S: Shipping is free above 50 euros
P: Outside APIs are called with a timeout
D: The warehouse prints labels in batches
C: Never delete an invoice

3 | Move jobs off Redis | Moved the job queue into the database, which leaves one service fewer to run.
A: Background jobs run on a PostgreSQL queue < Background jobs run on Celery with Redis
P: Failed jobs are retried with backoff
C: A job must be safe to run twice
K: The staging worker needs a restart after migrations

1 | Prepare the holiday sale | Added discount codes, and moved deploys away from the weekend.
S: Discount codes cannot be combined
C: Checkout must work without JavaScript
D: Deploys go out on Tuesdays < Deploys go out on Fridays
D: Stock is reserved when checkout starts
"""
EDGES = [
    ("A refund creates", "follows_from", "Never delete"),
    ("A refund creates", "depends_on", "Payments go"),
    ("Payments go", "ensures", "Card numbers"),
    ("Stripe sends", "affects", "Payments go"),
    ("Every webhook", "works_around", "Stripe sends"),
    ("Failed jobs", "requires", "A job must"),
    ("Failed jobs", "runs_on", "Background jobs"),
]


def fill(store):
    """The messages are dated in the past. So are the runs, in a process that has not used the clock yet."""
    for n, block in enumerate(SESSIONS.strip().split("\n\n"), 1):
        head, *lines = block.splitlines()
        days, title, story = head.split(" | ")
        with time_machine.travel(NOW - timedelta(days=int(days), minutes=47 * n)):
            _learn(store, f"session-{n}", title, story, lines)
    with time_machine.travel(NOW - timedelta(days=2)):
        store.set_outcome("session-6", "failed")
        store.set_outcome("session-8", "succeeded")
        for source, relation, target in EDGES:
            store.connect(starting(store, source).id, starting(store, target).id, relation)
        store.pin(starting(store, "Never delete").id)
    with time_machine.travel(NOW - timedelta(days=1)):
        store.remember("Components are styled with CSS modules", "Patterns & Conventions", path="apps/web")
        store.archive(starting(store, "The category page").id)


def starting(store, words):
    return next(fact for fact in store.facts() if fact.content.startswith(words))


def _learn(store, session, title, story, lines):
    said = [(SECTIONS[line[0]], *line[3:].partition(" < ")[::2]) for line in lines]
    talk = [f"{text}{', from now on' if old else ''}." for _, text, old in said]
    doubtful = []
    if "sale" in title:
        talk += ["Should gift cards expire after a year?", "Let's think about who gets free returns."]
        doubtful = [
            observe("Gift cards expire after a year", talk[-2], "Specs"),
            observe("Members get free returns for 60 days", talk[-1], "Specs"),
            *(observe("Discounts are set in `config/sale.yaml`", quote) for quote in talk[:3]),
        ]

    def reply(prompt):
        actions = [
            action("supersede", id=shown_facts(prompt)[old], content=text, quote=quote)
            if old
            else observe(text, quote, section)
            for (section, text, old), quote in zip(said, talk, strict=False)
        ]
        return "\n".join([*actions, *doubtful])

    store.ingest([user(text, timestamp=datetime.now(UTC).isoformat()) for text in talk], session)
    store.extract(ScriptedModel(reply, episode={"title": title, "narrative": story}), judge="none")


def photograph(picture):
    with tempfile.TemporaryDirectory() as folder:
        with time_machine.travel(NOW - timedelta(days=70)):
            store = FactStore(Path(folder, "shop.db"), embedder="none")
        with store:
            fill(store)
            report = Path(store.explore.report(Path(folder, "shop.html")))
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1120, "height": 826}, device_scale_factor=1.5)
            page.goto(report.as_uri())
            page.screenshot(path=picture)


if __name__ == "__main__":
    photograph(sys.argv[1])
