"""Compares `context` and each hook, as whole processes, between the sides of a benchmark."""

import json

from measure import children_time, compare, interleaved, python

QUERY = "How does the memory extension fall back to keyword search?"


class Comparison:
    """`sides` has the arguments of `measure.python` for each side. The first is the base."""

    def __init__(self, sides, rounds):
        self._sides, self._rounds = sides, rounds

    def show(self, title, *arguments, payload=lambda n: {}, speaks=None, rounds=None, before=lambda: None):
        def on(side):
            def run(n):
                before()
                event = json.dumps({"session_id": f"{title} {side} {n}", **payload(n)})
                said = python("-m", "factstore", *arguments, input=event, **self._sides[side])
                assert speaks in (None, bool(said)), (title, said)

            return run

        times = interleaved({side: on(side) for side in self._sides}, rounds or self._rounds, children_time)
        compare(title, times, next(iter(self._sides)))

    def show_all(self, prompts):
        show = self.show
        show("context", "context", QUERY, speaks=True)
        for name in ("session-start", "subagent-start"):
            show(name, "hook", name, speaks=True)
        show("stop", "hook", "stop", speaks=False)
        show(
            "tool, speaking", "hook", "tool", payload=tool(file_path="packages/p7/src/index.ts"), speaks=True
        )
        show("prompt, speaking", "hook", "prompt", payload=lambda _: {"prompt": QUERY}, speaks=True)
        show("tool, silent", "hook", "tool", payload=tool(command="yarn build ."), speaks=False, rounds=31)
        show("prompt, real", "hook", "prompt", payload=lambda n: {"prompt": prompts[n]}, rounds=len(prompts))


def tool(**arguments):
    return lambda _: {"tool_input": arguments}
