"""What is said in the trials, and a model that reads it faithfully."""

import re

from helpers import NOTHING, Model, action, assistant, conversation, judge, observe, shown_facts, user

_STATEMENT = re.compile(r"Service \w+ listens on port \d+\.")


def listens(service, port):
    return f"Service s{service} listens on port {port}."


SAID = [listens(0, 8000), listens(1, 8001), listens(1, 8002)]


def talk(store, sessions=(0, 1, 2)):
    """A session a day, each of which says one thing. The last changes the fact of the one before it."""
    for n in sessions:
        store.ingest([user(SAID[n], n + 1), assistant(f"Noted for ticket {n}.", n + 1)], f"s{n}")


def reader(prompt):
    """A statement replaces the one about the same service, and so does a question, which the checks will hold."""
    shown = shown_facts(prompt)
    if "to archive." in prompt:
        return action(
            "archive", id=max(re.findall(r"^(F\d+) .* \| (.+)$", prompt, re.M), key=lambda f: f[1])[0]
        )
    if lessons := prompt.partition("<learned-in-the-project>")[2]:
        return "\n".join(map(observe, _STATEMENT.findall(lessons))) or NOTHING
    if asked := re.search(r"Does service s(\d+) listen on port (\d+)\?", conversation(prompt)):
        said, quote = listens(*asked.groups()), asked[0]
    elif stated := _STATEMENT.search(conversation(prompt)):
        said = quote = stated[0]
    else:
        return NOTHING
    old = [id for text, id in sorted(shown.items()) if said[:11] in text and said not in text]
    if old and "By the way" not in conversation(
        prompt
    ):  # then it overlooks the old fact, for the judge to find
        return "\n".join(
            action("supersede", id=id, section="Decisions", content=said, quote=quote) for id in old
        )
    return observe(said, quote)


def opinion(prompt):
    """Every note is true, and replaces only one about the same service."""
    services = set(re.findall(r"^(?:Old|New): .*Service (\w+) ", prompt, re.M))
    return judge("No" if len(services) > 1 else "Yes", REPEATS="No")(prompt)


def faithful(opinion=opinion):
    return Model(reader, opinion=opinion)


class Meddled:
    """The faithful model, but what `meddle(prompt, reply)` returns takes the place of its reply."""

    __name__ = Model.__name__  # so that it is the same author, and the same judge

    def __init__(self, meddle):
        self._meddle, self._model = meddle, faithful()

    def __call__(self, messages):
        reply = self._model(messages)
        return reply if (other := self._meddle(messages[-1]["content"], reply)) is None else other
