"""Turns facts into the lines and parts of a briefing."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from factstore.agent.briefing.offers import Offer, Origin
from factstore.project.files import ProjectFiles
from factstore.recall.packing import CHARACTERS_PER_TOKEN, Part, fixed
from factstore.recall.shared import is_overruled
from factstore.records import Fact, agent_marks, in_words
from factstore.records.text_form import utc_time
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes
from factstore.text.budget import fit
from factstore.text.escaping import for_context
from factstore.text.redaction import Redactor

_SPARE = 1000  # characters of facts beyond the budget, so that short ones can fill a gap


def fact_line(
    fact: Fact, files: ProjectFiles, redact: Redactor, origin: str = "", *, is_failed_claim: bool = False
) -> str:
    """Return a fact's line. `origin` is the mark of one from elsewhere, which is not about this project's files."""
    content = redact.mask(fact.content)
    marks = [origin] if origin else [f"{path} is gone" for path in files.missing(content)]
    marks = [f"conflicts with {id}" for id in fact.conflicts] + marks
    marks += agent_marks(fact)
    if fact.expires_at:
        marks.append(f"until {utc_time(fact.expires_at)}")
    if fact.imported:
        marks.append("imported")
    if is_failed_claim:
        marks.append("from a failed run")
    return for_context(f"- {in_words(replace(fact, content=content))} [{'; '.join([fact.id, *marks])}]")


class FactParts:
    """Makes parts of facts. Each fact goes into the first part that is given it."""

    def __init__(self, runtime: Runtime, budget: int) -> None:
        self._runtime, self._files, self._redact = runtime, runtime.project_files(), runtime.db.redact
        self._budget, self._room = budget, budget * CHARACTERS_PER_TOKEN
        self._used: set[str] = set()
        self._failed_claims: set[str] = set()
        self._overruled: set[str] = set()
        self.most = min(max(budget, 0) // 8, 2000) + 1  # no more lines than that can fit
        self.most_fixed = self.most // 4 + 1  # the same for a fixed share

    def look_up_failed_claims(self, tx: Tx, chosen: Iterable[Fact]) -> None:
        """Find out which of the facts to mark as a failed run's, before parts are made of them."""
        self._failed_claims = episodes.claims_of_failed_runs(tx, {fact.id for fact in chosen})

    def _line(self, fact: Fact, origin: str = "") -> str:
        return fact_line(
            fact, self._files, self._redact, origin, is_failed_claim=fact.id in self._failed_claims
        )

    def __call__(self, heading: str, share: float, chosen: Iterable[Fact]) -> Part:
        fresh = {fact.id: fact for fact in chosen if fact.id not in self._used}
        self._used.update(fresh)
        # Redacting takes time, so keep only as many as could fill the budget.
        short = (fact for fact in fresh.values() if len(fact.content) < self._room)
        kept = fit(short, self._room + _SPARE, lambda fact: fact.content, len)
        self._files.look_up(fact.content for fact in kept)
        # The scores of a search have taken this in already.
        kept.sort(key=lambda fact: fact.score is None and bool(self._files.removed(fact.content)))
        lines = [self._line(fact) for fact in kept]
        return Part(heading, share, lines, [fact.id for fact in kept])

    def fixed(self, heading: str, share: float, chosen: Iterable[Fact], origin: str = "") -> Part:
        """Make a part that gets its share and no more. What does not fit is left for later parts."""
        lines = ((fact.id, self._line(fact, origin)) for fact in chosen if fact.id not in self._used)
        part = fixed(heading, share, lines, self._budget)
        self._used.update(part.ids)
        return part

    def shared(self, tx: Tx, offers: Sequence[Offer]) -> tuple[list[Part], list[Part]]:
        """Return the parts for the rules and for the relevant facts, without those that `tx` overrules."""

        def holds(fact: Fact) -> bool:
            if is_overruled(self._runtime, tx, fact):
                self._overruled.add(fact.id)
            return fact.id not in self._overruled

        def of(heading: str, share: float, offered: list[Fact], origin: Origin) -> Part:
            kept = (fact for fact in offered if fact.id not in self._used and holds(fact))
            return replace(self.fixed(heading, share, kept, origin.mark), is_shared=True)

        return (
            [of(o.rules_heading, o.rules_share, rules, o) for o, rules, _, _ in offers],
            [of(o.relevant_heading, o.relevant_share, relevant, o) for o, _, relevant, _ in offers],
        )

    def count_shared(self, offers: Sequence[Offer]) -> int:
        """Count the offered facts that could be shown, once `shared` has made their parts."""
        return sum(offer.available for offer in offers) - len(self._overruled)
