"""Walks a person through `review`, with one key for each item."""

import sys
from collections import Counter, deque
from collections.abc import Iterator

import click

from factstore.cli import keyboard
from factstore.cli.common import PARTLY_DONE
from factstore.cli.terminal import faint, hanging, paint
from factstore.curation.sitting import Card, Side, Sitting
from factstore.errors import BadInputError, NotFoundError
from factstore.records import ToReview
from factstore.records.text_form import lines
from factstore.text.escaping import printable
from factstore.text.normalise import counted, one_line, shorten

_MOST_QUOTES = 3  # for one text
_QUOTE_LENGTH = 300  # characters
_LABEL = 11  # cells before each text of an item


class Walk:
    def __init__(self, sitting: Sitting, items: list[ToReview]) -> None:
        self._sitting = sitting
        self._seen: set[str] = set()
        self._queue: deque[ToReview] = deque()
        self._erasures = [item for item in items if item.kind == "erasure"]
        self._done = Counter[str]()
        self._add(items)

    def _add(self, items: list[ToReview]) -> None:
        """An erasure is not put to a single key, since it cannot be undone."""
        self._queue += (item for item in items if item.id not in self._seen and item.kind != "erasure")
        self._seen |= {item.id for item in items}

    def run(self) -> None:
        try:
            for card in self._cards():
                if not self._ask(card):
                    break
        except (KeyboardInterrupt, EOFError):
            click.echo()
            sys.exit(PARTLY_DONE)
        finally:
            self._sum_up()

    def _cards(self) -> Iterator[Card]:
        while self._queue:
            if card := self._sitting.card(self._queue.popleft()):
                yield card
            if not self._queue:  # a decision can bring up a new item, such as a conflict
                self._add(self._sitting.waiting())

    def _ask(self, card: Card) -> bool:
        """Have the item decided or skipped. Return whether to go on."""
        number = self._done.total() + 1
        title = paint(f"{number} of {number + len(self._queue)}: {card.item.kind}", bold=True)
        keys = _keys(card)
        prompt = "\n" + lines(hanging("", title), *_body(card), "", *_menu(keys)) + "\n> "
        while True:
            key = keyboard.key_after(prompt).lower()
            prompt = "> "
            if key not in keys:
                click.echo(hanging("", faint(f"Press one of {', '.join(keys)}.")))
                continue
            click.echo(keys[key].partition(":")[0])
            try:
                if key == "q" or self._decide(card, key):
                    return key != "q"
            except (BadInputError, NotFoundError) as error:
                click.echo(hanging("", paint(error, fg="red")))

    def _decide(self, card: Card, key: str) -> bool:
        """Return whether the item is done with."""
        if key == "o":
            self._queue.extendleft(reversed(card.parts))
            return True
        text = ""
        if key == "e":
            draft = printable(card.draft or "")
            text = keyboard.edited("text: ", draft)
            if text in ("", draft):
                click.echo(faint("Nothing was changed."))
                return False
        if key != "s":
            with self._sitting.deciding() as settling:
                if key == "a":
                    settling.accept(card.item.id)
                elif key == "r":
                    settling.reject(card.item.id)
                else:
                    settling.edit(card.item.id, text)
        self._done[{"a": "accepted", "r": "rejected", "e": "edited", "s": "skipped"}[key]] += 1
        return True

    def _sum_up(self) -> None:
        counts = ", ".join(f"{count} {what}" for what, count in self._done.items())
        summary = f"{counts}.\nTo take that back: factstore undo {self._sitting.run}"
        erasures = (f"{item.content}  ({item.reason}, for good)" for item in self._erasures)
        text = lines(summary if self._done.keys() - {"skipped"} else "Nothing was decided.", *erasures)
        click.echo("\n" + hanging("", paint(text)))


def _keys(card: Card) -> dict[str, str]:
    keys = {"a": f"accept: {card.accept}", "r": f"reject: {card.reject}"}
    if card.draft is not None:
        keys["e"] = "edit"
    if card.parts:
        keys["o"] = "one by one"
    return keys | {"s": "skip", "q": "quit"}


def _menu(keys: dict[str, str]) -> list[str]:
    accept, reject, *others = (f"{paint(f'[{key}]', fg='cyan')} {what}" for key, what in keys.items())
    return [hanging("  ", line) for line in (accept, reject, "  ".join(others))]


def _body(card: Card) -> Iterator[str]:
    for side in card.sides:
        yield _labelled(side.label, lines(paint(side.text), *_evidence(side)))
    yield _labelled("why", paint(card.why, fg="yellow"))
    if card.item.question:
        yield _labelled("question", paint(card.item.question))


def _labelled(label: str, painted: str) -> str:
    return hanging(faint(f"  {label}".ljust(_LABEL) + " "), painted)


def _evidence(side: Side) -> Iterator[str]:
    for each in side.evidence[:_MOST_QUOTES]:
        quote = shorten(one_line(each.quote), _QUOTE_LENGTH)
        yield faint(f'{each.role}: "{quote}"  ({each.said_at:%Y-%m-%d}, session {each.session})')
    if more := len(side.evidence[_MOST_QUOTES:]):
        yield faint(f"and {counted(more, 'more time')}")
