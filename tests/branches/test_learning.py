"""What belongs to a branch, whoever proposes it and in whatever order it is read."""

import random
import shutil
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings

from helpers import (
    NOTHING,
    RULE,
    Model,
    action,
    claude,
    conversation,
    judge,
    observe,
    shown_facts,
    write_jsonl,
)
from repository import CESIUM, LEAFLET, Worktree, new_repository

MAPS = "Use Cesium for maps."


def test_a_standing_rule_and_a_fact_by_hand_hold_everywhere_unless_given_a_branch(main, spike):
    spike.say(RULE)
    spike.store.remember("Tiles are cached.")
    fact = main.store.remember("Tiles are 3D.", branch="spike")
    assert (fact.status, fact.branch) == ("active", "spike")
    assert main.facts == [LEAFLET, RULE, "Tiles are cached."]
    spike.store.supersede(fact.id, "Tiles are glTF.")
    spike.say(CESIUM)
    assert main.facts == [LEAFLET, RULE, "Tiles are cached."]
    assert spike.facts == [CESIUM, RULE, "Tiles are cached.", "Tiles are glTF."]


def test_a_window_is_of_one_branch_and_is_shown_its_facts(main, spike):
    now = datetime.now(UTC).isoformat()
    talk = [
        claude(n, "user", f"Maps on {b}?", gitBranch=b, timestamp=now)
        for n, b in enumerate(["spike", "main"])
    ]
    main.store.extract(Model(NOTHING))
    main.store.extract(model := Model(NOTHING), paths=[write_jsonl(main.root.parent / "both.jsonl", talk)])
    shown = [list(shown_facts(prompt)) for prompt in model.prompts if "Maps on" in conversation(prompt)]
    assert shown[:2] == [[CESIUM], [LEAFLET]]


@pytest.mark.parametrize("section", ["Decisions", "Constraints"])
def test_the_judge_lets_a_spike_replace_a_decision_only_there(main, section):
    (spike := main.add("spike")).commit()
    said = "Cesium draws the maps, we use that."
    run = spike.say(said, Model(observe(MAPS, said, section), opinion=judge("Yes", REPEATS="No"))).run
    assert (main.facts, spike.facts) == ([LEAFLET], [MAPS])
    main.git("merge", "spike")
    assert main.facts == [MAPS]
    main.store.undo(run)
    assert main.facts == [LEAFLET]


def test_a_correction_of_a_decision_stays_on_the_branch_though_a_model_calls_it_a_new_rule(main):
    model, spike = Model(observe(CESIUM, section="Constraints")), main.add("spike")
    spike.store.extract(model, paths=[spike.transcript(CESIUM)], judge="none")
    assert main.facts == [LEAFLET]
    assert CESIUM in spike.facts


def test_a_models_wording_of_what_the_rules_took_stays_on_the_branch(main, spike):
    reply = observe("Use Cesium instead of Leaflet.", CESIUM, "Constraints")
    main.store.extract(Model(lambda prompt: reply if CESIUM in conversation(prompt) else NOTHING))
    assert (main.facts, spike.facts) == ([LEAFLET], ["Use Cesium instead of Leaflet."])


SAID_ON = {
    "main": LEAFLET,
    "globe": CESIUM,
    "tiles": "From now on use MapLibre instead of Cesium.",
    "spike": "From now on use Mapbox instead of Leaflet.",  # the last word, which is never merged
}


def following_the_maps(prompt):
    said = next(text for text in SAID_ON.values() if text in conversation(prompt))
    shown = [id for text, id in shown_facts(prompt).items() if text != said]
    return action("supersede", id=shown[0], content=said, quote=said) if shown else observe(said)


def test_transcripts_and_merges_end_alike_in_any_order(tmp_path, empty_file):
    with ExitStack() as stack:
        main = new_repository(tmp_path / "project", ":memory:", stack)
        start, trees = main.git("rev-parse", "HEAD").strip(), {b: main.add(b) for b in list(SAID_ON)[1:]}
        for tree in trees.values():
            tree.commit()
        times = (datetime.now(UTC) - timedelta(days=days) for days in range(9, 0, -1))
        files = {b: main.transcript(text, branch=b, at=next(times)) for b, text in SAID_ON.items()}
        steps = [*(("read", branch) for branch in files), ("merge", "globe"), ("merge", "tiles")]
        for seed in range(settings().max_examples // 6):
            main.git("reset", "--hard", start)
            here = Worktree(main.root, shutil.copy(empty_file, tmp_path / f"{seed}.db"), stack)
            model = Model(following_the_maps, opinion=judge("Yes", REPEATS="No")) if seed % 2 else "none"
            for step, branch in (order := random.Random(seed).sample(steps, len(steps))):
                if step == "merge":
                    main.git("merge", branch)
                else:
                    here.store.extract(model, paths=[files[branch]])
            assert here.facts == [SAID_ON["tiles"]], (model, order)
            assert Worktree(trees["spike"].root, here.db, stack).facts == [SAID_ON["spike"]], (model, order)
            assert here.store.status(probe=False, verify=True).faults == []
