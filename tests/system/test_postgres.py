"""What only a server can do, or do wrong. All other tests that take a store run on PostgreSQL too."""

import random
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import pytest

from conftest import OUTSIDE
from factstore import FactStore, FactStoreError
from factstore.store import runtime_of
from helpers import (
    PASSWORD,
    Model,
    assistant,
    beside,
    cli,
    cli_json,
    note_services,
    python,
    run_sql,
    services,
    topics,
    user,
    wait_for,
)

pytestmark = pytest.mark.only_on("postgres")


def everything(db, scope="default"):
    with FactStore(db, scope=scope, embedder=topics, read_only=True) as store:
        facts = store.facts(status="all")
        return {
            "why": [store.why(fact.id) for fact in facts],
            "the rest": (
                store.edges(),
                store.episodes(),
                store.sessions(),
                store.runs.list(),
                store.status().pending,
            ),
            "found": (
                {fact.id for fact in store.recall("port or cat")},
                [hit.text for hit in store.search("8003")],
            ),
            "export": store.exchange.export(),
        }


@pytest.mark.only_on("postgres", "postgres_without_pgvector")
def test_copy_moves_everything_there_and_back(db, tmp_path):
    with FactStore(tmp_path / "first.db", embedder=topics) as store:
        for scope in map(store.scoped, ["default", "ünï"]):
            scope.ingest(services(4), session="s1")
            scope.extract(Model(note_services))
            scope.ingest([user("Still pending 发票")], session="s2")
            a, b, c, _ = scope.facts()
            scope.connect(a.id, scope.supersede(b.id, "A kitten purrs").id, "wakes")
            scope.forget(c.id)
    there, back = cli_json("copy", tmp_path / "first.db", db), cli_json("copy", db, tmp_path / "back.db")
    assert there | {"target": ""} == back | {"target": ""}
    assert there["messages"] == 10
    for scope in ("default", "ünï"):
        assert (
            everything(tmp_path / "first.db", scope)
            == everything(db, scope)
            == everything(tmp_path / "back.db", scope)
        )
    for place in (db, tmp_path / "back.db"):
        with FactStore(place) as store:
            store.ingest(services(1, start=9), session="s3")
            assert store.extract(Model(note_services)).added == 1
            assert store.status(verify=True).faults == []
    assert "never overwrites" in cli("copy", tmp_path / "first.db", db).stderr


def test_a_copy_that_fails_leaves_its_target_empty(db, tmp_path):
    with FactStore(tmp_path / "first.db") as store:
        store.remember("A fact")
        FactStore(db).close()
        run_sql(db, "ALTER TABLE runs ADD CHECK (kind != 'remember')")
        with pytest.raises(FactStoreError, match=r"postgresql://.* failed"):
            store.exchange.copy(db)
    assert run_sql(db, "SELECT count(*) FROM facts") == [(0,)]


def test_vectors_rank_alike_in_pgvector_in_the_process_and_in_sqlite(
    postgres, postgres_without_pgvector, tmp_path
):
    def embed(texts):
        return [[random.Random(f"{text}{n}").random() for n in range(8)] for text in texts]

    places, found = [tmp_path / "memory.db", beside(postgres), beside(postgres_without_pgvector)], []
    for place in places:
        with FactStore(place, embedder=embed) as store:
            for n in range(30):
                store.remember(f"Service s{n} is {'deploying ' * (n % 4)}on port {n % 7}")
            found.append({fact.content: fact.score for fact in store.recall("deploys port 3", 30)})
    assert found[1] == pytest.approx(found[0], abs=2e-4)
    assert found[2] == pytest.approx(found[0], abs=2e-4)
    types = [run_sql(place, "SELECT DISTINCT pg_typeof(vector)::text FROM vectors") for place in places[1:]]
    assert types == [[("vector",)], [("real[]",)]]
    run_sql(OUTSIDE["FACTSTORE_TEST_POSTGRES"], "DROP EXTENSION IF EXISTS vector CASCADE")
    FactStore(mine := beside(OUTSIDE["FACTSTORE_TEST_POSTGRES"])).close()  # a superuser's store installs it
    assert run_sql(mine, "SELECT pg_typeof((SELECT vector FROM vectors))::text") == [("vector",)]


