"""The results of `status` and `sql`, which look at the store as a whole."""

from dataclasses import dataclass
from typing import Any

from factstore.records.agents import Compaction
from factstore.records.frame_form import query_as_frame
from factstore.records.runs import Run
from factstore.records.shown import Shown
from factstore.records.text_form import as_text, describe_pending, lines, rough_duration, utc_time
from factstore.text.normalise import counted, one_line

_MOST_ERRORS = 10  # shown for the pending work, and for the last run


@dataclass(frozen=True, slots=True)
class Trouble:
    """Pending work that has failed."""

    session: str
    kind: str  # the kind of job
    tries: int
    parked: bool  # it was set aside after repeated failures
    error: str  # the latest one


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """A model that this machine could use."""

    model: str  # its spec; a part in capitals is for the user to fill in
    command: str  # chooses it, for hooks and cron too
    sends: str  # what it would send, and where


def describe_choices(choices: list[ModelChoice]) -> str:
    return lines(
        "Without a model only outright statements are kept. To have the rest read, choose one:",
        *(f"  {choice.command}\n      {choice.sends}" for choice in choices),
        f"To try one for a single run: `factstore extract --model {choices[0].model}`.",
    )


@dataclass(frozen=True, slots=True)
class StoreStatus(Shown):
    """What a scope holds, and whether memory is working."""

    db: str  # the store's path or URL
    scope: str
    facts: int  # the active ones
    superseded: int
    archived: int
    edges: int
    episodes: int
    sessions: int
    messages: int
    pending: int  # as in `Report`, like `parked` and `held`
    parked: int
    held: int
    conflicts: int
    deleted_branches: int  # those whose facts wait in `review`
    extracting: bool  # an extraction is running now
    troubles: list[Trouble]
    last_run: Run | None
    compactions: list[Compaction]  # the last ten
    hook_error: str | None  # the latest error of an agent's hook
    transcripts: dict[str, int]  # how many this project has, by agent
    unknown_records: dict[str, int]  # records in transcripts that were passed over, by agent and type
    models: dict[str, str]  # for each model, "reachable" or why it is not
    faults: list[str] | None  # damage that `verify` found in any scope; None if not checked
    choices: list[ModelChoice]  # the models that this machine could use, if work waits and none is reachable
    seconds_left: float | None  # for what is pending, at the model's earlier pace; None if it has none
    embedder: str | None  # "reachable" or why it is not; None if there is none, or it was not tried
    unembedded: int  # texts that are found only by words: they wait for the embedder, or it refused them
    daily_cap: str | None  # says when the cap on paid models lifts, if it holds work back
    team_news: (
        str | None
    )  # what the team's committed memory has that this store lacks; None if nothing, or not checked
    problems: list[str]  # why `status --check` fails: learning is stuck, or the last run failed


@as_text.register
def _trouble(trouble: Trouble) -> str:
    job = f"parked {trouble.kind}" if trouble.parked else trouble.kind
    return f"{job} of {trouble.session} ({counted(trouble.tries, 'try', 'tries')}): {trouble.error}"


@as_text.register
def _status(status: StoreStatus) -> str:
    transcripts = ", ".join(f"{agent} {count}" for agent, count in status.transcripts.items())
    unknown = [f"{type_} ({count:,})" for type_, count in status.unknown_records.items()]
    errors = status.last_run.errors if status.last_run else []
    deleted = counted(status.deleted_branches, "deleted branch", "deleted branches")
    return lines(
        f"Store      {status.db} (scope {status.scope})",
        f"Facts      {status.facts:,} active, {status.superseded:,} superseded, {status.archived:,} archived; "
        + counted(status.edges, "edge"),
        f"Sessions   {status.sessions:,}, with {counted(status.messages, 'message')} and "
        + counted(status.episodes, "episode"),
        f"Review     {status.held:,} held, {counted(status.conflicts, 'conflict')}"
        + (f", {deleted}" if status.deleted_branches else "")
        + (
            "; `factstore review` lists them"
            if status.held or status.conflicts or status.deleted_branches
            else ""
        ),
        f"Pending    {describe_pending(status.pending, status.parked) if status.pending else 'nothing'}",
        status.seconds_left
        and f"           {rough_duration(status.seconds_left)} at the model's earlier pace",
        status.daily_cap and f"           {status.daily_cap}",
        *(f"           {as_text(trouble)}" for trouble in status.troubles[:_MOST_ERRORS]),
        status.team_news and f"Team       {status.team_news}",
        transcripts and f"Found      transcripts: {transcripts}",
        unknown
        and f"Unknown    {counted(sum(status.unknown_records.values()), 'record')} passed over, "
        f"which a newer factstore may read: {', '.join(unknown[:_MOST_ERRORS])}",
        *(f"Model      {name}: {state}" for name, state in status.models.items()),
        status.embedder and f"Embedder   {status.embedder}",
        status.unembedded
        and f"Vectors    {counted(status.unembedded, 'text')} found by words alone: not yet embedded, or refused",
        status.compactions and f"Compacted  {_savings(status.compactions)}",
        status.hook_error and f"Hook error {status.hook_error}",
        f"Last run   {_last_run(status)}",
        *(f"           {error}" for error in errors[:_MOST_ERRORS]),
        *(f"Problem    {problem}" for problem in status.problems),
        status.faults == [] and "Verified   no faults",
        *(f"Fault      {fault}" for fault in status.faults or ()),
        status.choices and describe_choices(status.choices),
    )


def _savings(compactions: list[Compaction]) -> str:
    saved = sum(each.tokens_saved for each in compactions)
    fallbacks = counted(sum(each.fallbacks for each in compactions), "fallback")
    return f"{counted(len(compactions), 'time')} recently: {saved:,} tokens saved, {fallbacks}"


def _last_run(status: StoreStatus) -> str:
    if not (run := status.last_run):
        return "none"
    text = f"{run.id}, {utc_time(run.started_at)}, model {run.model or '?'}"
    if run.finished_at:
        return text
    return f"{text}, running" if status.extracting else f"{text}, not finished"


@dataclass(frozen=True, slots=True)
class Table(Shown):
    """The result of an SQL query."""

    columns: list[str]
    rows: list[list[object]]
    cut_short: bool  # more rows were left out

    def to_pandas(self) -> Any:
        """Return the rows as a data frame.

        Raises:
            FactStoreError: The `notebook` extra is not installed.
        """
        return query_as_frame(self.rows, self.columns)


@as_text.register
def _table(table: Table) -> str:
    rows = ("\t".join(one_line("" if value is None else str(value)) for value in row) for row in table.rows)
    text = "\n".join(["\t".join(table.columns), *rows])
    return f"{text}\n[more rows were left out]" if table.cut_short else text
