"""One small conversation in every format: prompts, replies, an edit, a failed command and injected text."""

import json

from helpers import claude, jsonl, tool_result, tool_use

CWD = "/code/shop"
PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"
ASK, DONE, YES = "Fix the cart, it’s broken", "The cart is fixed", "yes"
SPEECH = [("prompt", ASK), ("prose", DONE), ("prompt", YES), ("prose", "Next?"), ("prompt", YES)]


def at(second):
    return f"2026-03-01T10:00:{second:02}Z"


def claude_code(session="s1", cwd=CWD):
    turns = [
        ("user", f"<system-reminder>INJECTED</system-reminder>{ASK}"),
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
        message("developer", "INJECTED"),
        message("user", ASK),
        {"type": "reasoning", "summary": [{"text": "INJECTED"}]},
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
    context = f"<environment_context><cwd>{cwd}</cwd>INJECTED</environment_context>"
    opening = [{"id": "s1", "timestamp": at(0)}, {"record_type": "state"}]
    return jsonl([*opening, {"type": "message", "role": "user", "content": context}, *responses_items()])


def pi(session="s1", cwd=CWD):
    calls = [
        {"type": "toolCall", "id": "a", "name": "edit", "arguments": {"path": "cart.py"}},
        {"type": "toolCall", "id": "b", "name": "bash", "arguments": {"command": "pytest"}},
    ]
    messages = [
        {"role": "user", "content": f'<skill name="x">INJECTED</skill>\n{ASK}'},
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
        {"type": "user", "content": [{"text": f"{ASK}<hook_context>INJECTED</hook_context>"}]},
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
        ("user", [{"type": "text", "text": ASK}, {"type": "text", "text": "INJECTED", "synthetic": True}]),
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
        f"\n# aider chat started at 2026-03-01 10:00:00\n\n> INJECTED  \n\n#### /add cart.py  \n\n#### /ask {ASK}  \n\n"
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
    nodes["n0"] = node(None, "user", "INJECTED", metadata={"is_visually_hidden_from_conversation": True})
    nodes["regenerated"] = node("n1", "assistant", "INJECTED")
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
            {"role": "system", "content": "INJECTED"},
            {
                "role": "User",
                "content": [{"type": "text", "text": ASK}, {"type": "image_url", "image_url": "INJECTED"}],
            },
            {"role": "assistant", "content": None, "tool_calls": calls},
            {"role": "tool", "tool_call_id": "a", "content": "edited"},
            {"role": "user", "content": "<returncode>1</returncode>INJECTED"},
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
            {"type": "system", "content": "INJECTED"},
            {"lc": 1, "type": "constructor", "id": ["langchain", "HumanMessage"], "kwargs": {"content": ASK}},
            {"type": "ai", "data": {"content": "", "tool_calls": calls}},
            {"type": "tool", "tool_call_id": "a", "content": "edited"},
            {"type": "tool", "tool_call_id": "b", "content": "1 failed", "status": "error"},
            *_rest("human", "ai", "type"),
        ]
    )


def pydantic_ai():
    parts = [
        {"part_kind": "system-prompt", "content": "INJECTED"},
        {"part_kind": "user-prompt", "content": ASK, "timestamp": at(1)},
        {"part_kind": "tool-call", "tool_call_id": "a", "tool_name": "edit", "args": '{"path": "cart.py"}'},
        {"part_kind": "tool-return", "tool_call_id": "a", "content": {"edited": True}},
        {"part_kind": "tool-call", "tool_call_id": "b", "tool_name": "sh", "args": {"cmd": "pytest"}},
        {"part_kind": "retry-prompt", "tool_call_id": "b", "content": "INJECTED"},
        *(
            {"part_kind": "user-prompt" if kind == "prompt" else "text", "content": text}
            for kind, text in SPEECH[1:]
        ),
    ]
    return json.dumps([{"kind": "request", "parts": [part]} for part in parts])


def responses():
    return json.dumps(responses_items())


def plain_text():
    return "System: INJECTED\n" + "".join(
        f"{'User' if k == 'prompt' else 'Assistant'}: {t}\n\n" for k, t in SPEECH
    )


LOGS = [claude_code, codex, old_codex, pi, gemini_log, aider, openai_chat]
ALL = [*LOGS, gemini_json, opencode, chatgpt, anthropic, langchain, pydantic_ai, responses, plain_text]