def test_it_keeps_to_its_schema(new_database):
    url = new_database(pgvector=False)
    run_sql(url, "CREATE TABLE public.facts (mine text)")
    assert "no store" in cli("facts", "--db", url).stderr
    assert run_sql(url, "SELECT to_regnamespace('factstore')") == [(None,)]
    assert cli("remember", "A fact", "--db", url.replace("postgresql:", "postgres:")).exit_code == 0
    assert run_sql(
        url, "SELECT count(*) FROM factstore.facts UNION ALL SELECT count(*) FROM public.facts"
    ) == [(1,), (0,)]
    assert "another program's" in cli("facts", "--db", f"{url}?schema=public").stderr
    assert "small letters" in cli("facts", "--db", f'{url}?schema=a";b').stderr
    assert "psql" in cli("sql", "SELECT 1", "--db", url).stderr
    latin = new_database(pgvector=False, options="ENCODING 'LATIN1' TEMPLATE template0")
    assert "UTF8" in cli("facts", "--db", latin).stderr


def test_a_dry_run_leaves_the_server_as_it_is(store):
    store.ingest(services(2), session="s")
    assert len(store.extract(Model(), dry_run=True).planned) == 2
    assert store.status().pending == 1
    assert store.runs.list() == []


@pytest.mark.parametrize("password", ["wr0ng", "wr0ng@b#g:h", quote("wr0ng@/%", safe=""), "%zz wr0ng"])
def test_a_wrong_password_is_in_no_message(db, password):
    for url in (
        db.replace(PASSWORD, password),
        db.replace(f":{PASSWORD}", "") + f"&password={quote(password)}",
    ):
        done = cli("remember", "A fact", "--db", url)
        assert done.exit_code == 1
        assert done.stderr.count("\n") == 1
        assert done.stderr.startswith(f"Error: Cannot connect to {db.replace(f':{PASSWORD}', '')}: ")
        assert "authentication failed" in done.stderr
        assert "wr0ng" not in done.stderr


def test_the_right_password_is_in_no_output(store, db, monkeypatch, tmp_path):
    store.remember("A fact")
    monkeypatch.setenv("FACTSTORE_DB", db)
    commands = [
        ["status"],
        ["status", "--json"],
        ["install", "cron"],
        ["sql", "x"],
        ["copy", db, db],
        ["copy", db, beside(db)],
        ["report", "r.html"],
    ]
    shown = [cli(*command).output for command in commands] + [
        cli("hook", "stop", input="[]").output,
        cli("status").output,
    ]
    shown += [
        repr(store),
        repr(store.review),
        repr(store.exchange),
        store._repr_html_(),
        Path("r.html").read_text(),
    ]
    assert "not a JSON object" in shown[-6]
    assert PASSWORD not in "".join(shown)


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:wr0ng@127.0.0.1/x",
        "sqlite:///x.db",
        "host=127.0.0.1 password=wr0ng",
        "jdbc:postgresql://me:wr0ng@127.0.0.1/x",
        "postgresql://me:a@wr0ng/b@127.0.0.1:1/x",
        Path("postgresql://me:wr0ng@127.0.0.1/x"),
    ],
)
def test_another_url_is_not_taken_for_a_path(url):
    with pytest.raises(FactStoreError, match=r"is no store|stray @") as refusal:
        FactStore(url)
    assert "wr0ng" not in str(refusal.value)
    assert list(Path().iterdir()) == []


def test_an_at_sign_in_an_option_does_not_change_the_host(db):
    with FactStore(f" {db}&application_name=worker@elsewhere\n") as store:
        assert store.remember("A fact").status == "active"


def test_words_are_stemmed_as_in_sqlite(store):
    store.remember("Builds are reproducibly signed, for trekking aतing")
    assert [len(store.recall(word)) for word in ("reproducible", "trek", "aतing")] == [1, 1, 1]


def test_a_role_that_may_only_read(store, db, new_database):
    store.remember("Invoices are kept")
    role, schema = new_database(pgvector=False).rpartition("/")[2], db.rpartition("=")[2]
    url = f"postgresql://{role}:{PASSWORD}@{db.rpartition('@')[2]}"
    assert "may not read" in cli("facts", "--db", url).stderr
    run_sql(
        db,
        f"GRANT USAGE ON SCHEMA {schema} TO {role}; GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {role}",
    )
    with FactStore(url, embedder=topics) as reader:
        assert len(reader.recall("invoices")) == 1
        with pytest.raises(FactStoreError, match="may not do that"):
            reader.remember("More")


