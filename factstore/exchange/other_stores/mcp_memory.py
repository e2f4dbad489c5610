"""Reads the JSONL of the MCP memory server: entities with their observations, and relations between them."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from factstore.config import Settings
from factstore.exchange import reading
from factstore.exchange.lines import LONGEST_CONTENT, Name, Time
from factstore.exchange.rule_files import Link, Rule, RuleFile, name_of, section_for
from factstore.project.root import Project
from factstore.records import AGENT
from factstore.text.metadata import plain
from factstore.text.normalise import LONGEST_NAME, storable

TYPES = ("entity", "relation")
_LONGEST_RELATION = 60  # characters of an edge's name; the fact has all of it
_LONGEST_OBSERVATION = LONGEST_CONTENT - 2 * LONGEST_NAME


class Entity(BaseModel):
    type: Literal["entity"]
    name: Name
    kind: Annotated[str, Field(alias="entityType", max_length=LONGEST_NAME)] = ""
    observations: list[Annotated[str, Field(max_length=_LONGEST_OBSERVATION)]] = []
    created_at: Annotated[Time | None, Field(alias="createdAt")] = (
        None  # only some forks of the server have it
    )


class Relation(BaseModel):
    type: Literal["relation"]
    source: Annotated[Name, Field(alias="from")]
    target: Annotated[Name, Field(alias="to")]
    relation: Annotated[Name, Field(alias="relationType")]
    created_at: Annotated[Time | None, Field(alias="createdAt")] = None


_LINE: TypeAdapter[Entity | Relation] = TypeAdapter(Annotated[Entity | Relation, Field(discriminator="type")])


def read(file: Path, text: str, project: Project, settings: Settings) -> RuleFile:
    """A relation becomes a fact as well as an edge, since a query finds only facts."""
    modified = reading.modified_at(file)

    def rule(words: str, last_part: str, said_at: datetime | None, **metadata: object) -> Rule:
        section = section_for([], [last_part], settings)
        return Rule(storable(words), section, None, said_at or modified, plain(metadata))

    rules, entities, relations = [], {}, []
    for number, _, record in reading.records(file, text):
        with reading.at_line(file, number):
            line = _LINE.validate_python(record)
        if isinstance(line, Relation):
            relations.append(line)
            continue
        name, at = line.name, line.created_at
        entities[name] = rule(f"{name} ({line.kind})" if line.kind.strip() else name, "", at, entity=name)
        rules.append(entities[name])
        rules += [
            rule(f"{name}: {said}", said, at, entity=name) for said in line.observations if said.strip()
        ]
    links = []
    for each in relations:
        words = f"{each.source} {each.relation.replace('_', ' ')} {each.target}"
        rules.append(rule(words, words, each.created_at, entity=[each.source, each.target]))
        if each.source in entities and each.target in entities:
            links.append(
                Link(
                    entities[each.source], entities[each.target], storable(each.relation)[:_LONGEST_RELATION]
                )
            )
    return RuleFile(name_of(file, project), "", rules, links, AGENT)
