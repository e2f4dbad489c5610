"""Editing JSON with comments."""

import json
import re

from hypothesis import given
from hypothesis import strategies as st

from factstore.text import jsonc

KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.sampled_from([None, 2, "//", "/*", ",]", '"', "é"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=6,
)
OBJECTS = st.dictionaries(KEYS, VALUES)
GAPS = ["", "", " ", "\n  ", "\r\n", ' // note1 ",}\n', "/* note2 // \n*/"]


def written(value, random):
    """Write the value with any gaps, comments and trailing commas."""
    if isinstance(value, dict):
        items = [f'{random.choice(GAPS)}"{key}":{written(each, random)}' for key, each in value.items()]
    elif isinstance(value, list):
        items = [written(each, random) for each in value]
    else:
        return random.choice(GAPS) + json.dumps(value) + random.choice(GAPS)
    inside = ",".join(items) + random.choice(["", ","] if items else [""]) + random.choice(GAPS)
    return random.choice(GAPS) + (f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]")


@given(OBJECTS, OBJECTS, st.randoms())
def test_an_edit_gives_the_new_value_and_keeps_every_comment(old, new, random):
    text = written(old, random)
    edited = jsonc.edited(text, new)
    assert jsonc.loads(text) == old
    assert jsonc.loads(edited) == new
    assert re.findall(r"note\d", edited) == re.findall(r"note\d", text)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2]))
def test_plain_json_stays_plain(old, new, indent):
    assert json.loads(jsonc.edited(json.dumps(old, indent=indent), new)) == new
