"""The judge settles what is held, checks all proposals if it is named, and compares new facts with old ones."""

import math

import pytest

import wire
from factstore import FactStore, FactStoreError
from factstore.verify.questions import REPLACES
from helpers import ASKED, Model, action, assistant, contents, judge, observe, say, user

SAID = "Invoices are kept for ten years."


def named(answer, **by_question):
    return Model(opinion=judge(answer, **by_question))


@pytest.mark.parametrize(
    ("answer", "added", "held", "rejected"), [("Yes", 1, 0, 1), ("No", 0, 0, 2), ("Hm.", 0, 1, 1)]
)
def test_the_model_settles_its_own_doubts(store, answer, added, held, rejected):
    report = say(store, ASKED[0], ASKED[1] + "\n" + observe("Nobody said this"), opinion=judge(answer))
    assert report.added == added
    assert report.held == held
    assert report.rejected == rejected
    assert report.errors == []
    assert report.pending == 0


@pytest.mark.parametrize("always", ["Yes", "No", "A", ""])
def test_a_judge_that_fails_the_control_items_is_not_believed(store, always):
    report = say(store, *ASKED, opinion=always)
    assert report.held == 1
    assert report.errors == []
    assert "failed its control items" in " ".join(report.notes)


def test_it_is_asked_the_doubts_own_question(store):
    assert say(store, *ASKED, opinion=judge("No", STATED="Yes")).added == 1


def test_the_model_is_not_asked_about_what_passed(store):
    assert say(store, f"U: {SAID}", observe(SAID), opinion=AssertionError("asked")).model_calls == 2


@pytest.mark.parametrize(("answer", "facts"), [("Yes", [SAID]), ("No", []), ("Hm.", [SAID])])
def test_a_named_judge_sees_what_passed_too(store, answer, facts):
    store.ingest([user(SAID)])
    store.extract(Model(observe(SAID)), judge=named(answer))
    assert contents(store.facts()) == facts


def test_what_waits_for_a_judge_is_picked_up_by_a_later_run(store):
    store.ingest([user(SAID)])
    report = store.extract(Model(observe(SAID)), judge=Model(opinion=ConnectionError("down")))
    assert report.held == 1
    assert report.pending == 0
    assert "judge" in report.errors[0]
    store.extract("none", judge=named("Yes"))
    assert contents(store.facts()) == [SAID]


def test_with_no_judge_nobody_is_asked_and_each_judge_is_asked_once(store):
    store.ingest([user("Are backups encrypted?")])
    assert store.extract(Model(ASKED[1]), judge="none", episode_model="none").model_calls == 1
    assert store.extract("none", judge=named("Hm.")).model_calls > 0
    assert store.extract("none", judge=named("Hm.")).model_calls == 0

    def another(messages):
        return judge("Yes")(messages[-1]["content"])

    assert store.extract("none", judge=another).added == 1


def test_a_limit_that_is_reached_while_judging_loses_no_reply(store):
    store.ingest([user(SAID)])
    report = store.extract(Model(observe(SAID)), judge=named("Yes"), max_calls=1, episode_model="none")
    assert report.held == 1
    assert store.extract("none", judge=named("Yes")).added == 1


def test_a_replacement_that_the_judge_refutes_keeps_both_facts(store):
    old, said = (
        store.remember("Die Tests laufen mit Jest.", "Decisions"),
        "Neue Tests laufen auch mit Vitest, sagt das Team.",
    )
    reply = action("supersede", id=old.id, content="Tests also run with Vitest.", quote=said)
    say(store, f"U: {said}", reply, opinion=judge("Yes", REPLACES="No", REPEATS="No"))
    assert contents(store.facts()) == [old.content, "Tests also run with Vitest."]
    assert {fact.section for fact in store.facts()} == {"Decisions"}


@pytest.mark.parametrize(("answer", "left"), [("Yes", ["300"]), ("No", ["30", "300"])])
@pytest.mark.parametrize("by_model", [True, False])
def test_a_conflict_is_settled_by_the_judge_or_a_person(store, answer, left, by_model):
    store.remember("The timeout is 30")
    say(
        store,
        "U: The timeout is 300",
        observe("The timeout is 300"),
        opinion=judge(answer) if by_model else "",
    )
    if not by_model:
        assert all(fact.conflicts for fact in store.recall("timeout"))
        (item,) = store.review.list()
        (store.review.accept if answer == "Yes" else store.review.reject)(item.id)
    assert [(fact.content.split()[-1], fact.conflicts) for fact in store.facts()] == [(n, ()) for n in left]


