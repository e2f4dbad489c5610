"""Runs, what they proposed and changed, and the report of an extraction."""

from dataclasses import dataclass, field
from datetime import datetime
from textwrap import indent
from typing import Literal

from factstore.records.facts import Fact
from factstore.records.shown import Shown
from factstore.records.text_form import as_text, describe_pending, lines, remarks, utc_time
from factstore.text.normalise import counted, shorten

Verdict = Literal["applied", "held", "rejected"]
_SIGNS = {"add": "+", "reinforce": "=", "supersede": "-", "archive": "-", "forget": "-"}
_MOST_LISTED = 30  # changes in a report
_CONTENT_LENGTH = 300  # characters shown of a proposal


@dataclass(frozen=True, slots=True)
class Proposal:
    """An action that a model or the rules proposed, and what became of it."""

    id: int
    run: str
    type: str  # the action, such as "observe" or "supersede"
    target: str | None  # the id of the fact that it is about
    section: str
    content: str
    quote: str
    verdict: Verdict
    reason: str  # why it got its verdict
    fact: str | None  # the id of the fact that it made or changed
    author: str  # a model's name, or "rules"
    session: str | None
    question: str = ""  # while it is held: the narrow question that would settle it
    expires_at: datetime | None = None  # of the fact that it states


@as_text.register
def _proposal(proposal: Proposal) -> str:
    outcome = proposal.fact if proposal.verdict == "applied" else proposal.verdict
    reason = "" if proposal.reason == "new" else f"  ({proposal.reason})"
    what = shorten(proposal.content, _CONTENT_LENGTH) or f"{proposal.type} {proposal.target}"
    what += f" (until {utc_time(proposal.expires_at)})" if proposal.expires_at else ""
    question = proposal.question and f"    question: {proposal.question}"
    return lines(f"{outcome:<10}  {what}{reason}", question)


@dataclass(frozen=True, slots=True)
class Run(Shown):
    """One write to the store, which can be undone: an extraction, or a call such as `remember`."""

    id: str
    kind: str  # such as "extract" or "import"
    model: str | None
    started_at: datetime
    finished_at: datetime | None  # None while it runs, or if it crashed
    errors: list[str]
    model_calls: int | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None  # in US dollars, where the price is known
    undone_by: str | None  # the id of the run that undid it


@as_text.register
def _run(run: Run) -> str:
    return f"{run.id}  {utc_time(run.started_at)}  {run.kind}{run_details(run)}"


def run_details(run: Run) -> str:
    calls = f"  {counted(run.model_calls, 'call')} to {run.model}, {_spent(run)}" if run.model_calls else ""
    return calls + remarks(
        run.undone_by and f"undone by {run.undone_by}", run.errors and counted(len(run.errors), "error")
    )


@dataclass(frozen=True, slots=True)
class Change:
    """One change that a run made."""

    verb: str  # such as "add" or "supersede"
    fact: str  # the fact's id
    content: str


@dataclass(frozen=True, slots=True)
class RunDiff(Shown):
    """A run, with what it changed and what it did not apply."""

    run: Run
    changes: list[Change]
    stopped: list[Proposal]  # the held and the rejected ones


@as_text.register
def _diff(diff: RunDiff) -> str:
    changes = (f"{_SIGNS.get(c.verb, '~')} {c.verb:<10} {c.fact}  {c.content}" for c in diff.changes)
    return lines(as_text(diff.run), *changes, *(f"! {as_text(p)}" for p in diff.stopped), *diff.run.errors)


@dataclass(frozen=True, slots=True)
class Planned:
    """A request that a dry run would have sent."""

    model: str
    tokens: int  # an estimate of its size
    messages: list[dict[str, str]]


@dataclass(frozen=True, slots=True)
class Report(Shown):
    """What `extract` did. A model's failure is in `errors`, and its work stays `pending`."""

    run: str  # the run's id; empty for a dry run
    model: str
    messages: int  # how many were new
    model_calls: int
    added: int
    reinforced: int
    superseded: int
    archived: int
    connected: int  # edges
    held: int  # proposals that wait for a judge or a person
    rejected: int
    episodes: int
    promoted: int  # facts that went to the global store
    input_tokens: int
    output_tokens: int
    cost: float | None  # in US dollars, where the price is known
    pending: int  # stretches of conversation that no model has read, parked ones included
    parked: int  # stretches that were set aside after repeated failures
    errors: list[str]
    warnings: list[str]  # the run worked, but the user should act on these
    notes: list[str]  # for information only
    proposals: list[Proposal] = field(repr=False)
    planned: list[Planned] = field(default_factory=list, repr=False)  # a dry run's requests
    suggested: list[Fact] = field(default_factory=list, repr=False)  # what `prune` would archive


@as_text.register
def _report(report: Report) -> str:
    if not report.run:
        return _dry_run(report)
    applied = [proposal for proposal in report.proposals if proposal.verdict == "applied"]
    names = ("added", "reinforced", "superseded", "archived", "connected", "held", "rejected", "promoted")
    changes = ", ".join(f"{getattr(report, name)} {name}" for name in names if getattr(report, name))
    calls = "no model call"
    if report.model_calls:
        calls = f"{counted(report.model_calls, 'call')} to {report.model} ({_spent(report)})"
    return lines(
        f"Run {report.run}: {counted(report.messages, 'new message')}, {calls}.",
        *(f"  {as_text(proposal)}" for proposal in applied[:_MOST_LISTED]),
        applied[_MOST_LISTED:] and f"  and {len(applied) - _MOST_LISTED} more",
        f"Facts: {changes or 'no change'}. {counted(report.episodes, 'episode')} written.",
        report.held and "`factstore review` lists the held proposals, for you to accept or reject.",
        report.rejected
        and "`factstore review --rejected` lists the rejected proposals, which you can still accept.",
        report.pending and f"Waiting for a model: {describe_pending(report.pending, report.parked)}.",
        report.suggested and "Suggested for archiving:\n" + indent(as_text(report.suggested), "  "),
        *report.notes,
    )


def _dry_run(report: Report) -> str:
    """Show each request. Instructions that several requests share are shown once."""
    shown: dict[str, None] = {}
    for n, request in enumerate(report.planned, 1):
        instructions, data = (message["content"] for message in request.messages)
        shown[f"=== Request {n} to {request.model}, about {request.tokens:,} tokens ==="] = None
        shown |= dict.fromkeys([instructions, f"{data}\n=== End of request {n} ==="])
    sent = f"{counted(len(report.planned), 'request')} to {report.model}: about {_spent(report)}"
    summary = (
        f"Dry run: {counted(report.messages, 'new message')}, and {sent if report.planned else 'no request'}."
    )
    return lines(*shown, f"{summary} Nothing was stored or sent.", *report.notes)


def _spent(run: Report | Run) -> str:
    cost = f", ${run.cost:.4f}" if run.cost else ""
    return f"{run.input_tokens or 0:,} tokens in, {run.output_tokens or 0:,} out{cost}"
