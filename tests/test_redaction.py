import pytest

from factstore import FactStore
from helpers import Model, claude, contents, observe, store_bytes, tool_result, tool_use, write_jsonl

SECRET = "Zq7" + "x9Kd2" * 7  # put together here, so that no scanner takes this file for a leak


@pytest.mark.parametrize(
    "text",
    [
        *(
            prefix + "{}"
            for prefix in ("sk-", "sk-ant-api03-", "ghp_", "github_pat_", "xoxb-", "AIza", "hf_")
        ),
        '"line one\\nghp_{}"',
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "postgres://shop:p@{}@db.example.com/shop",
        "curl -H 'Authorization: Bearer {}'",
        "export AWS_SECRET_ACCESS_KEY={}",
        '{{"apiKey": "two words {}", "retries": 3}}',
        '{{\\"client_secret\\": \\"{}\\"}}',
        "db:\n  password: {}\n  port: 5432",
        "STRIPE_KEY={}",
        "SECRET_KEY_BASE={}",
        "Authorization: Token {}",
        "postgres://app:pa/{}@db/x",
        "Server=x;Pwd={};",
        "curl -u admin:{} localhost",
        "password: |\n  {}",
        "- name: DB_PASSWORD\n  value: {}",
        "mysql --password={} shop",
        "Before <private>my diary {}</private> after",
    ],
)
@pytest.mark.only_on("sqlite")
def test_secrets_go(store, text):
    content = store.remember("Use " + text.format(SECRET)).content
    assert SECRET[-10:] not in content
    assert store.remember(content).content == content


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=swordfish",
        "password: swordfish",
        "POSTGRES_PASSWORD: swordfishpassword",
        "password = swordfish",
        "pw: x, password = 'swordfish'",
    ],
)
def test_a_password_may_be_a_word(store, text):
    assert "swordfish" not in store.remember(text).content


@pytest.mark.parametrize(
    "text",
    [
        "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 of run 123e4567-e89b-12d3-a456-426614174000",
        "The task-runner-for-nightly-builds-2026 uses sk-learn",
        "password = get_password()",
        "def login(password: str, token: Token | None = None)",
        "connect(password=password, api_key=os.environ['KEY'], token=self.token)",
        "GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} and max_tokens: 4096",
        "About the token: it expires hourly. The cache key: user42",
        "See http://localhost:8080/a@b and git@example.com:shop.git",
        "Access token: 15-minute lifetime, max_token: 4096, api_key: STRIPE_API_KEY",
        "Open http://localhost:3000?user=a@b.com with SKIP_FIRST_PASS=true",
        "Use the <private> tag for notes. Never delete invoices.",
        "if token == other: use Bearer authentication",
    ],
)
@pytest.mark.only_on("sqlite")
def test_ordinary_text_survives(store, text):
    assert store.remember(text).content == text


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
