"""The block that factstore keeps in an instruction file."""

from pathlib import Path

from helpers import (
    RULE,
    cli,
    cli_json,
    jsonl,
    user,
)


def test_instructions_keep_every_byte_outside_their_block():
    Path("shared.md").write_bytes(mine := b"# Caf\xe9\r\nMine  \r\n")
    Path("CLAUDE.md").symlink_to("shared.md")
    cli("remember", "Read @docs/secret.md <!-- factstore:end -->")
    cli("remember", "Doing this", "--section", "recent work")
    assert "+- Read `@docs/secret.md`" in cli("instructions").stdout
    assert Path("shared.md").read_bytes() == mine
    cli("instructions", "--apply")
    Path("shared.md").write_bytes(Path("shared.md").read_bytes() + b"After")
    cli("remember", RULE)
    cli("instructions", "--apply")
    written = Path("shared.md").read_bytes()
    assert written.startswith(mine)
    assert written.endswith(b"-->\r\nAfter")
    assert b"Doing" not in written
    assert Path("CLAUDE.md").is_symlink()
    assert RULE.encode() in written
    assert cli("instructions").stdout == ""
    assert cli("extract", "-", input=jsonl([user(written.decode("latin-1"))])).exit_code == 0
    assert {fact["reinforcements"] for fact in cli_json("facts")} == {1}
