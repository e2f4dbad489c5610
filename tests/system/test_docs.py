"""The examples in the README and in docs/ are run, in a project that has a Claude Code session."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from factstore import FactStore, config
from helpers import beside, claude, cli, cli_json, tool_result, tool_use, write_jsonl

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SET_UP = (
    "pip",
    "pipx",
    "uv",
    "cd",
    "make",
    "bash",
    "scripts/with-postgres",
    "python",
)  # test_install.py, or CI itself


@pytest.fixture
def project(scratch_home):
    subprocess.run(["git", "init", "-q"], check=True)
    records = [
        claude(1, "user", "Never delete an invoice. Why does the export fail?"),
        claude(2, "assistant", tool_use("t", "Bash", command="pytest")),
        claude(3, "user", tool_result("t", "E   TimeoutError: the export timed out", failed=True)),
    ]
    now = {"cwd": str(Path.cwd()), "timestamp": None}
    write_jsonl(scratch_home / ".claude/projects/shop/s1.jsonl", [record | now for record in records])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run(page, project, request):
    text, names = page.read_text("utf-8"), {}
    if url := re.search(
        r"postgresql://app@db\.example/shop", "".join(code for _, code in BLOCK.findall(text))
    ):
        text = text.replace(url[0], beside(request.getfixturevalue("postgres")))
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            config.user_file().parent.mkdir(parents=True, exist_ok=True)
            config.user_file().write_text(code)
            FactStore(":memory:").close()
        for line in code.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            if program not in SET_UP:
                arguments = [
                    cli_json("facts")[0]["id"] if word == "7kq2m9xw4d" else word for word in arguments
                ]
                done = cli(*arguments)
                assert program == "factstore", f"{line}\n{done.output}"
                assert done.exit_code == 0, f"{line}\n{done.output}"
                assert done.stdout, f"{line}\n{done.output}"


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
