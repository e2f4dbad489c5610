"""The lines of an export, format 1."""

import json
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, TypeAdapter

from factstore.records import Role
from factstore.text.normalise import LONGEST_NAME

VERSION = 1

Id = Annotated[str, Field(pattern=r"^[a-z0-9]{6,32}$")]
Name = Annotated[str, Field(pattern=r"\S", max_length=LONGEST_NAME)]
Session = Annotated[str, Field(max_length=LONGEST_NAME)]
Text = Annotated[str, Field(max_length=20_000)]
Time = Annotated[
    AwareDatetime,
    Field(gt=datetime(1900, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC)),
    AfterValidator(lambda time: time.astimezone(UTC)),
]


class Header(BaseModel):
    type: Literal["factstore"] = "factstore"
    version: int = VERSION


class FactLine(BaseModel):
    """Without `content` where it was forgotten."""

    type: Literal["fact"] = "fact"
    id: Id
    section: Name
    content: Annotated[str, Field(pattern=r"\S", max_length=10_000)] | None = None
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
    verb: Literal["state", "supersede", "archive", "unarchive", "conflict", "reconcile", "forget", "connect"]
    object: Id | None = None
    relation: Name | None = None  # of a `connect`
    id: Id
    author: str | None = None
    session: Session | None = None
    said_at: Time
    recorded_at: Time
    arrival: Annotated[int, Field(ge=0, lt=2**62)] | None = None
    weight: Annotated[int, Field(ge=1, le=10**6)] = 1
    role: Role | None = None
    branch: str | None = None
    quote: Text | None = None


class UndoneLine(BaseModel):
    """An event that was taken back."""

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


Line = Header | FactLine | EdgeLine | EventLine | UndoneLine | EpisodeLine
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


ORDER = ("factstore", "fact", "edge", "event", "undone", "episode")  # of the types in a file


def dump(line: Line) -> str:
    fields = {
        "type": line.type,
        **line.model_dump(mode="json", exclude_defaults=not isinstance(line, Header)),
    }
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    return (
        "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
        if not text.isprintable()
        else text
    )
