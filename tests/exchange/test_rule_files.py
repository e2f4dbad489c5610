"""Importing AGENTS.md, CLAUDE.md and agents' rule files."""

from pathlib import Path

import pytest

from factstore import FactStore
from factstore.errors import BadInputError
from helpers import cli, git, jsonl


def imported(store, text, name="AGENTS.md"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return store.exchange.import_(name)


def said(store, **options):
    return [fact.content for fact in store.facts(**options)]


DOCUMENTS = {
    "## Never\n- Push to main": ["Never: Push to main"],
    "\x1b[1m## Never\x1b[0m\n\x1b[31m- Rebase\x1b[0m\n\x1b[31m- Squash\x1b[0m": [
        "Never: Rebase",
        "Never: Squash",
    ],
    "# Never\n- Push to main": ["Never: Push to main"],
    "# Shop\n## Niemals\n### Git\n- Auf main pushen\n## Steuer\n- 7%": [
        "Niemals: Git: Auf main pushen",
        "Steuer: 7%",
    ],
    "# AGENTS.md\nPrices are in cents,\nnot in euros.": ["Prices are in cents, not in euros."],
    "Do not:\n- Rebase\n\nTabs are wide.": ["Do not: Rebase", "Tabs are wide."],
    "These are banned.\n\n- `eval`": ["These are banned.", "These are banned. `eval`"],
    "**Never:**\n- Rebase\n**Always:**\n- Merge": ["Never: Rebase", "Always: Merge"],
    "**Avoid**\n\nGlobals.\n\nSuch as:\n- `cart`": ["Avoid: Globals.", "Avoid: Such as: `cart`"],
    "- Never\n\xa0\xa0- in tests\n    - sleep\n- Lint": ["Never: in tests: sleep", "Lint"],
    "To ship:\n1. Tag\n1. Push": ["To ship: (1) Tag", "To ship: (2) Push"],
    "| Use | Not |\n|---|---|\n| pnpm | npm |\n| | yarn |": ["Use: pnpm; Not: npm", "Not: yarn"],
    "Never run:\n```sh\n# wipes\nmake \\\n nuke\n\nrm x\n```": [
        "Never run: `# wipes`; `make nuke`",
        "Never run: `rm x`",
    ],
    "- Never run:\n```\nmake nuke\n```": ["Never run: `make nuke`"],
    "## Layout\n```\nweb/\n  cart/\napi/\n```": ["Layout: `web/`; →`cart/`; `api/`"],
    "## Sample\n```py\n" + "x = 1\n" * 300 + "```": ["Sample: see the code block in AGENTS.md"],
    "## Do not edit dist\n## Later": ["Do not edit dist"],
    "<never>\n- Rebase <branch>\n</never>\n\nLint": ["never: Rebase <branch>", "Lint"],
    "<details><summary>Old ways</summary>\n\n- Grunt\n\n</details>\n\n- Vite": ["Old ways: Grunt", "Vite"],
    "> Use ~~npm~~ **pnpm**, see [why](adr.md)": ["Use pnpm, see why (adr.md)"],
    "• Keep __init__.py and **/gen/** empty": ["Keep __init__.py and **/gen/** empty"],
    "@README.md\n\n<!-- a\n\n- note -->\n- [ ] Tidy\n- Lint <!-- soon -->": ["Lint"],
    "---\nLint first.\n\n---\nThen test.": ["Lint first.", "Then test."],
    "---\ntags:\n  - web\nglobs: ['!*.snap']\n---\nLint": ["Except in `*.snap`: Lint"],
}


def test_each_fact_keeps_what_stood_over_it(store):
    for n, (text, wanted) in enumerate(DOCUMENTS.items()):
        imported(scope := store.scoped(str(n)), text)
        assert said(scope) == wanted


PLACES = [
    ("AGENTS.md", "", None),
    ("apps/web/CLAUDE.md", "", "apps/web"),
    ("apps/web/.claude/CLAUDE.md", "", "apps/web"),
    (".github/copilot-instructions.md", "", None),
    (".github/workflows/AGENTS.md", "", ".github/workflows"),
    ("docs/style.md", "", None),
    ("../AGENTS.md", "", None),
    (
        ".cursor/rules/a.mdc",
        "description: Rules: all\nglobs: *.ts, api/**\nalwaysApply: false",
        "{**/*.ts,api/**}",
    ),
    (".cursor/rules/b.mdc", "globs: *.ts\nalwaysApply: true", None),
    (".cursor/rules/c.mdc", "description:\nglobs:", None),
    ("web/.cursor/rules/team/d.mdc", "globs: [*.[jt]s]", "web/**/*.{j,t}s"),
    (".claude/rules/e.md", 'paths:\n  - "src/**/*.{ts,tsx}"', "src/**/*.{ts,tsx}"),
    (".claude/rules/f.md", "paths:\n  - **/*.go # all\n  - ./cmd/", "{**/*.go,cmd}"),
    (".github/instructions/g.instructions.md", 'applyTo: "**/*.py,**/*.pyi"', "{**/*.py,**/*.pyi}"),
    (".github/instructions/h.instructions.md", "applyTo: '**'", None),
    (".kiro/steering/i.md", "inclusion: fileMatch\nfileMatchPattern: Dockerfile", "**/Dockerfile"),
]


def test_a_rule_is_for_its_files_folder_or_globs(store):
    for n, (name, fields, path) in enumerate(PLACES):
        imported(scope := store.scoped(str(n)), f"---\n{fields}\n---\n- Lint", name)
        assert [(fact.content, fact.path) for fact in scope.facts()] == [("Lint", path)], name


def test_a_heading_names_the_section_and_a_prohibition_is_a_constraint(store):
    imported(store, "## Specs\n### Tax\n- It is 7%\n## Never\n- Push to main\n## Stack\n- Django")
    assert [fact.section for fact in store.facts()] == ["Specs", "Constraints", "Architecture"]


def test_factstores_own_block_is_no_source(store, db):
    store.remember("Tabs are wide")
    Path("AGENTS.md").write_text("- Lint\n")
    cli("instructions", "--apply", "--db", db)
    assert store.exchange.import_("AGENTS.md").events == 1


def test_importing_again_follows_the_file(store):
    imported(store, "- Use npm\n- Lint")
    before = store.exchange.export()
    imported(store, "- Use npm\n- Lint")
    assert store.exchange.export() == before
    assert imported(store, "- Use pnpm\n- Lint").archived == 1
    assert said(store, status="archived") == ["Use npm"]
    imported(store, "- Use npm")
    assert said(store) == ["Use npm"]
    imported(store, "")
    assert said(store) == []


def test_a_rule_stays_while_it_has_other_evidence(store):
    store.remember("Said")
    imported(store, "- Shared", "CLAUDE.md")
    imported(store, "- Own", "web/AGENTS.md")
    imported(store, "- Said\n- Shared\n- Pinned")
    store.pin(store.facts()[-1].id)
    imported(store, "")
    assert said(store) == ["Said", "Shared", "Own", "Pinned"]
    imported(store, "", "CLAUDE.md")
    assert said(store) == ["Said", "Own", "Pinned"]


def test_a_file_does_not_overrule_the_user(store):
    imported(store, "- Use npm\n- Lint")
    npm, lint = store.facts()
    store.supersede(npm.id, "Use pnpm")
    store.archive(lint.id)
    for name in ("AGENTS.md", "CLAUDE.md"):
        imported(store, "- Use npm\n- Lint", name)
    assert said(store) == ["Use pnpm"]


def test_an_undone_import_stays_undone(store):
    imported(store, "- Use npm")
    store.undo(imported(store, "- Use pnpm").run)
    imported(store, "- Use pnpm")
    assert said(store) == ["Use npm"]


def test_what_a_file_retired_reaches_a_teammate(store):
    teammate = store.scoped("teammate")
    imported(teammate, "- Use npm")
    teammate.exchange.export("sent.jsonl")
    store.exchange.import_("sent.jsonl")
    imported(store, "- Use pnpm")
    store.exchange.export("sent.jsonl")
    teammate.exchange.import_("sent.jsonl")
    assert said(teammate) == ["Use pnpm"]


def as_release_1_imported(store, *bullets):
    time, lines = "2026-01-01T00:00:00Z", []
    for text in bullets:
        id = text.encode().hex()[:20]
        event = {
            "verb": "state",
            "subject": id,
            "session": "file AGENTS.md",
            "said_at": time,
            "recorded_at": time,
        }
        lines += [
            {"type": "fact", "id": id, "section": "Architecture", "content": text, "created_at": time},
            {"type": "event", "id": f"e{id}", **event},
        ]
    imported(store, jsonl(lines), "old.jsonl")


def test_what_release_1_made_of_the_same_file_gives_way(store):
    as_release_1_imported(store, "Lint", "Push to **main**", "Use npm")
    as_release_1_imported(store, "Buttons are round")  # from web/AGENTS.md
    imported(store, "- Lint\n## Never\n- Push to **main**")
    assert said(store) == ["Lint", "Buttons are round", "Never: Push to main"]
    assert store.facts()[0].reinforcements == 1
    imported(store, "- Buttons are round", "web/AGENTS.md")
    assert [fact.path for fact in store.facts() if "Buttons" in fact.content] == ["web"]


def test_a_faulty_file_is_refused_whole(store):
    faults = {
        "---\nglobs: a\n]\n---\n- Lint": "not YAML",
        "---\nglobs: {a: b}\n---\n- Lint": "`globs` is not a glob",
        "---\nglobs: ../*.ts\n---\n- Lint": "outside the project",
        "- Lint\n\n<!-- factstore:begin -->\n- Ours": "markers",
        "- Lint\n- " + "long " * 2001: "too long for a fact",
        "*" * 3000 + "Lint" + "*" * 3000: "nested too deeply",
        "# Title": "nothing to import",
    }
    for text, words in faults.items():
        with pytest.raises(BadInputError, match=words):
            imported(store, text)
    assert store.runs.list() == []


@pytest.mark.parametrize("worktree", ["../fix", ".worktrees/fix"])
def test_a_rule_file_is_the_same_file_in_every_worktree(worktree):
    git("init", "-q")
    git("commit", "-qm", "Start", "--allow-empty")
    git("worktree", "add", "-q", worktree)
    with FactStore(":memory:") as store:
        imported(store, "- Use npm", "web/AGENTS.md")
        imported(store, "- Use pnpm", f"{worktree}/web/AGENTS.md")
        assert [(fact.content, fact.path) for fact in store.facts()] == [("Use pnpm", "web")]