def test_the_judge_merges_a_looser_repeat(store):
    fact = store.remember("Release notes are written by hand before tagging")
    said = "Release notes are written manually before tagging"
    assert say(store, f"U: {said}", observe(said), opinion=judge("Yes")).reinforced == 1
    assert [(f.id, f.reinforcements) for f in store.facts(status="all")] == [(fact.id, 2)]


@pytest.mark.only_on("sqlite")
def test_a_changed_rule_finds_the_old_one_by_meaning(db):
    def topics(texts):
        return [[1.0, 0.0] if "Friday" in text or "Monday" in text else [0.0, 1.0] for text in texts]

    with FactStore(db, embedder=topics) as store:
        store.remember("Releases go out each Friday.")
        store.remember("Logs are kept for a month.")
        said = "Shipping day is Monday."
        say(store, f"U: {said}", observe(said), opinion=judge("No", REPLACES="Yes"))
        assert contents(store.facts()) == ["Logs are kept for a month.", said]


def test_facts_that_a_stopped_run_left_uncompared_are_compared_later(store):
    store.remember("The timeout is 30")
    store.ingest([user("The timeout is 300")])
    store.extract(Model(observe("The timeout is 300")), max_calls=1, episode_model="none")
    store.extract(named("Yes"))
    assert contents(store.facts()) == ["The timeout is 300"]


def test_a_change_elsewhere_in_the_passage_retires_nothing(store):
    old, said = (
        store.remember("Prod is reached through the bastion."),
        "The status page uses its own certificate.",
    )
    by_the_passage = {True: judge("Yes"), False: judge("No")}
    reply = action("supersede", id=old.id, content=said, quote=said)
    say(
        store,
        f"U: The bastion moved. {said}",
        reply,
        opinion=lambda p: by_the_passage["<conversation>" in p](p),
    )
    assert contents(store.facts()) == [old.content, said]


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(("same_thing", "left"), [("Yes", 1), ("Hm.", 2)])
def test_facts_of_one_shape_must_be_about_the_same_thing_before_one_retires(store, same_thing, left):
    store.remember("Staging database backups are kept for 7 days.")
    said = "Test database backups are kept for 30 days."
    say(store, f"U: {said}", observe(said), opinion=judge("No", SAME_THING=same_thing, REPLACES="Yes"))
    assert len(store.facts()) == left


@pytest.mark.only_on("sqlite")
def test_facts_that_the_model_gave_side_by_side_do_not_retire_each_other(store):
    first, second = "Cart rows have a border.", "Cart rows have a border and an icon on the left."
    reply = f"{observe(first)}\n{observe(second)}"
    say(store, f"U: {first} | U: {second}", reply, opinion=judge("No", REPLACES="Yes"))
    assert contents(store.facts()) == [first, second]


def ask_about(store, *things):
    """Store a session for each thing, and return a model whose every proposal is held."""
    for thing in things:
        store.ingest([user(f"Are {thing} encrypted?")], session=thing)

    def reply(prompt):
        thing = next(thing for thing in things if f"Are {thing} encrypted?" in prompt)
        return observe(f"{thing.title()} are encrypted", f"Are {thing} encrypted")

    return Model(reply, opinion=judge("Yes"))


@pytest.mark.only_on("sqlite")
def test_what_is_held_does_not_wait_for_the_end_of_a_backlog(store):
    model = ask_about(store, "backups", *(f"disks{n}" for n in range(20)))
    for _ in range(2):
        report = store.extract(model, max_calls=8, episode_model="none")
    assert report.added > 0


@pytest.mark.only_on("sqlite")
def test_a_judge_that_cannot_finish_within_a_limit_holds_up_no_window(store):
    model = ask_about(store, "backups", "disks", "logs")
    for _ in range(5):
        report = store.extract(model, max_calls=1, episode_model="none")
    assert report.pending == 0


