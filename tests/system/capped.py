"""Trials that run under caps on memory and processor time: each limit passed, and text that could slow a pattern.

    python tests/system/capped.py NAME

The caps are far above what a trial needs, and far below what it would take without its limit.
"""

import os
import resource
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).parents[1]))

from factstore import FactStore, FactStoreError
from helpers import Model, action, assistant, claude, cli, jsonl, observe, tool_result, tool_use, user

MEGABYTES, SECONDS = 1500, 30


def refused(words, call, *arguments, **options):
    try:
        call(*arguments, **options)
    except FactStoreError as error:
        assert words in str(error), error
        assert len(str(error)) < 600, error
    else:
        raise AssertionError(f"nothing said {words!r}")


def sparse(name, start, size):
    Path(name).write_bytes(start)
    os.truncate(name, size)
    return Path(name)


def fact(store):
    assert len(store.remember("ab " * 3333 + "c").content) == 10_000
    refused("10,000", store.remember, "a" * 10_001)
    refused("10,000", store.remember, "word " * 2_000_000)


def note(store):
    assert store.note("todo", "a" * 1000)
    refused("1,000", store.note, "todo", "a" * 1001)


def relation(store):
    a, b = store.remember("One thing").id, store.remember("Another").id
    assert store.connect(a, b, "a" * 80, "x" * 10_000).description == "x" * 10_000
    refused("10,000", store.connect, a, b, "a", "x" * 10**6)
    refused("short relation", store.connect, a, b, "a" * 81)


def scope_or_session(store):
    assert store.scoped("🚀" * 250).ingest([user("Hello")], "🚀" * 250).messages == 1
    refused("250", store.scoped, "a" * 10**7)
    refused("250", store.ingest, [user("Hello")], "a" * 251)
    refused("250", store.remember, "A fact", session="a" * 251)


def framework_key(store):
    from factstore.integrations.langgraph import LangGraphStore

    refused("1,600", LangGraphStore(store).put, ("a",), "k" * 1600, {})


def message_or_line(store):
    refused("64,000,000", store.ingest, [user("a" * 64_000_001)])
    refused(
        "64,000,000",
        store.ingest,
        sparse("long.jsonl", jsonl([claude(1, "user", "Hi")] * 5).encode(), 10**10),
    )


def file_read_whole(store):
    refused("500,000,000", store.ingest, sparse("big.json", b'[{"role": "user"', 10**10))
    refused("500,000,000", store.exchange.import_, sparse("big.jsonl", b"{}", 10**10))
    refused("500,000,000", store.ingest, Path("/dev/zero"))
    refused("500,000,000", store.exchange.import_, "/dev/zero")
    with (
        zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
        bomb.open("conversations.json", "w") as member,
    ):
        for _ in range(501):
            member.write(b"\n" * 10**6)
    refused("500,000,000", store.ingest, Path("bomb.zip"))


def nesting(store):
    deep = "[" * 10**6 + "]" * 10**6
    Path("deep.json").write_text(deep)
    Path("deep.jsonl").write_text(f'{{"type": {deep}}}\n')
    refused("nested too deeply", store.ingest, Path("deep.json"))
    refused("line 1", store.exchange.import_, "deep.jsonl")
    message = user([])
    message["content"].append(message)
    refused("nested too deeply", store.ingest, [message])
    refused("nested too deeply", store.offload, [message])


def config_file(store):
    Path(".factstore").mkdir()
    Path(".factstore/config.toml").symlink_to(sparse(os.path.abspath("big.toml"), b"#", 10**10))
    refused("1,000,000", FactStore, ":memory:")


def query(store):
    fact = store.remember("Invoices are kept")
    filler = " ".join(f"w{n}" for n in range(2_000_000))
    assert store.recall(f"invoices {filler}") == [fact]
    assert store.recall(f"{filler} invoices") == []


def users_pattern(store):
    store.ingest([user("a" * 60 + "!")])
    refused("5 s", store.search, "(a|aa)+$", regex=True)
    refused("too slow", FactStore(":memory:", redact=["(a|aa)+$"]).remember, "a" * 60 + "!")
    for pattern in ("(((a{999}){999}){999}){999}", "a{4000000000}", "a" * 10**7):
        refused("too large", store.search, pattern, regex=True)
        refused("too large", FactStore, ":memory:", redact=[pattern])


def sql(store):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
    assert len(store.sql(endless + "SELECT i FROM n", limit=1000).rows) == 1000
    assert store.sql(endless + "SELECT hex(zeroblob(5000000)) FROM n", limit=1000).cut_short
    refused("50,000,000", store.sql, endless + "SELECT hex(zeroblob(5000000)) FROM n")
    refused("5 s", store.sql, endless + "SELECT count(*) FROM n")
    refused("too big", store.sql, "SELECT hex(zeroblob(1e9))")
    refused(
        "5 s", store.sql, "SELECT instr(printf('%.*c', 4000000, 'a'), printf('%.*c', 2000000, 'a') || 'b')"
    )


