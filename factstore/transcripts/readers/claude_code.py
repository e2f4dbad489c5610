"""Claude Code's session files: JSONL, in which role `user` is often not a person."""

from collections.abc import Iterator

from factstore.records import SPEECH, Kind
from factstore.text.markup import cut_elements
from factstore.text.normalise import digest
from factstore.transcripts.branch import Branch
from factstore.transcripts.entry import (
    KEY_CHARACTERS,
    Call,
    Entry,
    Record,
    as_record,
    as_records,
    as_string,
    as_time,
    role_of,
    text_of,
)
from factstore.transcripts.source import Source

AGENT = "claude-code"

_BOOKKEEPING = (
    *("summary", "file-history-snapshot", "queue-operation", "last-prompt", "permission-mode"),
    *("ai-title", "custom-title", "agent-name", "pr-link"),
)
_INJECTED_PREFIXES = (
    *("<command-", "<local-command-", "<bash-", "<task-notification", "<teammate-message"),
    *("[Request interrupted", "Operation stopped by hook"),
)
_PLAN = "Implement the following plan:"
_REFUSAL = "The user doesn't want to proceed with this tool use"


def recognises(source: Source) -> bool:
    if any({"sessionId", "uuid"} <= record.keys() and "type" in record for record in source.head):
        return True
    return bool(source.head) and all(record.get("type") in _BOOKKEEPING for record in source.head)


def read(source: Source) -> Iterator[Entry]:
    calls: dict[str, Call] = {}
    queue, branch = _Queue(), Branch()
    first_prompt, first_was_answered = "", False
    for record in source.records():
        type_, id, parent = role_of(record, "type"), as_string(record.get("uuid")), record.get("parentUuid")
        entries: list[Entry] = []
        if type_ == "queue-operation":
            queue.follow(record)
        elif type_ == "attachment":
            entries += _with_metadata(record, _attachment(as_record(record.get("attachment")), queue))
        elif type_ in ("user", "assistant"):
            yield from branch.add(queue.release())
            entries += _with_metadata(
                record, _user(record, calls) if type_ == "user" else _assistant(record, calls)
            )
        elif type_ not in (*_BOOKKEEPING, "system", "progress"):
            source.unknown[type_] += 1
        first_was_answered = first_was_answered or parent == first_prompt != ""
        if type_ == "user" and not branch.has(id) and any(e.kind == "prompt" and e.text for e in entries):
            # After a rewind, the next prompt has the parent of the one that was taken back. The first has none.
            if parent:
                yield from branch.back_to_after(as_string(parent))
            else:
                yield from branch.back_to_before(first_prompt) if first_was_answered else ()
                first_prompt, first_was_answered = id, False
        yield from branch.add(entries, id)
    if not queue.attachments_follow:
        yield from queue.release()


def _with_metadata(record: Record, entries: Iterator[Entry]) -> Iterator[Entry]:
    uuid = as_string(as_record(record.get("forkedFrom")).get("messageUuid") or record.get("uuid"))
    branch = as_string(record.get("gitBranch"))
    by_person = as_record(record.get("origin")).get("kind") == "human"
    scripted = as_string(record.get("entrypoint")).startswith("sdk-") and not by_person
    for n, entry in enumerate(entries):
        yield Entry(  # built field by field, since `_replace` is several times slower
            entry.kind,
            entry.text,
            key=digest(uuid or record.get("timestamp"), n, entry.text[:KEY_CHARACTERS]),
            session=as_string(record.get("sessionId")) or None,
            said_at=as_time(record.get("timestamp")),
            message_id=uuid or None,
            name=entry.name,
            cwd=as_string(record.get("cwd")) or None,
            branch=branch if branch not in ("", "HEAD") else None,
            failed=entry.failed,
            files=entry.files,
            command=entry.command,
            subagent=scripted or bool(record.get("isSidechain")),
            void=scripted and entry.kind in SPEECH,
        )


