"""The histories of Cline, Roo and Kilo: lists of messages in which tools speak as the user."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from factstore.text import typed
from factstore.text.markup import cut_elements
from factstore.text.normalise import digest
from factstore.transcripts.entry import (
    Call,
    Entry,
    Keys,
    Record,
    TurnKeys,
    as_record,
    as_records,
    as_string,
    as_time,
    role_of,
    text_of,
)
from factstore.transcripts.sidecars import json_at
from factstore.transcripts.source import Source

AGENT = "cline"

_HISTORY = "api_conversation_history.json"
_CWD = re.compile(r"^# Current (?:Working|Workspace) Directory \((.+)\) Files", re.MULTILINE)
_TOOLS = (
    """
    execute_command read_file write_to_file replace_in_file apply_diff apply_patch insert_content edit_file
    search_and_replace search_files list_files list_code_definition_names codebase_search browser_action
    web_fetch use_mcp_tool access_mcp_resource new_task switch_mode update_todo_list fetch_instructions
    summarize_task condense
""".split()
    + list(typed.CLINE_TALK)
)
_XML_CALL = re.compile(rf"<({'|'.join(_TOOLS)})>(.*?)(?:</\1>|\Z)", re.DOTALL)
_XML_ARGUMENT = re.compile(r"<(\w+)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_FAILED = re.compile(
    r"The tool execution failed|The user denied|Command (?:failed|execution was not successful)"
    r'|.{0,200}\bExit code: -?[1-9]|\{"status": ?"(?:error|denied)"'
)
# It opens a block, or follows an introduction. Elsewhere it is part of some other text.
_ENVELOPE = re.compile(r"(?:\A|[:>])\s*<(?:task|feedback|answer|user_message|user_input)\b")
_JSON_FEEDBACK = re.compile(
    r'\{"status":"(?:approved|denied|guidance)",(?:"message":"[^"]*",)?"feedback":("(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*+")'
)
_BLOCKS = ("text", "tool_use", "tool_result", "image", "thinking", "redacted_thinking", "reasoning")


def recognises(source: Source) -> bool:
    first = next(iter(source.head), {})
    if {"sessionId", "agent", "messages"} <= first.keys():
        return True
    text = text_of(first.get("content"))
    has_task = "<environment_details>" in text and ("<task>" in text or "<user_message>" in text)
    return role_of(first) == "user" and (has_task or Path(source.name).name == _HISTORY)


def read(source: Source) -> Iterator[Entry]:
    file, header = Path(source.name).absolute(), source.head[0]
    messages = as_records(header["messages"]) if "messages" in header else list(source.records())
    opening = text_of(messages[0].get("content")) if messages else ""  # it has the time and the folder
    task = file.parent.name if file.parent.parent.name == "tasks" else ""
    session = as_string(header.get("sessionId")) or task or f"cline-{digest(opening)[:10]}"
    about = as_record(
        json_at(file.with_name("history_item.json")) or json_at(file.parent / f"{session}.json")
    )
    cwd = found[1] if (found := _CWD.search(opening)) else _folder(about or _in_task_list(file, session))
    # Summarising can remove messages too, and the newer Cline does not always mark it.
    source.deletes_turns = "messages" not in header and not any(map(_is_summary, messages))
    subagent = header.get("agent", "lead") != "lead"
    by_time, by_turn, calls = Keys(), TurnKeys(opening), dict[str, Call]()
    for message in messages:
        time = as_time(message.get("ts"))
        by_model = subagent or (message is messages[0] and about.get("parentTaskId"))  # Roo's subtask
        for entry in _entries(message, calls, source):
            yield entry._replace(
                kind="injected" if by_model and entry.kind == "prompt" else entry.kind,
                key=by_time(time, entry) if time else by_turn(entry),
                session=session,
                # Cline's older histories have no times, but name their folder after the first.
                said_at=time or as_time(task),
                cwd=cwd,
                subagent=subagent,
            )


def _in_task_list(file: Path, session: str) -> Record:
    tasks = as_records(json_at(file.parent.parent.parent / "state/taskHistory.json"))
    return next((task for task in tasks if task.get("id") == session), {})


def _folder(task: Record) -> str | None:
    return as_string(task.get("workspace") or task.get("cwd") or task.get("cwdOnTaskInitialization")) or None


def _is_summary(message: Record) -> bool:
    marked = as_record(message.get("metadata")).get("kind") == "compaction_summary"
    return marked or bool(message.get("isSummary") or message.get("isTruncationMarker"))


def _entries(message: Record, calls: dict[str, Call], source: Source) -> Iterator[Entry]:
    role, content = role_of(message), message.get("content")
    blocks = as_records(content) or [{"type": "text", "text": text_of(content)}]
    source.unknown.update(t for block in blocks if (t := role_of(block, "type")) not in _BLOCKS)
    if _is_summary(message):
        yield Entry("injected", text_of(content))
    elif role == "assistant":
        yield from _assistant(blocks, calls)
    elif role == "user":
        yield from _user(blocks, calls)
    elif message.get("type") != "reasoning":
        source.unknown[f"role {role}"] += 1


def _assistant(blocks: list[Record], calls: dict[str, Call]) -> Iterator[Entry]:
    """Calls are blocks, or else XML in the text. Those have no id, and are known by the tool's name."""
    text = cut_elements(text_of(blocks), "thinking", "think")[0]
    made = {
        name: Call(name, {argument: value.strip() for argument, value in _XML_ARGUMENT.findall(body)})
        for name, body in _XML_CALL.findall(text)
    }
    for block in blocks:
        if block.get("type") == "tool_use":
            made[as_string(block.get("id"))] = Call.of(block.get("name"), block.get("input"))
    calls |= made
    yield Entry("prose", _XML_CALL.sub("", text).strip())
    for call in made.values():
        words = as_record(call.arguments).get(typed.CLINE_TALK.get(call.name, ""))
        yield Entry("prose", text_of(words)) if words else call.entry()


