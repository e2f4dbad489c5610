"""One small conversation in every format: prompts, replies, an edit, a failed command and injected text."""

import json
import sqlite3
from contextlib import closing
from itertools import zip_longest

from factstore.transcripts.opening import zstd
from helpers import claude, jsonl, tool_result, tool_use

CWD = "/code/shop"
PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"
ASK, DONE, YES = "Fix the cart, it’s broken", "The cart is fixed", "yes"
INJECTED = "INJECTED"  # stands wherever a format has text that nobody typed
SPEECH = [("prompt", ASK), ("prose", DONE), ("prompt", YES), ("prose", "Next?"), ("prompt", YES)]


def at(second):
    return f"2026-03-01T10:00:{second:02}Z"


def claude_code(session="s1", cwd=CWD):
    turns = [
        ("user", f"<system-reminder>{INJECTED}</system-reminder>{ASK}"),
        ("assistant", tool_use("a", "Edit", file_path="cart.py")),
        ("user", tool_result("a", "edited")),
        ("assistant", tool_use("b", "Bash", command="pytest")),
        ("user", tool_result("b", "1 failed", failed=True)),
        *(("user" if kind == "prompt" else "assistant", text) for kind, text in SPEECH[1:]),
    ]
    return jsonl(claude(n, *turn, session=session, cwd=cwd) for n, turn in enumerate(turns))


def responses_items():
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    return [
        message("developer", INJECTED),
        message("user", ASK),
        {"type": "reasoning", "summary": [{"text": INJECTED}]},
        {"type": "custom_tool_call", "call_id": "a", "name": "apply_patch", "input": PATCH},
        {"type": "custom_tool_call_output", "call_id": "a", "output": "Success."},
        {"type": "function_call", "call_id": "b", "name": "shell", "arguments": '{"command": ["pytest"]}'},
        {"type": "function_call_output", "call_id": "b", "output": "Exit code: 1\n1 failed"},
        *(message("user" if kind == "prompt" else "assistant", text) for kind, text in SPEECH[1:]),
    ]


def codex(session="s1", cwd=CWD):
    header = {"id": session, "cwd": cwd, "timestamp": at(0)} | (
        {"forked_from_id": "s1"} if session == "fork" else {}
    )
    records = [("session_meta", header)]
    for item in responses_items():
        if item.get("role") == "user":
            text = item["content"][0]["text"]
            records.append(("turn_context", {"turn_id": f"019ca8d7-7900-7000-8000-{len(records):012}"}))
            records += [("response_item", item), ("event_msg", {"type": "user_message", "message": text})]
        elif item.get("role") == "assistant":
            event = {"type": "item_completed", "item": {"type": "AgentMessage", "content": item["content"]}}
            records += [("event_msg", event), ("response_item", item)]
        else:
            records.append(("response_item", item))
    records.append(("compacted", {"replacement_history": responses_items()}))
    return jsonl(
        {"timestamp": at(n), "type": type_, "payload": payload} for n, (type_, payload) in enumerate(records)
    )


def old_codex(cwd=CWD):
    context = f"<environment_context><cwd>{cwd}</cwd>{INJECTED}</environment_context>"
    opening = [{"id": "s1", "timestamp": at(0)}, {"record_type": "state"}]
    return jsonl([*opening, {"type": "message", "role": "user", "content": context}, *responses_items()])


def pi(session="s1", cwd=CWD):
    calls = [
        {"type": "toolCall", "id": "a", "name": "edit", "arguments": {"path": "cart.py"}},
        {"type": "toolCall", "id": "b", "name": "bash", "arguments": {"command": "pytest"}},
    ]
    messages = [
        {"role": "user", "content": f'<skill name="x">{INJECTED}</skill>\n{ASK}'},
        {"role": "assistant", "content": calls},
        {"role": "toolResult", "toolCallId": "a", "content": "edited"},
        {"role": "toolResult", "toolCallId": "b", "content": "1 failed", "isError": True},
        *(
            {"role": "user" if kind == "prompt" else "assistant", "content": text}
            for kind, text in SPEECH[1:]
        ),
    ]
    entries = (
        {"type": "message", "id": f"{session}{n}", "timestamp": at(n), "message": m}
        for n, m in enumerate(messages)
    )
    return jsonl([{"type": "session", "id": session, "cwd": cwd}, *entries])


