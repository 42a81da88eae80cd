"""A scripted model that speaks the streaming protocols of Anthropic, OpenAI and Gemini."""

import json
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread
from typing import Any

Json = dict[str, Any]

LAST_WORDS = "done"
SUBAGENT_TASK = "work as a subagent"


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json | str
    """Text is for the tools of Codex that take no JSON."""
    namespace: str | None = None
    """Codex groups some of its tools."""


def named_events(events: Iterable[tuple[str, Json]]) -> str:
    return "".join(
        f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in events
    )


def anthropic(call: ToolCall | None, serial: int) -> str:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": LAST_WORDS}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message: Json = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "m"}
    message |= {"content": [], "stop_reason": None, "usage": usage}
    end = {"stop_reason": "tool_use" if call else "end_turn"}
    return named_events(
        [
            ("message_start", {"message": message}),
            ("content_block_start", {"index": 0, "content_block": block}),
            ("content_block_delta", {"index": 0, "delta": delta}),
            ("content_block_stop", {"index": 0}),
            ("message_delta", {"delta": end, "usage": usage}),
            ("message_stop", {}),
        ]
    )


def responses(call: ToolCall | None, serial: int) -> str:
    item: Json
    if call is None:
        item = {"type": "message", "role": "assistant", "id": f"msg_{serial}"}
        item["content"] = [{"type": "output_text", "text": LAST_WORDS}]
    else:
        item = {"name": call.name, "call_id": f"call_{serial}"}
        if call.namespace:
            item["namespace"] = call.namespace
        if isinstance(call.arguments, str):
            item |= {"type": "custom_tool_call", "input": call.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    response = {"id": f"resp_{serial}", "usage": usage}
    return named_events(
        [
            ("response.created", {"response": response}),
            ("response.output_item.done", {"item": item}),
            ("response.completed", {"response": response}),
        ]
    )


def gemini(call: ToolCall | None, _serial: int) -> str:
    part: Json = {"text": LAST_WORDS}
    if call:
        part = {"functionCall": {"name": call.name, "args": call.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


# By how the path of a request ends.
PROTOCOLS: dict[str, Callable[[ToolCall | None, int], str]] = {
    "/v1/messages": anthropic,
    "/v1/responses": responses,
    ":streamGenerateContent": gemini,
}


class MockModel(ThreadingHTTPServer):
    """Answers each request with the next call of `script`, and with text when there is none."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: deque[ToolCall] = deque()
        self.subagent_script: deque[ToolCall] = deque()
        """For a conversation that began with `SUBAGENT_TASK`."""
        self.fails_after_script = False
        """Whether to answer with an error, not with text, when there is no call."""
        self.requests: list[str] = []
        self.serials = count()
        Thread(target=self.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def next_call(self, body: str) -> ToolCall | None:
        request = json.loads(body)
        # A request on the side, as for a title, offers no tools. Codex may list them in `input`.
        if not request.get("tools") and "input" not in request:
            return None
        self.requests.append(body)
        script = self.subagent_script if is_subagents(request) else self.script
        return script.popleft() if script else None


def is_subagents(request: Json) -> bool:
    """Its caller's requests hold the task too, but not as the user's words."""
    messages = request.get("messages") or request.get("input") or []
    said = [message["content"] for message in messages if message.get("role") == "user"]
    parts = [part for content in said if isinstance(content, list) for part in content]
    return SUBAGENT_TASK in [*said, *(part.get("text") for part in parts)]


class Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        protocol = next((it for end, it in PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:
            self.send_error(404)
            return
        call = self.server.next_call(body.decode())
        if call is None and self.server.fails_after_script:
            self.send_error(400)
            return
        stream = protocol(call, next(self.server.serials)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream)

    def log_message(self, *_: object) -> None:
        """Keeps requests out of the tests' output."""