def judge_at(serve, opinion, fails_on="no such words"):
    def answer(_, body):
        if fails_on in body["messages"][-1]["content"]:
            return 500, {"error": "no"}, {"retry-after": "0"}
        return wire.openai(Model(opinion=opinion)(body["messages"]))

    return {"judge": "openai:m", "env": {"OPENAI_BASE_URL": serve(answer).url}}


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(("reworded", "left"), [(0.99, 1), (0.01, 2)])
def test_a_judge_in_doubt_retires_a_fact_only_if_a_second_wording_agrees(store, serve, reworded, left):
    def answer(_, body):
        prompt = body["messages"][-1]["content"]
        first = prompt.replace(REPLACES.reworded, REPLACES.text)
        word = judge("No", REPLACES="Likely", SAME_THING="Yes")(first)
        yes = {"Yes": 0.999, "No": 0.001, "Likely": 0.99 if prompt == first else reworded}[word]
        odds = [{"token": "Yes", "logprob": math.log(yes)}, {"token": "No", "logprob": math.log(1 - yes)}]
        reply = wire.openai("Yes")
        reply[1]["choices"][0]["logprobs"] = {"content": [{**odds[0], "top_logprobs": odds}]}
        return reply

    store.remember("Start branch names with 'w-'.")
    said = "From now on, start branch names with 'x-'."
    store.ingest([user(said)])
    store.extract(Model(observe(said)), judge="openai:m", env={"OPENAI_BASE_URL": serve(answer).url})
    assert len(store.facts()) == left
    assert said in contents(store.facts())


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(("alike", "conflicts"), [("Yes", 1), ("No", 0)])
def test_a_changed_value_that_the_judge_cannot_settle_goes_to_review(store, alike, conflicts):
    store.remember("Always start the names of branches with 'w-'.")
    said = "From now on, please start branch names with 'x-' as a prefix."
    say(store, f"U: {said}", observe(said), opinion=judge("Hm.", REPEATS=alike))
    assert [len(fact.conflicts) for fact in store.facts()] == [conflicts, conflicts]
    assert len(store.review.list()) == conflicts


@pytest.mark.only_on("sqlite")
def test_the_judge_cannot_merge_rules_that_spell_out_different_names(store):
    store.remember("Put '@retry' on each network call")
    said = "Put '@timed' on each network call"
    say(store, f"U: {said}", observe(said), opinion=judge("No", REPEATS="Yes"))
    assert len(store.facts()) == 2


@pytest.mark.only_on("sqlite")
def test_a_question_on_which_the_judge_fails_holds_up_no_other(store, serve):
    store.extract(ask_about(store, "ledgers", "disks"), judge="none")
    store.extract("none", **judge_at(serve, judge("Yes"), fails_on="Ledgers are"))
    assert contents(store.facts()) == ["Disks are encrypted"]
    assert len(store.review.list()) == 1


@pytest.mark.only_on("sqlite")
def test_a_judge_is_not_believed_for_what_another_of_its_name_answered(store, serve):
    model = ask_about(store, "disks")
    assert store.extract(model, **judge_at(serve, judge("Yes"))).added == 1
    model = ask_about(store, "ledgers")
    assert store.extract(model, **judge_at(serve, "Yes")).added == 0


@pytest.mark.only_on("sqlite")
def test_a_chain_of_judges_is_refused(store):
    with pytest.raises(FactStoreError, match="no fallback"):
        store.extract("none", judge=["a", "b"])


@pytest.mark.only_on("sqlite")
def test_a_dry_run_names_the_judge(store):
    store.ingest([user(SAID)])
    assert "openai:m" in store.extract(Model(), judge="openai:m", dry_run=True).notes[-1]


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("rule_is_read_first", [True, False])
def test_what_the_assistant_found_does_not_retire_a_constraint(store, rule_is_read_first):
    rule, found = "Never log more than 30 lines per request.", "The service logs 300 lines per request."
    lessons = [(user(rule, 1), "Constraints"), (assistant(found, 2), "Architecture")]
    for message, section in lessons if rule_is_read_first else lessons[::-1]:
        store.ingest([message], session=section)
        reply = observe(message["content"], section=section)
        store.extract(Model(reply, opinion=judge("No", SAME_THING="Yes", REPLACES="Yes")))
    assert [len(fact.conflicts) for fact in store.facts()] == [1, 1]


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(("answer", "status"), [("", "active"), (" | U: yes, good", "superseded")])
def test_the_assistant_replaces_a_rule_only_with_the_users_yes(store, answer, status):
    store.ingest([user("The service must log 30 lines per request.", 1)], session="earlier")
    store.extract(Model(observe("The service must log 30 lines per request.", section="Constraints")))
    (rule,) = store.facts()
    found = "The service logs 300 lines per request."
    say(
        store,
        f"U: look at the log | A: {found}{answer}",
        action("supersede", id="F1", content=found, quote=found),
    )
    assert store.get(rule.id).status == status


@pytest.mark.only_on("sqlite")
def test_a_judge_that_has_no_idea_rejects_nothing(store):
    assert say(store, *ASKED, opinion=judge("No idea.")).held == 1