class _Queue:
    """Prompts typed while the assistant works. Older versions record them nowhere else."""

    def __init__(self) -> None:
        self.attachments_follow = False
        self._waiting: list[Record] = []
        self._taken: list[Record] = []

    def follow(self, record: Record) -> None:
        operation = record.get("operation")
        if operation == "enqueue":
            self._waiting.append(record)
        elif operation == "popAll":  # taken back for editing
            self._waiting.clear()
        elif self._waiting:
            queued = self._waiting.pop(0)
            if operation == "remove":  # after `dequeue` it appears again as a user record
                self._taken.append(queued)

    def discard(self, text: str) -> None:
        """Drop a queued prompt that an attachment has recorded too."""
        self._taken = [record for record in self._taken if text_of(record.get("content")) != text]

    def release(self) -> Iterator[Entry]:
        """Yield the queued prompts that the assistant has taken up."""
        taken, self._taken = self._taken, []
        for record in taken:
            text = text_of(record.get("content"))
            if not text.lstrip().startswith((*_INJECTED_PREFIXES, "/")):
                yield from _with_metadata(record, iter([Entry("answer", text)]))


def _attachment(attachment: Record, queue: _Queue) -> Iterator[Entry]:
    queue.attachments_follow = True
    if attachment.get("type") == "queued_command":
        text = text_of(attachment.get("prompt"))
        queue.discard(text)
        yield from _typed(text) if attachment.get("commandMode") == "prompt" else [Entry("injected", text)]
    elif attachment.get("type") in ("hook_additional_context", "hook_success"):
        yield Entry("injected", text_of(attachment.get("content")))


def _assistant(record: Record, calls: dict[str, Call]) -> Iterator[Entry]:
    message = as_record(record.get("message"))
    kind: Kind = "injected" if message.get("model") == "<synthetic>" else "prose"
    yield Entry(kind, text_of(message.get("content")))
    for block in as_records(message.get("content")):
        if block.get("type") == "tool_use":
            call = calls[as_string(block.get("id"))] = Call.of(block.get("name"), block.get("input"))
            yield call.entry()


def _user(record: Record, calls: dict[str, Call]) -> Iterator[Entry]:
    content = as_record(record.get("message")).get("content")
    for block in as_records(content):
        if block.get("type") == "tool_result":
            yield from _result(record, block, calls.pop(as_string(block.get("tool_use_id")), Call()))
    by_person = as_record(record.get("origin")).get("kind", "human") == "human"
    if by_person and not any(record.get(sign) for sign in ("isMeta", "isSidechain", "isCompactSummary")):
        yield from _typed(text_of(content))
    else:
        yield Entry("injected", text_of(content))


def _typed(text: str) -> Iterator[Entry]:
    # Keys are made from what this leaves. Any other untyped text is for text/typed.py to find.
    text, injected = cut_elements(text, "system-reminder", "ide_opened_file", "ide_selection")
    yield Entry("injected", injected)
    if text.startswith(_INJECTED_PREFIXES):
        yield Entry("injected", text)
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
        if text.startswith("<command-") and arguments:
            yield Entry("answer", arguments.strip())
    else:
        yield Entry("plan" if text.startswith(_PLAN) else "prompt", text)


def _result(record: Record, block: Record, call: Call) -> Iterator[Entry]:
    name, arguments = call.name, call.arguments or {}
    text, failed = text_of(block.get("content")), block.get("is_error")
    yield call.result(text, failed=failed)
    if failed and text.startswith(_REFUSAL):
        said = text.partition("the user said:\n")[2].partition("\n\nNote: The user's next message")[0]
        if not said.startswith("The user wants to clarify"):
            yield Entry("answer", cut_elements(said, "system-reminder")[0])
    elif name == "AskUserQuestion":
        for question, answer in as_record(as_record(record.get("toolUseResult")).get("answers")).items():
            yield Entry("prose", question)
            yield Entry("answer", text_of(answer))
    elif name == "ExitPlanMode" and not failed:
        yield Entry(
            "plan", as_string(as_record(record.get("toolUseResult")).get("plan") or arguments.get("plan"))
        )
