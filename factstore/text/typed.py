"""Tells which parts of a user's message they typed, and which were pasted or put there by their agent."""

import re
from collections.abc import Iterator
from typing import Literal

Span = tuple[int, int]
Wrapper = Literal["cline", "cursor"] | None

_PASTE = "pasted_content"
_UNTYPED_TAGS = (
    # Pastes and attachments
    *(_PASTE, "attachments", "attached_files", "image_files", "external_links", "additional_data"),
    *("file_content", "folder_content", "url_content", "site_content", "git_commit", "git_working_state"),
    # The editor and the terminal
    *("ide_selection", "ide_opened_file", "ide_diagnostics", "code_selection", "terminal_selection"),
    *("editorContext", "open_and_recently_viewed_files", "workspace_diagnostics", "terminal_output"),
    *("in-app-browser-context", "response-annotations", "local-command-stdout", "bash-stdout", "bash-stderr"),
    # The environment
    *("environment_details", "environment_context", "user_info", "current_datetime", "mode_notice"),
    *("system-reminder", "system_reminder", "system_notification", "session_context", "hook_context"),
    # Expanded commands and skills
    *("skill", "skill-context", "manually_attached_skills", "cursor_commands", "explicit_instructions"),
)
_TAG = re.compile(rf"<(/?)({'|'.join(_UNTYPED_TAGS)})(\s[^<>]*)?>")
_IN_BACKTICKS = re.compile(r"(?:^|[\s(])`\Z")
_CURSOR_COMMAND = re.compile(r"^--- Cursor Command: .*?(?:^--- End Command ---|\Z)", re.MULTILINE | re.DOTALL)

# Codex puts context under headings, and the typed words last.
_CONTEXT = re.compile(r"\s*(?:# [^\n]*:[ \t]*\n|<)")
_IDE_CONTEXT = "# Context from my IDE setup:"
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)

# Cursor and Cline put the typed words inside a tag. Cline's older tags are words that anybody may use.
_ENVELOPES = r"(?:^|(?<=>))[ \t]*<(user_query|user_input(?= mode=))(?:\s[^<>]*)?>"
_ENVELOPE = re.compile(_ENVELOPES, re.MULTILINE)
_CLINE_ENVELOPE = re.compile(rf"{_ENVELOPES}|^<(task|feedback|answer|user_message)>", re.MULTILINE)
_CLINE_NOTICES = ("[TASK RESUMPTION]", "[ERROR] You did not use a tool")
CLINE_RESULT = re.compile(r"\s*\[([a-z]+(?:_[a-z]+)+|condense)(?: .*?)?\] Result:\s*", re.DOTALL)
# Only at the very start of a result, since further on it may be part of a file that the tool read.
_FEEDBACK = re.compile(r"The user [^\n]*feedback[^\n]*\n<(feedback)>")
_ANSWER = re.compile(r"(?:\[The user [^\n]*\s*)?<(answer|user_message)>")
CLINE_TALK = {  # the tools by which the assistant talks to the user, and the argument that has its words
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
}


def split(text: str, wrapped_by: Wrapper = None) -> tuple[str, str]:
    """Return what was typed, and the rest. `wrapped_by` names an agent that is known to have wrapped it."""
    typed = _typed_spans(text, wrapped_by)
    if typed == [(0, len(text))]:
        return text, ""
    return _joined(text, typed), _joined(text, _gaps(typed, len(text)))


def masked(text: str) -> str:
    """Return the text with spaces for what was not typed, so that the typed words keep their places."""
    kept, at = [], 0
    for start, end in _typed_spans(text):
        kept += [" " * (start - at), text[start:end]]
        at = end
    return "".join(kept)


def cline_reply(tool: str, result: str, start: int = 0) -> Span | None:
    """Return where a Cline tool's result, which begins at `start`, has the user's answer or feedback."""
    opening = _FEEDBACK.match(result, start) or (tool in CLINE_TALK and _ANSWER.match(result, start))
    end = result.find(f"</{opening[1]}>", opening.end()) if opening else -1
    return (opening.end(), end) if opening and end >= 0 else None