def gemini_messages():
    calls = [
        {"name": "replace", "args": {"file_path": "cart.py"}, "status": "success", "resultDisplay": "edited"},
        {
            "name": "run_shell_command",
            "args": {"command": "pytest"},
            "status": "error",
            "resultDisplay": "1 failed",
        },
    ]
    messages = [
        {"type": "user", "content": [{"text": f"{ASK}<hook_context>{INJECTED}</hook_context>"}]},
        {"type": "gemini", "content": "", "toolCalls": calls},
        *({"type": "user" if kind == "prompt" else "gemini", "content": text} for kind, text in SPEECH[1:]),
    ]
    return [{"id": f"m{n}", "timestamp": at(n), **message} for n, message in enumerate(messages)]


def gemini_json(project="hash", messages=None):
    return json.dumps(
        {"sessionId": "s1", "projectHash": project, "messages": messages or gemini_messages()}, indent=2
    )


def gemini_log():
    first, second, *rest = gemini_messages()
    restated = {"$set": {"messages": [{**message, "id": f"new-{message['id']}"} for message in rest]}}
    return jsonl(
        [
            {"sessionId": "s1", "projectHash": "hash"},
            first,
            {**second, "toolCalls": []},
            second,
            *rest,
            restated,
        ]
    )


def opencode_messages():
    def tool(name, status, **arguments):
        return {
            "type": "tool",
            "tool": name,
            "state": {"status": status, "input": arguments, "output": "output"},
        }

    turns = [
        ("user", [{"type": "text", "text": ASK}, {"type": "text", "text": INJECTED, "synthetic": True}]),
        (
            "assistant",
            [tool("edit", "completed", filePath="cart.py"), tool("bash", "error", command="pytest")],
        ),
        *(
            ("user" if kind == "prompt" else "assistant", [{"type": "text", "text": text}])
            for kind, text in SPEECH[1:]
        ),
    ]
    return [
        {"info": {"id": f"msg_{n}", "role": role, "time": {"created": 1772359200000 + n}}, "parts": parts}
        for n, (role, parts) in enumerate(turns)
    ]


def opencode():
    return json.dumps({"info": {"id": "ses_1", "directory": CWD}, "messages": opencode_messages()}, indent=1)


def aider():
    return (
        f"\n# aider chat started at 2026-03-01 10:00:00\n\n> {INJECTED}  \n\n#### /add cart.py  \n\n#### /ask {ASK}  \n\n"
        f"#### {ASK}  \n\n{DONE}\n\n> Applied edit to cart.py  \n\n#### yes  \n\nNext?\n\n#### yes  \n"
    )


def chatgpt():
    def node(parent, role, text, **more):
        content = {"content_type": "text", "parts": [text]}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content, **more}}

    nodes = {
        f"n{n + 1}": node(f"n{n}", "user" if k == "prompt" else "assistant", t)
        for n, (k, t) in enumerate(SPEECH)
    }
    nodes["n0"] = node(None, "user", INJECTED, metadata={"is_visually_hidden_from_conversation": True})
    nodes["regenerated"] = node("n1", "assistant", INJECTED)
    return json.dumps([{"id": "c1", "create_time": 1772359200.5, "mapping": nodes, "current_node": "n5"}])


def _rest(user="user", assistant="assistant", field="role"):
    return [{field: user if kind == "prompt" else assistant, "content": text} for kind, text in SPEECH[1:]]


