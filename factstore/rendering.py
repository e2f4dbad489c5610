"""Results as JSON and as plain text: one form of each, for every front end."""

import json
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import singledispatch
from textwrap import indent
from typing import Any

from factstore.records import Edge, Episode, Event, Fact, Proposal, Report, Session, StoreStatus, Why
from factstore.text.normalise import counted, one_line, shorten

_MOST_LISTED = 30  # changes in a report


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.isoformat() if isinstance(value, datetime) else str(value)


def as_json(value: object) -> str:
    return json.dumps(value, default=_plain, indent=2)


def _lines(*lines: object) -> str:
    return "\n".join(str(line) for line in lines if line)


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


@singledispatch
def as_text(value: object) -> str:
    return str(value)


@as_text.register(list)
def _list(values: Iterable[object]) -> str:
    texts = [as_text(value) for value in values]
    return ("\n\n" if any("\n" in text for text in texts) else "\n").join(texts)


@as_text.register
def _fact(fact: Fact) -> str:
    marks = [f"×{fact.reinforcements}"] if fact.reinforcements > 1 else []
    if fact.status != "active":
        marks.append(f"superseded by {fact.superseded_by}" if fact.superseded_by else fact.status)
    return f"{fact.id}  [{fact.section}] {fact.content}" + (f"  ({', '.join(marks)})" if marks else "")


@as_text.register
def _event(event: Event) -> str:
    what = {"state": "stated", "archive": "archived", "connect": "connected"}.get(event.verb)
    what = what or f"{event.subject} set against {event.object}"
    if not (proof := event.evidence):
        return f"{_time(event.said_at)}  {what} directly (run {event.run})"
    branch = f", branch {proof.branch}" if proof.branch else ""
    return _lines(
        f"{_time(event.said_at)}  {what} in session {proof.session}{branch} ({event.author}, run {event.run})",
        event.verb != "supersede" and f'    {proof.role}: "{one_line(proof.quote)}"',
    )


@as_text.register
def _why(why: Why) -> str:
    versions = ["Versions, oldest first:", indent(as_text(why.versions), "  ")] if why.versions[1:] else []
    return _lines(as_text(why.fact), *(indent(as_text(event), "  ") for event in why.events), *versions)


@as_text.register
def _edge(edge: Edge) -> str:
    times = f"  (×{edge.reinforcements})" if edge.reinforcements > 1 else ""
    return f"{edge.source} {edge.relation} {edge.target}  {edge.description}".rstrip() + times


@as_text.register
def _episode(episode: Episode) -> str:
    return _lines(
        f"{episode.ended_at:%Y-%m-%d}  {episode.title}",
        indent(episode.narrative, "  "),
        f"  (session {episode.session}, {counted(len(episode.facts), 'fact')}, by {episode.author})",
    )


@as_text.register
def _session(session: Session) -> str:
    return (
        f"{session.id}  {_time(session.ended_at)}  {session.agent}  {counted(session.user_messages, 'prompt')}, "
        f"{counted(session.tool_calls, 'tool call')}, {counted(len(session.files_changed), 'file')} changed"
        + (f"  {session.cwd}" if session.cwd else "")
    )


@as_text.register
def _proposal(proposal: Proposal) -> str:
    outcome = proposal.fact if proposal.verdict == "applied" else proposal.verdict
    reason = "" if proposal.reason == "new" else f"  ({proposal.reason})"
    return f"{outcome:<10}  {shorten(proposal.content, 300)}{reason}"


@as_text.register
def _report(report: Report) -> str:
    applied = [proposal for proposal in report.proposals if proposal.verdict == "applied"]
    names = ("added", "reinforced", "superseded", "archived", "connected", "held", "rejected")
    changes = ", ".join(f"{getattr(report, name)} {name}" for name in names if getattr(report, name))
    model = (
        f"{counted(report.model_calls, 'call')} to {report.model}" if report.model_calls else "no model call"
    )
    return _lines(
        f"Run {report.run}: {counted(report.messages, 'new message')}, {model}.",
        *(f"  {as_text(proposal)}" for proposal in applied[:_MOST_LISTED]),
        applied[_MOST_LISTED:] and f"  and {len(applied) - _MOST_LISTED} more",
        f"Facts: {changes or 'no change'}. {counted(report.episodes, 'episode')} written.",
        report.pending and f"Waiting for a model: {_pending(report.pending, report.parked)}.",
        *report.notes,
    )


def _pending(pending: int, parked: int) -> str:
    return (
        counted(pending, "stretch", "stretches")
        + " of conversation"
        + (f", {parked} parked" if parked else "")
    )


@as_text.register
def _status(status: StoreStatus) -> str:
    run = status.last_run
    ended = "" if not run or run.finished_at else ", not finished"
    return _lines(
        f"Store      {status.path} (scope {status.scope})",
        f"Facts      {status.facts:,} active, {status.superseded:,} superseded, {status.archived:,} archived; "
        + counted(status.edges, "edge"),
        f"Sessions   {status.sessions:,}, with {counted(status.messages, 'message')} and "
        + counted(status.episodes, "episode"),
        f"Pending    {_pending(status.pending, status.parked) if status.pending else 'nothing'}",
        *(
            f"           {'parked ' * t.parked}{t.kind} of {t.session} ({counted(t.tries, 'try', 'tries')}): {t.error}"
            for t in status.troubles[:10]
        ),
        status.transcripts
        and "Found      " + ", ".join(f"{agent} {n}" for agent, n in status.transcripts.items()),
        *(f"Model      {name}: {state}" for name, state in status.models.items()),
        "Last run   "
        + (f"{run.id}, {_time(run.started_at)}, model {run.model or '?'}{ended}" if run else "none"),
        *(f"           {error}" for error in (run.errors[:10] if run else ())),
    )