def _typed_spans(text: str, wrapped_by: Wrapper = None) -> list[Span]:
    spans = _gaps(sorted(_untyped_elements(text)), len(text))
    first, last = _frame(text, spans, wrapped_by)
    return [(max(start, first), min(end, last)) for start, end in spans if start < last and end > first]


def _frame(text: str, spans: list[Span], wrapped_by: Wrapper) -> Span:
    """Return the part outside of which the agent wrote everything. `spans` are outside untyped elements."""
    if result := CLINE_RESULT.match(text):
        return cline_reply(result[1], text, result.end()) or (0, 0)
    is_notice = text.lstrip().startswith(_CLINE_NOTICES)
    is_cline = wrapped_by == "cline" or is_notice or "<environment_details>\n" in text
    envelope = _CLINE_ENVELOPE if is_cline else _ENVELOPE
    openings = (envelope.search(text, start, end) for start, end in spans if "<" in text)
    if opening := next(filter(None, openings), None):
        closing = _closing(text, spans, opening)
        # A person who shows such a tag has words of their own around it. An agent has only more tags.
        around = text[: opening.start()], text[closing:].partition(">")[2]
        if is_cline or wrapped_by or all(part.lstrip()[:1] in ("", "<") for part in around):
            return opening.end(), closing
    if _CONTEXT.match(text) and (requests := list(_REQUEST.finditer(text))):
        return requests[-1].end(), len(text)
    return (0, 0) if is_notice or text.lstrip().startswith(_IDE_CONTEXT) else (0, len(text))


def _closing(text: str, spans: list[Span], opening: re.Match[str]) -> int:
    """Return where an envelope closes. Both the typed words and a file after them may have the same tag."""
    same = re.compile(rf"<(/?){opening[opening.lastindex or 0]}(?:\s[^<>]*)?>")
    on_own_lines = text.startswith("\n", opening.end())
    depth, last = 1, len(text)
    for tag in (tag for start, end in spans for tag in same.finditer(text, max(start, opening.end()), end)):
        last = tag.start() if tag[1] else last
        if not on_own_lines or text[tag.start() - 1] == "\n":
            depth += -1 if tag[1] else 1
        if not depth:
            break
    return last


def _untyped_elements(text: str) -> Iterator[Span]:
    """Yield the elements, which may overlap. What they hold may look like their own tags."""
    yield from (command.span() for command in _CURSOR_COMMAND.finditer(text))
    opened: dict[str, list[re.Match[str]]] = {}
    last_closed: dict[str, Span] = {}
    for tag in _TAG.finditer(text):
        closes, name, attributes = tag.groups("")
        if attributes.endswith("/"):  # it only names a file
            yield tag.span()
        elif not attributes and _IN_BACKTICKS.search(text[max(tag.start() - 2, 0) : tag.start()]):
            continue  # a person mentions it
        elif not closes:
            opened.setdefault(name, []).append(tag)
        elif opened.get(name) or name in last_closed:
            start = opened[name].pop().start() if opened[name] else last_closed[name][0]
            last_closed[name] = start, tag.end()
            yield last_closed[name]
    for name, tags in opened.items():
        for tag in tags:
            if name == _PASTE and tag[3]:  # it was cut off. Without an id, a person mentions it
                yield tag.start(), len(text)
            elif name in last_closed and _has_own_line(text, tag):  # a tag inside it took its closing tag
                yield tag.start(), max(tag.end(), last_closed[name][1])


def _has_own_line(text: str, tag: re.Match[str]) -> bool:
    return text.startswith("\n", tag.end()) and (tag.start() == 0 or text[tag.start() - 1] == "\n")


def _gaps(spans: list[Span], length: int) -> list[Span]:
    gaps, at = [], 0
    for start, end in [*spans, (length, length)]:
        if start > at:
            gaps.append((at, start))
        at = max(at, end)
    return gaps


def _joined(text: str, spans: list[Span]) -> str:
    return "\n".join(filter(None, (text[start:end].strip() for start, end in spans)))