def _user(blocks: list[Record], calls: dict[str, Call]) -> Iterator[Entry]:
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for block in results:
        content = block.get("content")
        outcomes = [item for item in as_records(content) if "success" in item]  # one for each command or file
        text = text_of(content) or text_of([[item.get("result"), item.get("error")] for item in outcomes])
        failed = block.get("is_error") or not all(item["success"] for item in outcomes)
        yield from _result(calls.get(as_string(block.get("tool_use_id")), Call()), text, failed=failed)
    parts: list[list[str]] = []  # a result's heading and its output are separate blocks
    for text in filter(None, map(text_of, blocks)):
        if not parts or typed.CLINE_RESULT.match(text) or text.startswith("[TASK RESUMPTION]"):
            parts.append([])
        parts[-1].append(text)
    for part in parts:
        text = "\n".join(part)
        if heading := typed.CLINE_RESULT.match(text):
            yield from _result(calls.get(heading[1], Call(heading[1])), text)
            continue
        said, attached = typed.split(text, "cline")
        # Once a task runs, the user's words always come in a tag. Bare text is a notice.
        is_notice = (results or "<environment_details>" in text) and not any(map(_ENVELOPE.search, part))
        yield Entry("prompt", said, attached=attached) if said and not is_notice else Entry("injected", text)


def _result(call: Call, text: str, *, failed: object = False) -> Iterator[Entry]:
    heading = typed.CLINE_RESULT.match(text)
    text, environment = cut_elements(text[heading.end() :] if heading else text, "environment_details")
    # An MCP server's output is passed on as it is, and may look like Roo's JSON.
    if "mcp" not in call.name and (feedback := _JSON_FEEDBACK.match(text)):
        yield call.result(text, failed=failed or _FAILED.match(text))
        yield Entry("answer", json.loads(feedback[1], strict=False))
    elif reply := typed.cline_reply(call.name, text):
        yield call.result(text[: reply[0]], failed=failed or _FAILED.match(text))
        yield Entry("answer", text[reply[0] : reply[1]].strip(), attached=text[reply[1] :].partition(">")[2])
    else:
        yield call.result(text, failed=failed or _FAILED.match(text))
    yield Entry("injected", environment)
