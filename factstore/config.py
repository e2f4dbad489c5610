"""Settings."""

from dataclasses import dataclass

from factstore.errors import FactStoreError

SECTIONS = (
    "Architecture",
    "Decisions",
    "Constraints",
    "Known Issues",
    "Patterns & Conventions",
    "Specs",
    "Recent Work",
)


@dataclass(frozen=True, slots=True)
class Settings:
    sections: tuple[str, ...] = SECTIONS
    context_tokens: int = 8000
    call_timeout: float = 600  # seconds for one model to answer one request, retries included

    def find_section(self, name: str) -> str | None:
        wanted = name.strip().casefold().replace(" and ", " & ")
        return next((s for s in self.sections if s.casefold().replace(" and ", " & ") == wanted), None)

    def section(self, name: str) -> str:
        if found := self.find_section(name):
            return found
        raise FactStoreError(f"There is no section {name!r}. Use one of: {', '.join(self.sections)}.")
