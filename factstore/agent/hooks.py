"""What an agent's hooks do. They are quick, and leave models and embedding to a process of their own."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from factstore.agent import detached, reminders
from factstore.agent.briefing.context import context, for_subagent
from factstore.agent.events import Event
from factstore.agent.handoff import handoff
from factstore.agent.reminders import News
from factstore.apply import branching
from factstore.clock import EARLIEST
from factstore.errors import UnfinishedTranscript
from factstore.jobs.claims import is_extracting
from factstore.jobs.stuck import stuck_since
from factstore.recall.staleness import check_all
from factstore.records import Briefing
from factstore.records.text_form import as_text
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.hook_queries import Audience
from factstore.storage.tables import activity, bookmarks, given, messages, turns, work
from factstore.text import wrapper
from factstore.text.budget import characters, fit
from factstore.text.escaping import for_context
from factstore.text.normalise import storable

Emit = Callable[[str], None]  # adds text to the agent's context

# Together under Claude Code's 10,000 characters and Codex's 2,500 tokens.
_BRIEFING_TOKENS = 1300
_HANDOFF_CHARACTERS = 3200
_SUBAGENT_TOKENS = 800
_STARTING = timedelta(seconds=15)  # an extraction that was just started counts as running for this long
_RETRY_AFTER = timedelta(hours=1)
_LONGEST_EXTRACTION = 1800  # seconds
_FEW_SESSIONS = 5


def session_start(runtime: Runtime, event: Event, emit: Emit) -> None:
    """Give the briefing and the handoff. It also runs after a compaction, which has dropped all that was given."""
    try:
        _catch_up(runtime, event)
    finally:  # a locked store can still be read
        briefing = context(runtime, "", _BRIEFING_TOKENS, path=".")
        parts = [str(briefing), _where_work_left_off(runtime, event), _stuck_notice(runtime)]
        emit("\n".join(filter(None, parts)))
    _note_briefing(runtime, event.audience, briefing)
    _extract_later(runtime, ending=True)


def subagent_start(runtime: Runtime, event: Event, emit: Emit) -> None:
    """Give the constraints to a subagent, which sees nothing of its parent's briefing."""
    briefing = for_subagent(runtime, _SUBAGENT_TOKENS)
    emit(str(briefing))
    _note_briefing(runtime, Audience(event.session, event.subagent or "a subagent"), briefing)


def global_rules(runtime: Runtime) -> str:
    """Return the briefing for a project that has no store. `runtime` is on an empty one."""
    return str(context(runtime, "", _BRIEFING_TOKENS, path="."))


def prompt(runtime: Runtime, event: Event, emit: Emit) -> None:
    """Give the facts that clearly bear on the prompt, and take back those that no longer hold."""
    if _briefs_again(runtime, event, emit):
        return
    own, of_global = reminders.for_prompt(runtime, event.audience, event.prompt)
    emit(
        reminders.text(runtime, "What holds now:" if own.gone else "Facts that bear on this:", own, of_global)
    )
    if any([*own, *of_global]):
        with runtime.db.write() as tx:
            own.record(tx, event.audience)
            of_global.record(tx, event.audience.of_global_facts)


def tool(runtime: Runtime, event: Event, emit: Emit) -> None:
    """Give the facts for the files that a tool reads or edits, or for the command that it runs."""
    if _briefs_again(runtime, event, emit):
        return
    call = event.tool_call(runtime.project)
    with runtime.db.read() as tx:
        numbers = call.facts(given.queries(tx, event.audience))
    offered = reminders.global_for_tool(runtime, event.audience, call)
    if not (numbers or offered):
        return
    with runtime.db.write() as tx:  # an agent makes several calls at once, and only one may give each fact
        tx = tx.on(runtime.db.branch)
        store = given.queries(tx, event.audience)
        pointed_out = {id for id, in_briefing in store.global_facts_in_context().items() if not in_briefing}
        own = News(reminders.most_binding(tx, store.not_pointed_out(numbers)))
        of_global = News([fact for fact in offered if fact.id not in pointed_out])
        own.record(tx, event.audience)
        of_global.record(tx, event.audience.of_global_facts)
    emit(reminders.text(runtime, "Facts that bear on this tool call:", own, of_global))


def stop(runtime: Runtime, event: Event, emit: Emit) -> None:
    """Store the turn, and start an extraction when one is due."""
    _ingest(runtime, event)
    _extract_later(runtime, ending=event.ends_session)


def extract(runtime: Runtime, event: Event, emit: Emit) -> None:
    """Run as the detached process. Go round again for what hooks stored meanwhile, and then end."""
    from factstore.extraction import run
    from factstore.extraction.options import ExtractOptions

    runtime = runtime.for_one_run({"timeout": runtime.settings.timeout or _LONGEST_EXTRACTION})
    for _ in range(3):
        run.extract(runtime, ExtractOptions.of(runtime.settings))
        with runtime.db.write() as tx:
            if (last := messages.last_id(tx)) == bookmarks.get(tx).reported:
                bookmarks.change(tx, hook_message=last, hook_started_at=tx.clock() - _STARTING)
                break
    check_all(runtime)


