"""Tells which parts of a user's message they typed, and which were pasted or put there by their agent."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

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

# Codex puts context under headings, and the typed words last.
_CONTEXT = re.compile(r"\s*(?:# [^\n]*:[ \t]*\n|<)")
_IDE_CONTEXT = "# Context from my IDE setup:"
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)

# Cursor and Cline put the typed words inside a tag. Cline's older tags are words that anybody may use.
_ENVELOPE = re.compile(r"(?:^|(?<=>))[ \t]*<(user_query|user_input(?= mode=))(?:\s[^<>]*)?>", re.MULTILINE)
_CLINE_ENVELOPE = re.compile(r"^<(task|feedback|answer|user_message)>", re.MULTILINE)
_CLINE_NOTICES = ("[TASK RESUMPTION]", "[ERROR] You did not use a tool")
CLINE_RESULT = re.compile(r"\s*\[([a-z]+(?:_[a-z]+)+|condense)(?: .*?)?\] Result:\s*", re.DOTALL)
# Only at the very start of a result, since further on it may be part of a file that the tool read.
_FEEDBACK = re.compile(r"The user [^\n]*feedback[^\n]*\n<(feedback)>")
_ANSWER = re.compile(r"(?:\[The user [^\n]*\s*)?<(answer|user_message)>")
_CLINE_QUESTIONS = ("ask_followup_question", "plan_mode_respond", "plan_mode_response", "attempt_completion")


def split(text: str, *, cline: bool = False) -> tuple[str, str]:
    """Return what was typed, and the rest. `cline` says that the text is known to be from that agent."""
    typed = _typed_spans(text, cline)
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
    opening = _FEEDBACK.match(result, start) or (tool in _CLINE_QUESTIONS and _ANSWER.match(result, start))
    end = result.find(f"</{opening[1]}>", opening.end()) if opening else -1
    return (opening.end(), end) if opening and end >= 0 else None


def _typed_spans(text: str, cline: bool = False) -> list[Span]:
    spans = _gaps(sorted(_untyped_elements(text)), len(text))
    first, last = _frame(text, spans, cline)
    return [(max(start, first), min(end, last)) for start, end in spans if start < last and end > first]


def _frame(text: str, spans: list[Span], cline: bool) -> Span:
    """Return the part outside of which the agent wrote everything. `spans` are outside untyped elements."""
    if result := CLINE_RESULT.match(text):
        return cline_reply(result[1], text, result.end()) or (0, 0)
    is_notice = text.lstrip().startswith(_CLINE_NOTICES)
    is_cline = cline or is_notice or "<environment_details>" in text
    for start, end in spans if "<" in text else ():
        if opening := _ENVELOPE.search(text, start, end) or (
            is_cline and _CLINE_ENVELOPE.search(text, start, end)
        ):
            closings = (text.rfind(f"</{opening[1]}>", max(a, opening.end()), b) for a, b in spans[::-1])
            return opening.end(), next((at for at in closings if at >= 0), len(text))
    if _CONTEXT.match(text) and (requests := list(_REQUEST.finditer(text))):
        return requests[-1].end(), len(text)
    return (0, 0) if is_notice or text.lstrip().startswith(_IDE_CONTEXT) else (0, len(text))


def _untyped_elements(text: str) -> Iterator[Span]:
    """Yield the elements, which may overlap. What they hold may look like their own tags."""
    opened: dict[str, list[re.Match[str]]] = {}
    last_closed: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        closes, name = tag[1], tag[2]
        if not closes:
            opened.setdefault(name, []).append(tag)
            continue
        if opened.get(name):
            last_closed[name] = opened[name].pop().start()
        if name in last_closed:
            yield last_closed[name], tag.end()
    # A paste may be cut off. A tag without an id is a person who mentions it.
    yield from ((tag.start(), len(text)) for tag in opened.get(_PASTE, ()) if tag[3])


def _gaps(spans: list[Span], length: int) -> list[Span]:
    gaps, at = [], 0
    for start, end in [*spans, (length, length)]:
        if start > at:
            gaps.append((at, start))
        at = max(at, end)
    return gaps


def _joined(text: str, spans: list[Span]) -> str:
    return "\n".join(filter(None, (text[start:end].strip() for start, end in spans)))
