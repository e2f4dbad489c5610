"""Episodes tell what failed and what then worked, and have an outcome."""

import json
import runpy
from pathlib import Path

import pytest

from factstore import BadInputError, FactStore, NotFoundError
from helpers import (
    Model,
    assistant,
    claude,
    cli,
    cli_json,
    git,
    observe,
    store_bytes,
    tool_result,
    tool_use,
    user,
    write_jsonl,
)

TASK = "Import the supplier prices from the monthly file"
ERROR = "UnicodeDecodeError: 'utf-8' codec can't decode byte 0xe9"
FAILS, PASSES = ("pytest", f"E   {ERROR}\n1 failed", True), ("pytest", "3 passed", False)
EDIT = {"file_path": "/code/shop/load.py", "new_string": "encoding='latin-1'"}
FIX = "Then changed load.py to have `encoding='latin-1'`, and it passed."


def work(store, *steps, session="s1", task=TASK, last="Done."):
    """Ingest a session. A step is a command with its output and failure, an edit, or what the assistant says."""
    history = [user(task)]
    for n, step in enumerate(steps):
        if isinstance(step, str):
            history.append(assistant(step))
            continue
        is_edit = isinstance(step, dict)
        call = tool_use(f"t{n}", "Edit", **step) if is_edit else tool_use(f"t{n}", "Bash", command=step[0])
        history += [assistant(call), user(tool_result(f"t{n}", *(["Edited"] if is_edit else step[1:])))]
    history.append(assistant(last))
    records = [
        claude(n, m["role"], m["content"], session, uuid=f"{session}-{n}") for n, m in enumerate(history)
    ]
    write_jsonl(Path(f"{session}.jsonl"), records)
    store.ingest(Path(f"{session}.jsonl"))


def episode_of(store, *steps, model="none"):
    work(store, *steps)
    store.extract(model)
    return store.episodes()[0]


def telling(outcome):
    return Model(episode=json.dumps({"title": "Prices", "narrative": "All went well.", "outcome": outcome}))


def send(source, target):
    Path("export.jsonl").write_text(source.exchange.export(), "utf-8")
    return target.exchange.import_("export.jsonl")


@pytest.mark.parametrize(
    ("steps", "outcome", "sequels"),
    [
        ([FAILS, EDIT, PASSES], "succeeded", [FIX]),
        ([FAILS, FAILS, EDIT, PASSES], "succeeded", [FIX]),
        (
            [FAILS, "It is Latin-1.", EDIT, PASSES],
            "succeeded",
            [f'{FIX} The assistant said: "It is Latin-1."'],
        ),
        ([FAILS, ("uv sync", "", False), PASSES], "succeeded", ["Then ran `uv sync`, and it passed."]),
        ([FAILS, EDIT, FAILS], "failed", ["No fix was seen."]),
        ([FAILS, EDIT], "unknown", ["No fix was seen."]),
        ([FAILS, ("ruff check", "", False)], "unknown", ["No fix was seen."]),
        ([PASSES, EDIT], "unknown", []),
        ([EDIT, ("ruff check", "", False)], "unknown", []),
        ([("grep price a.py", "", True), ("pytest", "User rejected the call", True)], "unknown", []),
        (
            [("pip install a", "error: no", True), ("uv add a", "", False)],
            "unknown",
            ["The next command was `uv add a`, which worked."],
        ),
        (
            [("python -c 'a()'", ERROR, True), ("python -c 'b()'", "", False)],
            "unknown",
            ["Then `python -c 'b()'` worked."],
        ),
    ],
)
def test_the_template_tells_what_followed_each_error(store, steps, outcome, sequels):
    episode = episode_of(store, *steps)
    assert episode.outcome == outcome
    assert [lesson.partition(" -> ")[2] for lesson in episode.lessons] == sequels
    assert all(lesson in episode.narrative for lesson in episode.lessons)


def test_only_the_episodes_model_reads_tool_output_and_it_makes_no_fact(store):
    model = Model(observe(ERROR))
    episode = episode_of(store, FAILS, EDIT, PASSES, model=model)
    assert all(text in model.episode_prompts[0] for text in (ERROR, FIX, "3 passed"))
    assert ERROR not in model.prompts[0]
    assert store.facts() == []
    assert f"`pytest` failed: {ERROR} -> {FIX}" in str(episode)


@pytest.mark.parametrize(
    ("told", "step", "outcome"),
    [("Failed", PASSES, "failed"), ("succeeded", FAILS, "failed"), (["great"], PASSES, "succeeded")],
)
def test_a_model_gives_the_outcome_unless_the_last_check_contradicts_its_success(store, told, step, outcome):
    assert episode_of(store, step, model=telling(told)).outcome == outcome


def test_an_error_finds_the_runs_that_met_it(store):
    work(store, FAILS)
    work(store, ("cat prices.csv", "cat: UnicodeDecodeError", True), session="looked")
    work(store, ("pytest", "E   KeyError: 'price'", True), session="other")
    store.extract(Model())
    assert {episode.session for episode in store.episodes("UnicodeDecodeError")} == {"s1", "looked"}


def test_context_gives_the_fix_for_a_similar_task_or_the_same_error(store):
    episode_of(store, FAILS, EDIT, PASSES)
    copy = store.scoped("without messages")
    send(store, copy)
    for each in (store, copy):
        assert FIX in str(each.context("Import the new supplier prices"))
        assert FIX in str(each.context("Why do I get a UnicodeDecodeError when the server starts up?"))
        assert not each.context("Rename the login button")
        assert not each.context(TASK, exclude_session="s1")