def test_a_writer_waits_only_for_its_own_scope(store, db):
    with runtime_of(store).db.write(), FactStore(db, lock_timeout=0.2) as other:
        assert other.scoped("other").remember("A fact").status == "active"
        assert other.facts() == []
        with pytest.raises(FactStoreError, match="locked"):
            other.remember("A fact")


ELSEWHERE = """
import os, datetime
from factstore import FactStore, clock
from factstore.jobs import claims
from helpers import Model, note_services
claims._machine, claims._GRACE = lambda: "another machine", float(sys.argv[3])
clock._latest = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=400)  # its clock runs ahead
model = Model(note_services if sys.argv[2] == "works" else lambda _: os._exit(9))
sys.exit(FactStore(sys.argv[1], call_timeout=1).extract(model).model_calls)
"""


def test_claims_go_by_the_servers_clock(store, db):
    def meanwhile(prompt):
        assert python(ELSEWHERE, db, "works", 0).wait() == 0
        return note_services(prompt)

    store.ingest(services(1), session="s1")
    assert store.extract(Model(meanwhile)).added == 1

    store.ingest(services(1, start=1), session="s2")
    assert python(ELSEWHERE, db, "dies", 2).wait() == 9
    assert store.extract(Model(note_services)).model_calls == 0
    assert store.extracting
    wait_for(lambda: store.extract(Model(note_services)).added == 1)


@pytest.mark.parametrize(
    "fault",
    [
        "RAISE deadlock_detected",
        "RAISE serialization_failure",
        "PERFORM pg_terminate_backend(pg_backend_pid())",
    ],
)
def test_a_commit_that_the_server_breaks_off_is_tried_again_and_then_reported(store, db, fault):
    def fail(times):
        run_sql(db, f"SELECT setval('left_to_fail', {times + 1})")

    run_sql(
        db,
        f"""CREATE SEQUENCE left_to_fail INCREMENT -1 MINVALUE -99 MAXVALUE 99;
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN IF nextval('left_to_fail') > 0 THEN {fault}; END IF; RETURN NEW; END $$;
        CREATE TRIGGER fail BEFORE INSERT ON windows FOR EACH ROW EXECUTE FUNCTION fail()""",
    )
    store.ingest(services(2), session="s")
    fail(3)
    with pytest.raises(FactStoreError, match="Try again"):
        store.extract(Model(note_services))
    assert store.facts() == []
    assert store.status().pending == 1
    fail(2)
    report = store.extract(model := Model(note_services))
    assert report.added == 2
    assert report.pending == 0
    assert len(model.prompts) == 1
    assert len(store.facts()) == 2


@contextmanager
def cutting(db, marker):
    """A proxy that hangs up once: after the server has taken the COMMIT that follows `marker`."""
    host, port = db.rpartition("@")[2].partition("/")[0].split(":")
    state = {"seen": False, "cut": False}

    def pump(source, sink):
        with source, sink, suppress(OSError):
            while data := source.recv(65536):
                state["seen"] |= marker in data
                if state["seen"] and not state["cut"] and data.startswith(b"C\0\0\0\x0bCOMMIT"):
                    state["cut"] = True
                    return sink.shutdown(socket.SHUT_RDWR)
                sink.sendall(data)
        return None

    def serve():
        with suppress(OSError):
            while client := listener.accept()[0]:
                server = socket.create_connection((host, port))
                for ends in ((client, server), (server.dup(), client.dup())):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield db.replace(f":{port}/", f":{listener.getsockname()[1]}/")
    assert state["cut"]


def test_a_commit_whose_answer_is_lost_is_not_applied_twice(store, db):
    store.ingest(services(2), session="s")
    with cutting(db, b"INSERT INTO windows") as url, FactStore(url) as far:
        assert far.extract(model := Model(note_services)).pending == 0
    assert len(model.prompts) == 1
    assert [len(store.why(fact.id).events) for fact in store.facts()] == [1, 1]