def openai_chat():
    calls = [
        {"id": "a", "function": {"name": "write_file", "arguments": '{"path": "cart.py"}'}},
        {"id": "b", "function": {"name": "shell", "arguments": '{"command": "pytest"}'}},
    ]
    return jsonl(
        [
            {"role": "system", "content": INJECTED},
            {
                "role": "User",
                "content": [{"type": "text", "text": ASK}, {"type": "image_url", "image_url": INJECTED}],
            },
            {"role": "assistant", "content": None, "tool_calls": calls},
            {"role": "tool", "tool_call_id": "a", "content": "edited"},
            {"role": "user", "content": f"<returncode>1</returncode>{INJECTED}"},
            *_rest(),
        ]
    )


def anthropic():
    return json.dumps([json.loads(line)["message"] for line in claude_code().splitlines()])


def langchain():
    calls = [
        {"id": "a", "name": "edit", "args": {"path": "cart.py"}},
        {"id": "b", "name": "sh", "args": {"cmd": "pytest"}},
    ]
    return json.dumps(
        [
            {"type": "system", "content": INJECTED},
            {"lc": 1, "type": "constructor", "id": ["langchain", "HumanMessage"], "kwargs": {"content": ASK}},
            {"type": "ai", "data": {"content": "", "tool_calls": calls}},
            {"type": "tool", "tool_call_id": "a", "content": "edited"},
            {"type": "tool", "tool_call_id": "b", "content": "1 failed", "status": "error"},
            *_rest("human", "ai", "type"),
        ]
    )


def pydantic_ai():
    parts = [
        {"part_kind": "system-prompt", "content": INJECTED},
        {"part_kind": "user-prompt", "content": ASK, "timestamp": at(1)},
        {"part_kind": "tool-call", "tool_call_id": "a", "tool_name": "edit", "args": '{"path": "cart.py"}'},
        {"part_kind": "tool-return", "tool_call_id": "a", "content": {"edited": True}},
        {"part_kind": "tool-call", "tool_call_id": "b", "tool_name": "sh", "args": {"cmd": "pytest"}},
        {"part_kind": "retry-prompt", "tool_call_id": "b", "content": INJECTED},
        *(
            {"part_kind": "user-prompt" if kind == "prompt" else "text", "content": text}
            for kind, text in SPEECH[1:]
        ),
    ]
    return json.dumps([{"kind": "request", "parts": [part]} for part in parts])


def responses():
    return json.dumps(responses_items())


def plain_text():
    return f"System: {INJECTED}\n" + "".join(
        f"{'User' if k == 'prompt' else 'Assistant'}: {t}\n\n" for k, t in SPEECH
    )


def copilot_cli(session="s1", cwd=CWD):
    def tool(id, name, output, **arguments):
        yield "tool.execution_start", {"toolCallId": id, "toolName": name, "arguments": arguments}
        yield "tool.execution_complete", {"toolCallId": id, "success": True, "result": {"content": output}}

    events = [
        ("session.start", {"sessionId": session, "context": {"cwd": cwd}}),
        ("system.message", {"content": INJECTED}),
        ("user.message", {"content": ASK, "transformedContent": f"{ASK}\n{INJECTED}"}),
        ("user.message", {"content": INJECTED, "source": "skill-cart"}),
        ("user.message", {"content": INJECTED, "parentToolCallId": "c"}),
        *tool("a", "edit", "edited", path="cart.py"),
        *tool("b", "bash", "1 failed\n<exited with exit code 1>", command="pytest"),
        *((f"{message['role']}.message", {"content": message["content"]}) for message in _rest()),
    ]
    return jsonl({"type": t, "data": d, "id": f"e{n}", "timestamp": at(n)} for n, (t, d) in enumerate(events))