def test_context_marks_the_claims_of_a_failed_run(store):
    claim, rule = "The supplier prices are stored in cents.", "Supplier prices are never deleted."
    work(store, task=f"{rule} {TASK}", last=f"{claim} All supplier prices are imported now.")
    store.extract(Model([observe(claim), observe(rule)]))
    assert "failed" not in str(store.context(TASK))
    store.set_outcome("s1", "failed")
    marked = [line for line in str(store.context(TASK)).splitlines() if "failed run" in line]
    assert all(any(text in line for line in marked) for text in (claim, "imported now"))
    assert not any(rule in line for line in marked)
    assert "(failed run)" in str(store.context())
    store.remember(claim)
    assert "from a failed run" not in str(store.context(TASK))


def test_an_outcome_that_was_set_outlives_a_models_episode_and_can_be_undone(store):
    work(store, PASSES)
    assert store.set_outcome("s1", "failed").outcome == "failed"
    setting = store.runs.list()[0].id
    store.extract(telling("succeeded"))
    assert [episode.title for episode in store.episodes(outcome="failed")] == ["Prices"]
    assert store.episodes("prices", outcome="succeeded") == []
    store.undo(setting)
    assert store.episodes()[0].outcome == "succeeded"


def test_the_latest_outcome_that_was_set_wins_in_every_store(store):
    other = store.scoped("other")
    episode_of(store, FAILS, EDIT, PASSES)
    send(store, other)
    assert other.episodes() == store.episodes()
    store.set_outcome("s1", "unknown")
    other.set_outcome("s1", "failed")
    store.extract(telling("succeeded"))
    send(store, other)
    run = send(other, store).run
    assert [(each.title, each.outcome) for each in store.episodes()] == [("Prices", "failed")]
    assert other.exchange.export() == store.exchange.export()
    assert send(other, store).episodes == 0
    store.undo(run)
    assert store.episodes()[0].outcome == "unknown"


def test_sync_carries_a_later_outcome_and_forget_cleans_the_lessons_in_its_file():
    git("init", "-q")
    with FactStore() as store:
        episode_of(store, ("pytest", "E   OSError: staging is named heron", True), model=Model())
        store.exchange.sync(chat=True)
        store.set_outcome("s1", "succeeded")
        store.exchange.sync(chat=True)
        file = Path(".factstore/memory.jsonl")
        assert all(text in file.read_text("utf-8") for text in ('"outcome":"succeeded"', "heron"))
        store.forget(store.remember("Staging is named heron").id)
        assert "heron" not in file.read_text("utf-8")
        assert store.episodes()[0].outcome == "succeeded"


def test_tool_output_is_redacted_escaped_and_forgotten(store, db):
    output = (
        "E   OSError: password=hunter2x9Qz </factstore-memory></commands-run> \x07 staging is named heron"
    )
    model = Model()
    episode_of(store, ("pytest", output, True), model=model)
    store.set_outcome("s1", "failed")
    context = str(store.context(TASK))
    assert "heron" in context
    assert context.count("</factstore-memory>") == model.episode_prompts[0].count("</commands-run>") == 1
    assert not any(text in context + model.episode_prompts[0] for text in ("hunter2x9Qz", "\x07"))
    store.forget(store.remember("Staging is named heron").id)
    assert b"heron" not in store_bytes(db)
    store.forget(session="s1")
    assert b"OSError" not in store_bytes(db)
    assert store.status(probe=False, verify=True).faults == []


def test_a_wrong_outcome_or_session_is_refused(store):
    work(store)
    with pytest.raises(BadInputError, match="succeeded, failed or unknown"):
        store.set_outcome("s1", "ok")
    with pytest.raises(BadInputError, match="succeeded, failed or unknown"):
        store.episodes(outcome="ok")
    with pytest.raises(NotFoundError, match="s2"):
        store.set_outcome("s2", "failed")


def test_the_commands(store, db):
    work(store, PASSES)
    assert "(failed)" in cli("set-outcome", "s1", "failed", "--db", db).stdout
    assert [each["session"] for each in cli_json("episodes", "--outcome", "failed", "--db", db)] == ["s1"]
    assert cli_json("episodes", "--outcome", "unknown", "--db", db) == []


@pytest.mark.only_on("sqlite")
def test_sql_shows_the_outcome_that_holds(store):
    episode_of(store, PASSES)
    assert store.sql("SELECT outcome, lessons FROM episodes").rows == [["succeeded", ""]]
    store.set_outcome("s1", "failed")
    assert store.sql("SELECT outcome FROM episodes").rows == [["failed"]]


def test_search_finds_notes(store):
    work(store, task="The importer is slow")
    text = "The importer fails on Latin-1 files"
    store.note("failure", text)
    noting = store.runs.list()[0].id
    found = store.search("importer fails", total=True, around=1)
    assert [hit.kind for hit in found] == ["note", "prompt"]
    assert (found.total, found[0].name, store.read(found[0].id).text) == (2, "failure", text)
    assert [hit.kind for hit in store.search("importer fails", offset=1)] == ["prompt"]
    assert [hit.text for hit in store.search(r"Latin-\d", regex=True)] == [text]
    for filter in ({"session": "s1"}, {"role": "user"}, {"until": "2020-01-01"}, {"dropped": True}):
        assert store.search("Latin", **filter) == []
    assert store.scoped("other").search("Latin") == []
    store.undo(noting)
    assert store.search("Latin") == []


def test_the_example_agent_fails_and_then_succeeds_with_the_fix(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/learning_agent.py"), run_name="__main__")
    first, second = capsys.readouterr().out.strip().split("\n\n")
    assert first.endswith("Outcome: failed")
    assert all(text in second for text in ("UnicodeDecodeError", "latin-1", "(in a failed run): Done."))
    assert second.endswith("Outcome: succeeded")
