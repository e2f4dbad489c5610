import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import secret_forms as forms
from factstore import FactStore
from factstore.text.redaction import Redactor
from helpers import Model, claude, contents, observe, store_bytes, tool_result, tool_use, write_jsonl

SECRET = forms.RANDOM
redact = Redactor()


@pytest.mark.parametrize("token", forms.TOKENS, ids=lambda token: token[:8])
def test_a_vendors_token_goes_whatever_is_next_to_it(token):
    for form in forms.AROUND_A_TOKEN:
        assert redact(form.replace("§", token)) == form.replace("§", "[REDACTED]")


@pytest.mark.parametrize("form", forms.WITH_A_PASSWORD)
def test_a_password_goes_and_nothing_else(form):
    for password in forms.PASSWORDS:
        assert redact.mask(form.replace("§", password)) == form.replace("§", "[REDACTED]")


@pytest.mark.parametrize("form", forms.WITH_A_KEY)
def test_a_key_goes(form):
    assert SECRET[-10:] not in redact(form.replace("§", SECRET))


@pytest.mark.parametrize("form", forms.EXACTLY)
def test_a_span_is_the_secret_alone(form):
    text = form.replace("«", "").replace("»", "")
    assert redact.spans(text) == [(form.index("«"), form.index("»") - 1)]


@pytest.mark.parametrize("text", forms.HARMLESS)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_a_long_secret_goes_whole():
    assert redact(f"token={SECRET * 500} and ghp_{SECRET * 500} ok") == "token=[REDACTED] and [REDACTED] ok"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>diary</private> b", "a  b"),
        ("a <PRIVATE>x <private>y</private> z</Private> b", "a  b"),
        ("user <private> opened <private>", "user <private> opened <private>"),
        ("user <private> left. <private>diary</private> Why?", "user <private> left.  Why?"),
        ("a </private> b", "a </private> b"),
    ],
)
def test_only_a_closed_private_pair_is_dropped(text, kept):
    assert redact(text) == kept


def test_masking_changes_nothing_but_secrets():
    image = SECRET[::-1] * 5  # as random as the secret, but no repeat of it
    rest = f" <private>a</private>\r\n\ud800 İ data:image/png;base64,{image} "
    assert redact.mask(f"{rest}token={SECRET}\n") == f"{rest}token=[REDACTED]\n"


def test_an_image_is_not_stored():
    assert redact(f"data:image/png;base64,{SECRET * 5}") == "data:image/png;base64,[REDACTED]"


def test_a_users_pattern_does_not_match_in_the_mark():
    assert Redactor([r"[A-Z]{4,}"]).spans("[REDACTED] ACME") == [(11, 15)]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(forms.WITH_A_PASSWORD + forms.WITH_A_KEY + forms.HARMLESS), max_size=4),
    st.sampled_from([*forms.PASSWORDS, *forms.TOKENS]),
    st.sampled_from([" ", "\n", ", ", ""]),
)
def test_redacting_twice_changes_nothing_more(parts, secret, between):
    once = redact(between.join(parts).replace("§", secret))
    assert redact(once) == once


def test_a_secret_is_in_no_byte_of_the_store_and_in_no_request(db, tmp_path):
    key = f"ghp_{SECRET}"
    records = [
        claude(1, "user", f"Always push with {key} to ACME-1234"),
        claude(2, "assistant", tool_use("a", "Bash", command=f"login {key}", env={"password": SECRET})),
        claude(3, "user", tool_result("a", f"TOKEN={SECRET}")),
    ]
    model = Model(observe(f"Always push with {key}") + f'\n{{"type": "{key}"}}')
    with FactStore(db, redact=[r"ACME-\d+"]) as store:
        store.ingest(write_jsonl(tmp_path / "s.jsonl", records))
        store.extract("none")
        assert contents(store.facts()) == ["Always push with [REDACTED] to [REDACTED]"]
        store.extract(lambda _: f"Bad key {key}")
        store.extract(model)
        everything = store_bytes(db).lower() + repr(model.prompts + model.episode_prompts).lower().encode()
    assert SECRET[-10:].lower().encode() not in everything
    assert b"acme-1234" not in everything


def test_a_new_pattern_covers_what_is_pending(store, db):
    store.ingest([{"role": "user", "content": "See ticket ACME-1234"}])
    model = Model()
    store.extract(model, redact=[r"ACME-\d+"])
    assert "See ticket [REDACTED]" in model.prompts[0]


@pytest.mark.only_on("sqlite")
def test_a_secret_goes_where_it_is_repeated_without_its_name(store):
    fact = store.remember("The staging password is Hq4vN8rTz2Kd. I tried Hq4vN8rTz2Kd again")
    assert fact.content == "The staging password is [REDACTED]. I tried [REDACTED] again"
