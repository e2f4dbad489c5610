"""The examples in the README and in docs/ are run, in a project that has a Claude Code session.

In a `console` block, the lines after `$ factstore …` must match what it prints: see shown_output.py.
In an `sh` block, which shows no output, each command must print what PRINTS says.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from factstore import FactStore, config
from helpers import beside, claude, cli, cli_json, tool_result, tool_use, write_jsonl
from shown_output import ID, match_output

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh|console|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND_AND_OUTPUT = re.compile(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
SERVER = "postgresql://app@db.example/shop"

# These are not run here: test_install.py and CI itself run them.
SET_UP = {"pip", "pipx", "uv", "cd", "make", "bash", "scripts/with-postgres", "python"}

# How a command starts, and a pattern that its output has in the project below. The first that fits counts.
FACT = rf"{ID} .*Never delete an invoice"
PRINTS = {
    "context": r"- Never delete an invoice",
    "copy": r"1 fact\b.* 3 messages",
    "extract": r"\b3 new messages",
    "facts": FACT,
    "handoff": r"(?s)Why does the export fail.*pytest.*TimeoutError",
    "install claude-code": r"\.claude/settings\.json",
    "install cron --all-projects": r"(?m)^\S+ \* \* \* \* .*factstore extract .*--all-projects",
    "install cron": r"(?m)^\S+ \* \* \* \* .*factstore extract .*--project ",
    "projects": r"project +ok: 1 fact",
    "recall": FACT,
    "remember --global": r"Constraints\] Never add",
    "report": r"memory\.html",
    "search": r"(?s)(?=.*Why does the export fail).*the export timed out",
    "status --verify": r"(?s)\b1 active.*no faults",
    "status": r"(?s)\b[1-9]\d* active.*claude-code 1",
    "why": r'user: "Never delete an invoice\."',
}


@pytest.fixture
def project(scratch_home):
    subprocess.run(["git", "init", "-q", "--initial-branch", "main"], check=True)
    shutil.copytree(ROOT / "examples/sessions", "examples/sessions")
    records = [
        claude(1, "user", "Never delete an invoice. Why does the export fail?"),
        claude(2, "assistant", tool_use("t", "Bash", command="pytest")),
        claude(3, "user", tool_result("t", "E   TimeoutError: the export timed out", failed=True)),
    ]
    now = {"cwd": str(Path.cwd()), "timestamp": None}
    write_jsonl(scratch_home / ".claude/projects/shop/s1.jsonl", [record | now for record in records])


def run(line, real_ids):
    """Run a line of an example, with real ids for its made-up ones. Return the output, or None for set-up."""
    program, *arguments = shlex.split(line, comments=True)
    if program in SET_UP:
        return None
    assert program == "factstore", line

    def real_id(shown):
        return real_ids.get(shown[0]) or cli_json("recall", "never delete an invoice")[0]["id"]

    done = cli(*(re.sub(ID, real_id, word) for word in arguments))
    assert done.exit_code == 0, f"{line}\n{done.output}"
    return done.output


def check_sh(code):
    for line in filter(str.strip, code.splitlines()):
        if (printed := run(line, {})) is not None:
            patterns = [pattern for start, pattern in PRINTS.items() if line.startswith(f"factstore {start}")]
            assert patterns, f"Add to PRINTS what this should print: {line}\n{printed}"
            assert re.search(patterns[0], printed), f"{line}\n{printed}"


def check_console(code):
    assert code.startswith("$ "), code
    real_ids = {}
    for line, shown in COMMAND_AND_OUTPUT.findall(code):
        if (printed := run(line, real_ids)) is not None:
            ids = match_output(shown, printed)
            assert ids is not None, f"$ {line}\nThe docs show:\n{shown}\nIt prints:\n{printed}"
            real_ids |= ids


def check_toml(code):
    config.user_file().parent.mkdir(parents=True, exist_ok=True)
    config.user_file().write_text(code)
    FactStore(":memory:").close()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run(page, project, request):
    text, names = page.read_text("utf-8"), {}
    if any(SERVER in code for _, code in BLOCK.findall(text)):
        text = text.replace(SERVER, beside(request.getfixturevalue("postgres")))
    checks = {
        "python": lambda code: exec(code, names),
        "sh": check_sh,
        "console": check_console,
        "toml": check_toml,
    }
    for language, code in BLOCK.findall(text):
        checks[language](code)


@pytest.mark.parametrize(
    ("shown", "printed"),
    [
        ("7kq2m9xw4d  Kept  2026-11-02 09:16 UTC", "gtq46tv4gf Kept  2027-01-01 23:00 UTC"),
        ("Updated ~/.claude.json.", "Updated /tmp/home/.claude.json."),
        ("One\n…\nFour", "One\nTwo\n\nThree\nFour"),
        ("…\nOne … three", "One two three"),
    ],
)
def test_shown_output_may_differ_in_what_varies(shown, printed):
    assert match_output(shown, printed) is not None


@pytest.mark.parametrize(
    ("shown", "printed"),
    [
        ("1 added", "2 added"),
        ("One", "One\nTwo"),
        ("One\n…\nTwo", "One"),
        ("", "One"),
        ("7kq2m9xw4d 7kq2m9xw4d", "gtq46tv4gf 7xq2qsb37s"),
    ],
)
def test_shown_output_may_differ_in_nothing_else(shown, printed):
    assert match_output(shown, printed) is None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if heading:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings], (
                heading
            )