def test_forget_says_what_a_server_keeps_and_the_documented_vacuum_removes_it(new_database):
    url = new_database(pgvector=True)
    as_superuser = f"{OUTSIDE['FACTSTORE_TEST_POSTGRES'].rpartition('/')[0]}/{url.rpartition('/')[2]}"

    def files_that_hold_it():
        run_sql(as_superuser, "CHECKPOINT")
        folder = "'base/' || (SELECT oid FROM pg_database WHERE datname = current_database())"
        holds = f"position('zyxheron' IN pg_read_binary_file({folder} || '/' || name, 0, 9999999, true)) > 0"
        return run_sql(as_superuser, f"SELECT name FROM pg_ls_dir({folder}) AS name WHERE {holds}")

    done = cli("forget", cli_json("remember", "Staging is named zyxheron", "--db", url)["id"], "--db", url)
    assert done.exit_code == 0
    assert "WAL, replicas and backups" in done.stdout
    assert files_that_hold_it()
    run_sql(url, "VACUUM (FULL, ANALYZE)")
    assert files_that_hold_it() == []


WORKER = """
import time
from factstore import FactStore, FactStoreError
from helpers import Model, note_services
def slowly(prompt):
    with open(sys.argv[2], "a") as calls:
        print(file=calls)
    return time.sleep(0.2) or note_services(prompt)
while True:
    try:
        with FactStore(sys.argv[1]) as store:
            if not store.extract(Model(slowly)).pending and len(store.episodes()) == 90:
                break
    except FactStoreError as error:
        print(error)
    time.sleep(0.3)
"""


@pytest.fixture
def own_server(new_database):
    """One that no other test uses, so that it can be restarted."""
    tell = "echo $FACTSTORE_TEST_POSTGRES $FACTSTORE_TEST_PG_CTL; read -r done || true"
    script = Path(__file__).parents[2] / "scripts/with-postgres"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = {name: OUTSIDE[name] for name in ("PATH", "POSTGRES_BIN")}
    with subprocess.Popen([script, "sh", "-c", tell], env=env, **pipes) as server:
        yield server.stdout.readline().split()


@pytest.mark.slow
def test_a_run_that_an_outage_cut_off_holds_nothing_up(own_server):
    url, pg_ctl = own_server
    with FactStore(url, lock_timeout=0.3) as store:
        store.ingest(services(1), "s")
        with pytest.raises(FactStoreError, match="Lost the connection"):
            store.extract(Model(lambda prompt: subprocess.call([pg_ctl, "stop"]) or note_services(prompt)))
        subprocess.run([pg_ctl, "start"], check=True)
        assert not store.extracting
        assert store.extract(Model(note_services)).added == 1


@pytest.mark.slow
def test_eight_workers_with_kills_and_a_restart_end_like_one_calm_run(own_server, tmp_path):
    (url, pg_ctl), calls, chance = own_server, tmp_path / "calls", random.Random(0)

    def outcome(store):
        return sorted(
            (f.content, f.status, f.reinforcements, len(store.why(f.id).events))
            for f in store.facts(status="all")
        )

    with FactStore(url) as store, FactStore(tmp_path / "calm.db") as calm:
        for n in range(90):
            for each in (store, calm):
                each.ingest(
                    [
                        user(f"Service s{n % 60} listens on port {8000 + n % 60}."),
                        assistant(f"Noted, {n}."),
                    ],
                    f"s{n}",
                )
        calm.extract(Model(note_services))
        calls.touch()
        workers = [python(WORKER, url, calls) for _ in range(8)]
        try:
            for kill in range(1, 7):
                wait_for(lambda due=kill * 10: calls.stat().st_size >= due)
                time.sleep(chance.random() / 5)
                workers[victim := chance.randrange(8)].kill()
                workers[victim].wait()
                workers[victim] = python(WORKER, url, calls)
                if kill == 3:
                    subprocess.run([pg_ctl, "restart", "--mode", "immediate"], check=True)
            assert [worker.wait(120) for worker in workers] == [0] * 8
        finally:
            for worker in workers:
                worker.kill()
        assert outcome(store) == outcome(calm)
        assert len(store.facts()) == 60
        assert store.status(verify=True).faults == []
    assert 90 <= calls.stat().st_size <= 90 + 6  # only a killed worker's window is paid for again
