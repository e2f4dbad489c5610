"""Results as JSON and as plain text: one form of each, for every front end."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import singledispatch
from textwrap import indent

from factstore.records import (
    Copied,
    Edge,
    Episode,
    Event,
    Fact,
    Failure,
    Forgotten,
    Handoff,
    Hit,
    Imported,
    Message,
    Note,
    Page,
    Proposal,
    Report,
    Run,
    RunDiff,
    Scrubbed,
    Session,
    StoreStatus,
    Synced,
    Table,
    ToReview,
    Undone,
    Why,
)
from factstore.text.escaping import printable
from factstore.text.normalise import counted, one_line, shorten

_VERBS = {
    "state": "stated",
    "archive": "archived",
    "unarchive": "unarchived",
    "pin": "pinned",
    "unpin": "unpinned",
    "supersede": "{} set against {}",
    "conflict": "{} seen to conflict with {}",
    "forget": "forgotten",
    "reconcile": "{} found to agree with {}",
}
_SIGNS = {"add": "+", "reinforce": "=", "supersede": "-", "archive": "-", "forget": "-"}
MOST_SHOWN = 25  # of a list, at a prompt or in a notebook
_MOST_LISTED = 30  # changes in a report


def _lines(*lines: object) -> str:
    return "\n".join(str(line) for line in lines if line)


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


@singledispatch
def as_text(value: object) -> str:
    return str(value)


def for_a_terminal(value: object) -> str:
    if not isinstance(value, list):
        return printable(as_text(value))
    more = f"… and {len(value) - MOST_SHOWN:,} more" if len(value) > MOST_SHOWN else ""
    return printable(_lines(as_text(value[:MOST_SHOWN]), more)) or "[]"


@as_text.register
def _imported(imported: Imported) -> str:
    new = (counted(getattr(imported, f"{noun}s"), noun) for noun in ("fact", "event", "episode"))
    return f"Run {imported.run}: imported {', '.join(new)}."


@as_text.register
def _synced(synced: Synced) -> str:
    added = f"Added {counted(synced.lines_added, 'line')} to {synced.file}."
    return _lines(
        synced.imported and as_text(synced.imported), added, *(f"+ {text}" for text in synced.facts_added)
    )


@as_text.register
def _copied(copied: Copied) -> str:
    facts, events, messages = (
        counted(getattr(copied, f"{noun}s"), noun) for noun in ("fact", "event", "message")
    )
    return f"Copied {facts}, {events} and {messages} to {copied.target}."


@as_text.register(list)
def _list(values: Iterable[object]) -> str:
    texts = [as_text(value) for value in values]
    return ("\n\n" if any("\n" in text for text in texts) else "\n").join(texts)


@as_text.register
def _fact(fact: Fact) -> str:
    marks = [f"×{fact.reinforcements}"] if fact.reinforcements > 1 else []
    marks += (
        ["pinned"] * fact.pinned
        + ["imported"] * fact.imported
        + [f"conflicts with {id}" for id in fact.conflicts]
    )
    marks += [f"via {fact.via}"] if fact.via else []
    if fact.status != "active":
        marks.append(f"superseded by {fact.superseded_by}" if fact.superseded_by else fact.status)
    return f"{fact.id}  [{fact.section}] {fact.content}" + (f"  ({', '.join(marks)})" if marks else "")


@as_text.register
def _event(event: Event) -> str:
    what = _VERBS[event.verb].format(event.subject, event.object)
    what += f" (undone by run {event.undone_by})" if event.undone_by else ""
    what += " elsewhere, and imported" * event.imported
    if not (proof := event.evidence):
        if event.imported:
            return f"{_time(event.said_at)}  {what} (run {event.run})"
        return f"{_time(event.said_at)}  {what} {f'by the {event.author}' if event.author else 'directly'} (run {event.run})"
    branch = f", branch {proof.branch}" if proof.branch else ""
    return _lines(
        f"{_time(event.said_at)}  {what} in session {proof.session}{branch} ({event.author}, run {event.run})",
        not event.object and f'    {proof.role}: "{one_line(proof.quote)}"',
    )


@as_text.register
def _why(why: Why) -> str:
    versions = ["Versions, oldest first:", indent(as_text(why.versions), "  ")] if why.versions[1:] else []
    return _lines(
        as_text(why.fact),
        *(indent(as_text(event), "  ") for event in why.events),
        *versions,
        why.projects and f"Supported by: {', '.join(why.projects)}",
    )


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
def _message(message: Message) -> str:
    return f"{message.role}: {shorten(message.text, 200)}"


@as_text.register
def _hit(hit: Hit) -> str:
    cut = (
        f", {counted(hit.matching_lines, 'matching line')}; `read {hit.id}` has all"
        if hit.excerpt != hit.text
        else ""
    )
    return _lines(
        f"#{hit.id}  {_time(hit.said_at)}  {hit.role}{f' {hit.name}' if hit.name else ''}  (session {hit.session}{cut})",
        *(f"  | {as_text(message)}" for message in hit.before),
        indent(hit.excerpt, "  "),
        *(f"  | {as_text(message)}" for message in hit.after),
    )


@as_text.register
def _page(page: Page) -> str:
    return page.text + (f"\n[page {page.page} of {page.pages}]" if page.pages > 1 else "")


@as_text.register
def _table(table: Table) -> str:
    rows = ("\t".join(one_line("" if value is None else str(value)) for value in row) for row in table.rows)
    return "\n".join(["\t".join(table.columns), *rows, *["[more rows were left out]"] * table.cut_short])


@as_text.register
def _note(note: Note) -> str:
    return f"{note.kind}: {note.text}" + (f"  (fact {note.fact})" if note.fact else "")


@as_text.register
def _failure(failure: Failure) -> str:
    parts = [
        failure.command and f"`{failure.command}`",
        failure.test,
        failure.error,
        failure.frame and f"at {failure.frame}",
    ]
    return " | ".join(filter(None, parts))


@as_text.register
def _handoff(handoff: Handoff) -> str:
    lines = {
        "Task": handoff.task,
        "Status": handoff.status,
        "Branch": handoff.branch,
        "Files": ", ".join(handoff.files_changed),
    }
    lists: dict[str, Sequence[object]] = {
        "Open failures": handoff.failures,
        "To do": handoff.todos,
        "Next": handoff.next,
        "Constraints": handoff.constraints,
        "Decisions": handoff.decisions,
        "Last commands": handoff.commands,
    }
    return _lines(
        *(f"{label}: {text}" for label, text in lines.items() if text),
        *(
            _lines(f"{label}:", *(f"- {as_text(item)}" for item in items))
            for label, items in lists.items()
            if items
        ),
    )


@as_text.register
def _proposal(proposal: Proposal) -> str:
    outcome = proposal.fact if proposal.verdict == "applied" else proposal.verdict
    reason = "" if proposal.reason == "new" else f"  ({proposal.reason})"
    return f"{outcome:<10}  {shorten(proposal.content, 300) or f'{proposal.type} {proposal.target}'}{reason}"


def _spent(run: Report | Run) -> str:
    cost = f", ${run.cost:.4f}" if run.cost else ""
    return f"{run.input_tokens or 0:,} tokens in, {run.output_tokens or 0:,} out{cost}"


@as_text.register
def _report(report: Report) -> str:
    if not report.run:
        return _dry_run(report)
    applied = [proposal for proposal in report.proposals if proposal.verdict == "applied"]
    names = ("added", "reinforced", "superseded", "archived", "connected", "held", "rejected", "promoted")
    changes = ", ".join(f"{getattr(report, name)} {name}" for name in names if getattr(report, name))
    calls = f"{counted(report.model_calls, 'call')} to {report.model} ({_spent(report)})"
    return _lines(
        f"Run {report.run}: {counted(report.messages, 'new message')}, {calls if report.model_calls else 'no model call'}.",
        *(f"  {as_text(proposal)}" for proposal in applied[:_MOST_LISTED]),
        applied[_MOST_LISTED:] and f"  and {len(applied) - _MOST_LISTED} more",
        f"Facts: {changes or 'no change'}. {counted(report.episodes, 'episode')} written.",
        report.held and "`factstore review` lists what is held.",
        report.pending and f"Waiting for a model: {_pending(report.pending, report.parked)}.",
        report.suggested and "Suggested for archiving:\n" + indent(as_text(report.suggested), "  "),
        *report.notes,
    )


def _dry_run(report: Report) -> str:
    """Each distinct set of instructions is shown once."""
    shown: dict[str, None] = {}
    for n, request in enumerate(report.planned, 1):
        instructions, data = (message["content"] for message in request.messages)
        shown[f"=== Request {n} to {request.model}, about {request.tokens:,} tokens ==="] = None
        shown |= dict.fromkeys([instructions, f"{data}\n=== End of request {n} ==="])
    sent = f"{counted(len(report.planned), 'request')} to {report.model}: about {_spent(report)}"
    summary = (
        f"Dry run: {counted(report.messages, 'new message')}, and {sent if report.planned else 'no request'}."
    )
    return _lines(*shown, f"{summary} Nothing was stored or sent.", *report.notes)


@as_text.register
def _run(run: Run) -> str:
    calls = f"  {counted(run.model_calls, 'call')} to {run.model}, {_spent(run)}" if run.model_calls else ""
    marks = [f"undone by {run.undone_by}"] * bool(run.undone_by) + [counted(len(run.errors), "error")] * bool(
        run.errors
    )
    return f"{run.id}  {_time(run.started_at)}  {run.kind}{calls}" + (
        f"  ({', '.join(marks)})" if marks else ""
    )


@as_text.register
def _diff(diff: RunDiff) -> str:
    changes = (f"{_SIGNS.get(c.verb, '~')} {c.verb:<10} {c.fact}  {c.content}" for c in diff.changes)
    return _lines(as_text(diff.run), *changes, *(f"! {as_text(p)}" for p in diff.stopped), *diff.run.errors)


@as_text.register
def _undone(undone: Undone) -> str:
    again = f" {counted(undone.requeued, 'window')} will be read again." if undone.requeued else ""
    return _lines(f"Reverted {counted(undone.reverted, 'change')}.{again}", *undone.kept)


@as_text.register
def _forgotten(forgotten: Forgotten) -> str:
    end = ", but not every trace." if forgotten.unfinished else "."
    versions = forgotten.versions and _lines(
        "These versions of it are still stored:",
        indent(as_text(forgotten.versions), "  "),
        f"`factstore forget {forgotten.facts[0]} --versions` removes them too.",
    )
    return _lines(
        f"Forgot {counted(len(forgotten.facts), 'fact')}{end}",
        *(f"Updated {file}" for file in forgotten.files),
        versions,
        *forgotten.notes,
    )


@as_text.register
def _scrubbed(scrubbed: Scrubbed) -> str:
    if not scrubbed.secrets:
        return "No secret was found."
    places = ", ".join(f"{table} {count:,}" for table, count in scrubbed.rows.items())
    return _lines(
        f"{'Found' if scrubbed.dry_run else 'Blanked'} {counted(scrubbed.secrets, 'secret')} ({places}).",
        "Change any that a model, an export or a commit has had.",
        *scrubbed.notes,
    )


@as_text.register
def _to_review(item: ToReview) -> str:
    quote = item.quote and f'  quote: "{shorten(item.quote, 300)}"'
    return _lines(f"{item.id}  [{item.kind}] {item.content}", f"  why: {item.reason}", quote)


def _pending(pending: int, parked: int) -> str:
    return (
        counted(pending, "stretch", "stretches")
        + " of conversation"
        + (f", {parked} parked" if parked else "")
    )


@as_text.register
def _status(status: StoreStatus) -> str:
    run = status.last_run
    ended = "" if not run or run.finished_at else ", running" if status.extracting else ", not finished"
    return _lines(
        f"Store      {status.db} (scope {status.scope})",
        f"Facts      {status.facts:,} active, {status.superseded:,} superseded, {status.archived:,} archived; "
        + counted(status.edges, "edge"),
        f"Sessions   {status.sessions:,}, with {counted(status.messages, 'message')} and "
        + counted(status.episodes, "episode"),
        f"Review     {status.held:,} held, {counted(status.conflicts, 'conflict')}",
        f"Pending    {_pending(status.pending, status.parked) if status.pending else 'nothing'}",
        *(
            f"           {'parked ' * t.parked}{t.kind} of {t.session} ({counted(t.tries, 'try', 'tries')}): {t.error}"
            for t in status.troubles[:10]
        ),
        status.transcripts
        and "Found      " + ", ".join(f"{agent} {n}" for agent, n in status.transcripts.items()),
        *(f"Model      {name}: {state}" for name, state in status.models.items()),
        status.compactions
        and f"Compacted  {counted(len(status.compactions), 'time')} lately: "
        f"{sum(c.tokens_saved for c in status.compactions):,} tokens saved, "
        + counted(sum(c.fallbacks for c in status.compactions), "fallback"),
        status.hook_error and f"Hook error {status.hook_error}",
        "Last run   "
        + (f"{run.id}, {_time(run.started_at)}, model {run.model or '?'}{ended}" if run else "none"),
        *(f"           {error}" for error in (run.errors[:10] if run else ())),
        status.faults == [] and "Verified   no faults",
        *(f"Fault      {fault}" for fault in status.faults or ()),
    )
