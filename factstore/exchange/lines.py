"""The export format: a model for each type of line, and how a line is written."""

import json
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, TypeAdapter, model_validator

from factstore.errors import BadInputError
from factstore.project.paths import LONGEST_PATH
from factstore.records import Outcome, Role, Verb
from factstore.text.escaping import printable
from factstore.text.metadata import Metadata, plain
from factstore.text.normalise import LONGEST_NAME

# Every file is written with this version, so that an older release refuses it. Its `sync` would drop what it
# does not know.
VERSION = 2
LONGEST_CONTENT, LONGEST_TEXT = 10_000, 20_000


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC)
    except OverflowError as error:
        raise ValueError("in UTC it is not within the years 1 to 9999") from error


def _below_the_root(path: str) -> str:
    if not path.isprintable() or {"", ".", ".."} & set(path.split("/")):
        raise ValueError("it is not a path from the project's root, such as apps/web")
    if len(path.encode()) > LONGEST_PATH:
        raise ValueError(f"it has over {LONGEST_PATH} bytes")
    return path


def _usable(metadata: Metadata) -> Metadata:
    try:
        return dict(plain(metadata))
    except BadInputError as error:
        raise ValueError(str(error)) from error


FactPath = Annotated[str, AfterValidator(_below_the_root)]
UsableMetadata = Annotated[Metadata, AfterValidator(_usable)]
Id = Annotated[str, Field(pattern=r"^[a-z0-9]{6,32}$")]
Name = Annotated[str, Field(pattern=r"\S", max_length=LONGEST_NAME)]
Session = Annotated[str, Field(max_length=LONGEST_NAME)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
Time = Annotated[AwareDatetime, AfterValidator(_in_utc)]


class Header(BaseModel):
    type: Literal["factstore"] = "factstore"
    version: int = 1


class FactLine(BaseModel):
    """A fact. A forgotten one has no `content`."""

    type: Literal["fact"] = "fact"
    id: Id
    section: Name
    content: Annotated[str, Field(pattern=r"\S", max_length=LONGEST_CONTENT)] | None = None
    created_at: Time


class EdgeLine(BaseModel):
    type: Literal["edge"] = "edge"
    source: Id
    target: Id
    relation: Name
    description: Text = ""


class EventLine(BaseModel):
    type: Literal["event"] = "event"
    subject: Id
    verb: Verb
    object: Id | None = None
    relation: Name | None = None  # only for the verb `connect`
    id: Id
    author: str | None = None
    session: Session | None = None
    said_at: Time
    recorded_at: Time
    arrival: Annotated[int, Field(ge=0, lt=2**62)] | None = None
    weight: Annotated[int, Field(ge=0, le=10**6)] = 1  # 0 only links a fact to a session
    role: Role | None = None
    branch: str | None = None
    quote: Text | None = None
    path: FactPath | None = None
    path_inferred: bool = False
    section: Name | None = None  # only for the verb `move`
    only_on: Name | None = None  # the git branch that it is for; `branch` is where its quote was said
    branch_id: Id | None = None  # tells branches of one name apart
    expires_at: Time | None = None
    metadata: UsableMetadata = {}

    @model_validator(mode="after")
    def _names_its_branch(self) -> "EventLine":
        if (self.branch_id and not self.only_on) or (self.verb == "merge" and not self.branch_id):
            raise ValueError("it must name its branch")
        return self


class UndoneLine(BaseModel):
    """Says that the event with this id was undone."""

    type: Literal["undone"] = "undone"
    id: Id


class EpisodeLine(BaseModel):
    type: Literal["episode"] = "episode"
    session: Session
    agent: Name
    started_at: Time
    ended_at: Time
    author: Annotated[Text, Field(pattern=r"\S")]
    title: Text
    narrative: Text
    lessons: list[Annotated[Text, Field(pattern=r"\S")]] = []
    outcome: Outcome = "unknown"
    outcome_set_at: Time | None = None  # by `set_outcome`. If None, the outcome is the author's


Line = Header | FactLine | EdgeLine | EventLine | UndoneLine | EpisodeLine
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])

ORDER = ("factstore", "fact", "edge", "event", "undone", "episode")  # how a file is sorted


def is_pin(line: Line) -> bool:
    return isinstance(line, EventLine) and line.verb in ("pin", "unpin")


def given_path(line: Line) -> str | None:
    return line.path if isinstance(line, EventLine) and not line.path_inferred else None


def dump(line: BaseModel) -> str:
    """Return the line as JSON, with invisible characters escaped so that a reviewer sees them."""
    fields = {
        "type": vars(line)["type"],
        **line.model_dump(mode="json", exclude_defaults=not isinstance(line, Header)),
    }
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    if text.isprintable() and printable(text) == text:
        return text
    return "".join(c if c.isprintable() and printable(c) == c else json.dumps(c)[1:-1] for c in text)