def _vscode_requests():
    def tool(id, name, **more):
        return {"kind": "toolInvocationSerialized", "toolCallId": id, "toolId": name, **more}

    terminal = {"commandLine": {"original": "pytest"}, "terminalCommandState": {"exitCode": 1}}
    work = [
        {"kind": "thinking", "value": "Hmm"},
        tool("a", "copilot_replaceString", invocationMessage="Editing"),
        {"kind": "textEditGroup", "uri": {"path": "cart.py"}},
        tool("b", "run_in_terminal", toolSpecificData=terminal),
        {"value": DONE[:4]},
        {"value": DONE[4:]},
    ]
    said = [text for _, text in SPEECH[2:]]
    turns = [(ASK, work), *zip_longest(said[::2], [[{"value": text}] for text in said[1::2]], fillvalue=[])]
    attached = {"variables": [{"kind": "paste", "code": INJECTED}]}
    return [
        {
            "requestId": f"r{n}",
            "timestamp": at(n),
            "message": {"text": text},
            "variableData": attached,
            "response": parts,
        }
        for n, (text, parts) in enumerate(turns)
    ]


def vscode_export():
    return json.dumps({"responderUsername": "GitHub Copilot", "requests": _vscode_requests()}, indent=1)


def vscode_log(session="s1"):
    edits = [{"kind": 0, "v": {"sessionId": session, "requests": []}}]
    for n, request in enumerate(_vscode_requests()):
        edits.append({"kind": 2, "k": ["requests"], "v": [{**request, "response": [{"kind": "thinking"}]}]})
        edits.append({"kind": 2, "k": ["requests", n, "response"], "v": request["response"], "i": 0})
    return jsonl([*edits, {"kind": 1, "k": ["customTitle"], "v": "Cart"}, {"kind": 3, "k": ["customTitle"]}])


def _in_cursor(text):
    return f"<rules>{INJECTED}</rules>\n<user_query>\n{text}\n</user_query>"


def cursor():
    time = "<timestamp>Sunday, Mar 1, 2026, 1:00 PM (UTC+3)</timestamp>\n"
    calls = [*tool_use("", "StrReplace", path="cart.py"), *tool_use("", "Shell", command="pytest")]
    turns = [("user", time + _in_cursor(ASK)), ("assistant", calls)]
    turns += [("user", _in_cursor(t)) if kind == "prompt" else ("assistant", t) for kind, t in SPEECH[1:]]
    return jsonl([*({"role": role, "message": {"content": c}} for role, c in turns), {"type": "turn_ended"}])


def cursor_text():
    work = f"[Tool call] Write\n  path: cart.py\n[Tool call] Shell\n  command: pytest\n[Tool result] Shell\n{INJECTED}"
    first, *rest = (
        f"user:\n{_in_cursor(t)}" if kind == "prompt" else f"assistant:\n{t}" for kind, t in SPEECH
    )
    return "\n\n".join([first, f"assistant:\n[Thinking] Hmm\n{work}", *rest]) + "\n"


def database(script, rows):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(script)
        for table, *values in rows:
            values = [json.dumps(value) if isinstance(value, dict) else value for value in values]
            db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)
        db.commit()
        return db.serialize()


def cursor_database(session="s1", cwd=CWD, began="2026-03-01T10:00:00Z"):
    edit = {"name": "edit_file", "rawArgs": '{"target_file": "cart.py"}', "status": "completed"}
    test = {"name": "run_terminal_cmd", "params": '{"command": "pytest"}', "status": "error"}
    bubbles = [
        {
            "type": 1,
            "text": ASK,
            "context": {"selections": [{"text": INJECTED}]},
            "workspaceProjectDir": cwd,
        },
        *({"type": 2, "toolFormerData": tool} for tool in (edit, test)),
        *({"type": 1 if kind == "prompt" else 2, "text": text} for kind, text in SPEECH[1:]),
    ]
    chat = {"createdAt": began, "fullConversationHeadersOnly": [{"bubbleId": n} for n in range(len(bubbles))]}
    rows = [
        (f"composerData:{session}", chat),
        ("composerData:deleted", None),
        (f"bubbleId:{session}:undone", {"type": 1, "text": INJECTED}),
        *reversed([(f"bubbleId:{session}:{n}", bubble) for n, bubble in enumerate(bubbles)]),
    ]
    table = "CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"
    return database(table, [("cursorDiskKV", *row) for row in rows])