def reply(store):
    store.ingest([user("Invoices are kept")])
    for flood in (observe("Invoices are kept") + " x" * 500_000, observe("Invoices are kept") * 502):
        report = store.extract(Model(flood))
        assert report.added == 0
        assert "far more" in report.errors[0]


def programs_output(store):
    store.ingest([user("Invoices are kept")])
    assert "8,000,000" in store.extract("command:yes").errors[0]


def http_answer(store):
    sys.path.append(str(Path(__file__).with_name("campaign")))
    import models

    store.ingest([user("Invoices are kept")])
    assert "far more" in models.extract_with(store, models.floods).errors[0]


def tools_result(store):
    from factstore.integrations.tools import Tools

    for n in range(60):
        store.remember(f"Invoice rule {n} " + "word " * 1900)
    assert len(Tools(lambda _: store).recall("invoice", 10**9)) < 12_200


def hook(store):
    """Its input never ends."""
    with subprocess.Popen(
        [sys.executable, "-m", "factstore", "hook", "prompt"], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        assert child.wait() == 0
        assert b"8 s" in child.stderr.read()


def pictures(store):
    lines = [f"- Fact number {n}" for n in range(200)]
    Path("facts.md").write_text("\n".join(lines))
    store.exchange.import_("facts.md")
    hub, *others = store.facts()
    for other in others:
        store.connect(other.id, hub.id, "needs")
    assert store.explore.graph().html.count("<rect") == 120 < store.explore.to_networkx().number_of_nodes()


LIMITS = {
    "A fact": fact,
    "A note": note,
    "An edge": relation,
    "A scope's or a session's name": scope_or_session,
    "A framework's key with its namespace": framework_key,
    "A message, or a line of a transcript": message_or_line,
    "What is read whole: one JSON value, a pipe, a zipped export, an import": file_read_whole,
    "Nesting of JSON": nesting,
    "A config file": config_file,
    "A query": query,
    "Your regular expression, in `search` or `redact`": users_pattern,
    "`sql`": sql,
    "A model's reply": reply,
    "A program's output, as a model": programs_output,
    "A server's answer": http_answer,
    "A tool's result": tools_result,
    "A hook": hook,
    "The graph's picture": pictures,
}

# A start, and what is repeated after it. A pattern that is quadratic in one of these would take minutes.
PUMPS = [
    *(
        ("", unit)
        for unit in (
            "a",
            "A",
            "1",
            " ",
            "\n",
            " \n",
            ".",
            "*",
            "“",
            "发",
            "所有",
            " are",
            "a_",
            "a-",
            "a/",
            "{ ",
            "[",
        )
    ),
    *(
        ("", unit)
        for unit in (
            "<!--\n",
            "<summary>",
            "<cwd>",
            "<command-args>",
            "<private ",
            "<think>",
            "password=",
            "sk-",
            "eyJ",
            "://a:",
            "curl -u ",
        )
    ),
    *(("<", " "), ("<", "a_"), ("Never ", "a"), ("- ", " "), ("yes", " "), ("hm", " hm")),
]


def patterns(store):
    for n, (start, unit) in enumerate(PUMPS):
        text, scope = start + unit * (60_000 // len(unit)) + "\x01 cart", store.scoped(str(n))
        print(repr((start, unit)), flush=True)
        signal.setitimer(signal.ITIMER_PROF, SECONDS / 4)  # for each
        records = [
            claude(1, "user", f"Never drop the cart. {text}"),
            claude(2, "assistant", tool_use("t", "Bash", command=text)),
            claude(3, "user", tool_result("t", text, failed=True)),
            claude(4, "user", f"<command-name>{text}"),
        ]
        said = {
            "type": "message",
            "role": "user",
            "content": [{"text": text}, {"text": f"<environment_context>{text}</environment_context>"}],
        }
        Path("claude").write_text(jsonl(records))
        Path("codex").write_text(jsonl([{"type": "response_item", "payload": said}]))
        Path("plain").write_text(f"User: Hello\n{text}")
        Path("facts.md").write_text(f"- The cart is kept\n{text}")
        scope.ingest(Path("claude"))
        scope.extract("none")
        scope.handoff()
        scope.scoped("unread").ingest(Path("codex"))
        scope.scoped("unread").ingest(Path("plain"), str(n))
        cli("import", "facts.md", "--db", ":memory:")
        scope.search(text)
        scope.context("cart")
        scope.context(text)
        scope.compact([user(text), assistant("Done")], lambda _, text=text: text, budget=500)
        talk = scope.scoped(f"talk {n}")
        talk.ingest([assistant(text[-15_000:]), user(f"{text[:15_000]} The cart is kept")])
        reply = [
            observe("The cart is kept", text),
            observe(text[-290:]),
            action("observe", content="The cart is kept"),
            text,
        ]
        talk.extract(Model("\n".join(reply)), context_tokens=100_000)


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    resource.setrlimit(resource.RLIMIT_DATA, (MEGABYTES << 20, MEGABYTES << 20))
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    with FactStore(":memory:") as opened:
        globals()[sys.argv[1]](opened)
