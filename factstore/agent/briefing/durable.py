"""Chooses the facts for an instruction file."""

from collections.abc import Sequence

from factstore.ledger import disputes
from factstore.project.files import ProjectFiles
from factstore.recall.packing import Part, assemble
from factstore.records import Briefing, Fact, in_words
from factstore.storage.database import Tx
from factstore.storage.tables import facts
from factstore.text.escaping import markdown


def durable(tx: Tx, files: ProjectFiles, budget: int, sections: Sequence[str]) -> Briefing:
    """Return Markdown for a committed file, without the facts that are recent, disputed, stale or will expire."""
    groups = {"Pinned": facts.pinned(tx)}
    for name in sorted(
        set(sections) - {"Recent Work", "Known Issues"}, key=lambda name: (name != "Constraints", name)
    ):
        groups[name] = sorted(
            (f for f in facts.strongest(tx, name, budget // 8) if not f.pinned),
            key=lambda f: -f.reinforcements,
        )
    files.look_up((fact.content for found in groups.values() for fact in found), thorough=True)
    parts = []
    for name, found in groups.items():
        lasting = (fact for fact in found if not fact.expires_at)
        sound = [fact for fact in lasting if not _is_in_doubt(tx, fact) and not files.missing(fact.content)]
        lines = [f"- {markdown(tx.redact.mask(in_words(fact)))}" for fact in sound]
        parts.append(
            Part(
                f"\n{markdown(name)}:",
                0.3 if name in ("Pinned", "Constraints") else 0.1,
                lines,
                [f.id for f in sound],
            )
        )
    return assemble(parts, budget, 0)


def _is_in_doubt(tx: Tx, fact: Fact) -> bool:
    """A person's rule that only an agent disputes still stands."""
    return bool(set(fact.conflicts) - {event.subject for event in disputes.open_about(tx, fact)})