def opencode_2(session="ses_2", cwd=CWD):
    def tool(name, status, **arguments):
        return {"type": "tool", "name": name, "state": {"status": status, "input": arguments}}

    messages = [
        ("user", {"text": ASK}),
        ("synthetic", {"text": INJECTED}),
        ("model-switched", {}),
        (
            "assistant",
            {"content": [tool("edit", "completed", path="cart.py"), tool("bash", "error", command="pytest")]},
        ),
        *(
            ("user", {"text": t})
            if kind == "prompt"
            else ("assistant", {"content": [{"type": "text", "text": t}]})
            for kind, t in SPEECH[1:]
        ),
    ]
    tables = """
        CREATE TABLE session (id);
        CREATE TABLE session_v2 (id, parent_id, directory, time_updated);
        CREATE TABLE session_message (id, session_id, type, seq, time_updated, data);
    """
    rows = [
        ("session_message", n, session, type_, n, 1, {**data, "time": {"created": 1772360000000 + n}})
        for n, (type_, data) in enumerate(messages)
    ]
    return database(tables, [("session_v2", session, None, cwd, 1), *rows])


def cline(cwd=CWD):
    def said(*texts):
        details = f"<environment_details>\n{INJECTED}\n# Current Working Directory ({cwd}) Files\n</environment_details>"
        return {"role": "user", "content": [{"type": "text", "text": text} for text in (*texts, details)]}

    def did(text):
        return {"role": "assistant", "content": text}

    return json.dumps(
        [
            said(
                f"<task>\n{ASK}\n</task>\n\n<file_content path='a'>\n<task>{INJECTED}</task>\n</file_content>"
            ),
            did("<thinking>Hmm</thinking><write_to_file><path>cart.py</path></write_to_file>"),
            said("[write_to_file for 'cart.py'] Result:", f"Saved.\n<feedback>\n{INJECTED}\n</feedback>"),
            did("<execute_command>\n<command>pytest</command>\n</execute_command>"),
            said("[execute_command for 'pytest'] Result:", "Command failed with exit code 1."),
            did(f"<attempt_completion><result>{DONE}</result></attempt_completion>"),
            said(f"[ERROR] You did not use a tool in your previous response! {INJECTED}"),
            *(
                said(f"[TASK RESUMPTION] {INJECTED}", f"<user_message>\n{text}\n</user_message>")
                if kind == "prompt"
                else did(text)
                for kind, text in SPEECH[2:]
            ),
        ]
    )


def new_cline(session="s1"):
    messages = json.loads(anthropic())
    messages[0]["content"] = f'<mode_notice>{INJECTED}</mode_notice><user_input mode="act">{ASK}</user_input>'
    messages = [{**message, "ts": 1772359200000 + n} for n, message in enumerate(messages)]
    return json.dumps({"sessionId": session, "agent": "lead", "messages": messages})


def claude_ai():
    messages = [
        {
            "uuid": f"m{n}",
            "parent_message_uuid": f"m{n - 1}",
            "sender": "human" if kind == "prompt" else "assistant",
            "created_at": at(n),
            "content": [{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": text}],
            "attachments": [{"extracted_content": INJECTED}],
        }
        for n, (kind, text) in enumerate(SPEECH)
    ]
    edited = {**messages[2], "uuid": "edited", "content": [{"type": "text", "text": INJECTED}]}
    return json.dumps([{"uuid": "c1", "chat_messages": [edited, *reversed(messages)]}])


def zipped_codex(session="s1", cwd=CWD):
    return zstd.compress(codex(session, cwd).encode())


LOGS = [claude_code, codex, old_codex, pi, gemini_log, aider, openai_chat, copilot_cli, vscode_log, cursor]
TEXTS = [
    *(*LOGS, gemini_json, opencode, chatgpt, anthropic, langchain, pydantic_ai, responses, plain_text),
    *(vscode_export, cursor_text, cline, new_cline, claude_ai),
]
ALL = [*TEXTS, cursor_database, opencode_2, zipped_codex]
