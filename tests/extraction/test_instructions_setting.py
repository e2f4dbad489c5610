"""`instructions`, and the support bot that uses them with filters, expiry, standing facts and the worker."""

import json
from pathlib import Path

import pytest

import support_bot
from factstore import BadInputError, FactStore
from helpers import Model, assistant, cli, contents, conversation, observe, user

KEEP = "Also keep each order number, and $prices."


def test_they_reach_the_model_without_secrets_and_the_checks_still_apply():
    sent, model = [], Model(observe("Order 77 is late", "Order 77 is late"))
    with FactStore(":memory:", instructions=f"{KEEP} password=Tr0ub4dor&3") as store:
        store.ingest([user("Where is it?"), assistant("On its way."), user("Thanks")] * 2, "s")
        report = store.extract(lambda messages: sent.append(messages[0]["content"]) or model(messages))
        assert (report.added, report.rejected) == (0, 1)
        with pytest.raises(BadInputError, match="Shorten them"):
            store.extract(model, instructions=KEEP * 200)
    assert len(sent) == len(model.prompts) + len(model.episode_prompts) == 2
    assert all(KEEP in text and "Tr0ub4dor" not in text for text in sent)


def test_the_flag():
    dry_run, said = ["extract", "-", "--model=command:true", "--dry-run", "--json"], json.dumps(user("Hello"))
    assert "Only orders." in cli(*dry_run, "--instructions=Only orders.", input=said).stdout


def test_the_support_bot(tmp_path):
    learned = {
        "Always answer me in Polish": ("The user always wants answers in Polish", "Constraints"),
        "My order number is 4711": ("The user's order number is 4711", "Profile"),
    }
    model = Model(
        lambda prompt: "\n".join(
            observe(content, said, section)
            for said, (content, section) in learned.items()
            if said in conversation(prompt)
        )
    )

    def shown(customer, product, text):
        return (
            support_bot.answer(store, customer, product, product, text, lambda m: seen.append(m) or "OK")
            and (seen[-1][0]["content"])
        )

    seen = []
    with support_bot.open_memory(tmp_path / "support.db") as store:
        support_bot.announce(store, "Routers ship two days late", "router", "7d")
        support_bot.announce(store, "Routers are half price", "router", "2020-01-01")
        with store.worker(model):
            shown("ann", "router", "Always answer me in Polish. My order number is 4711.")
        assert len(contents(store.scoped("customer-ann").facts(where={"product": "router"}))) == 2
        words = ["Polish", "4711", "30 days", "14 days", "two days late", "half price"]
        for customer, product, wanted in [
            ("ann", "router", ["Polish", "4711", "30 days", "two days late"]),
            ("ann", "phone", ["Polish", "14 days"]),
            ("bob", "router", ["30 days", "two days late"]),
        ]:
            text = shown(customer, product, "Can my order be returned?")
            assert [word for word in words if word in text] == wanted
    assert len(Path(support_bot.__file__).read_text().splitlines()) < 60