HOOKS = {
    "session-start": session_start,
    "subagent-start": subagent_start,
    "prompt": prompt,
    "tool": tool,
    "stop": stop,
    "extract": extract,
}


def _briefs_again(runtime: Runtime, event: Event, emit: Emit) -> bool:
    """Start the session anew if its agent has compressed the chat without an event to say so."""
    if not event.summary:
        return False
    with runtime.db.read() as tx:
        store = given.queries(tx, event.audience)
        is_due, is_briefed = event.needs_briefing(store), store.was_given_anything()
        known = store.global_facts_in_context()

    def needs_rules(other: Runtime) -> bool:
        with other.db.read() as tx:
            return event.needs_global_rules(given.queries(tx, event.audience).knowing(known))

    is_due = is_due or (not is_briefed and runtime.from_global(needs_rules, False))
    if is_due:
        session_start(runtime, event._replace(source="compact"), emit)
    return is_due


def _where_work_left_off(runtime: Runtime, event: Event) -> str:
    own = event.session if event.source in ("compact", "resume") else None
    text = as_text(replace(handoff(runtime, own), decisions=[], constraints=[]))
    lines = "\n".join(fit(for_context(text).split("\n"), _HANDOFF_CHARACTERS, "{}\n".format, characters))
    return wrapper.wrap(f"Where work left off:\n{lines}") if lines else ""


def _ingest(runtime: Runtime, event: Event) -> None:
    """Store what is new in the transcript, with the branch that is checked out if the transcript names none."""
    if not (event.transcript and event.transcript.is_file()):  # a new session has none yet
        return
    from factstore.ingest.intake import ingest

    with runtime.db.read() as tx:
        before = messages.last_id(tx)
    try:
        sessions = ingest(runtime.db, event.transcript, None, append=False).sessions
    except UnfinishedTranscript:
        return  # the next turn's hook reads it
    if sessions and (refs := branching.refs_of(runtime)) and refs.head:
        with runtime.db.write() as tx:
            turns.note_branch(tx, sessions, before, tx.redact(storable(refs.head)))


def _catch_up(runtime: Runtime, event: Event) -> None:
    """Run the built-in rules, so that the briefing has what the user stated outright since the last extraction."""
    if event.source in ("compact", "resume"):
        _ingest(runtime, event)
    with runtime.db.read() as tx:
        unread = work.uncovered(tx, "window")
    if 0 < len(unread) <= _FEW_SESSIONS:
        from factstore.extraction import run
        from factstore.extraction.options import ExtractOptions

        run.extract(runtime, ExtractOptions.of(runtime.settings, "none", "none", "none"))


def _stuck_notice(runtime: Runtime) -> str:
    with runtime.db.read() as tx:
        since = stuck_since(tx, runtime.settings)
    if not since:
        return ""
    return f"factstore's extraction has been stuck since {since:%Y-%m-%d}. Tell the user that `factstore status` says why."


def _note_briefing(runtime: Runtime, audience: Audience, briefing: Briefing) -> None:
    with runtime.db.read() as tx:
        store = given.queries(tx, audience)
        is_news = briefing.facts or store.in_context() or store.global_facts_in_context()
    if is_news:
        with runtime.db.write() as tx:
            own = [id for id in briefing.facts if id not in briefing.shared]
            given.add(tx, audience, own, in_briefing=True)
            given.add(tx, audience.of_global_facts, briefing.shared, in_briefing=True)


def _is_due(tx: Tx, *, ending: bool) -> bool:
    """New talk is counted from the last start, since without a model all of it stays pending."""
    if not work.pending(tx):
        return False
    last = bookmarks.get(tx)
    spoken = activity.spoken_since(tx, last.hook_message)
    if ending:
        return spoken > 0 or tx.clock() - (last.hook_started_at or EARLIEST) > _RETRY_AFTER
    return spoken >= work.ENOUGH


def _extract_later(runtime: Runtime, *, ending: bool) -> None:
    """Start a detached extraction, unless one is running. `ending` says that a session has begun or ended."""
    db = runtime.db
    with db.read() as tx:
        if not _is_due(tx, ending=ending):
            return
    with db.write() as tx:
        since_start = tx.clock() - (bookmarks.get(tx).hook_started_at or EARLIEST)
        if is_extracting(tx) or timedelta() <= since_start < _STARTING:
            return
        bookmarks.change(tx, hook_message=messages.last_id(tx), hook_started_at=tx.clock())
    location = db.backend.location
    where = str(location if isinstance(location, Path) else runtime.settings.db)
    detached.start(["extract", f"--scope={db.scope}"], db=where, cwd=runtime.project.root)
