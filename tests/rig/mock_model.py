"""A scripted model server on 127.0.0.1: Anthropic Messages, OpenAI Responses, Gemini."""

from __future__ import annotations

import json
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

# Phrases by which each client's compaction request is told from an ordinary turn.
COMPACTION_MARKERS = (
    "create a detailed summary of the conversation",
    "CONTEXT CHECKPOINT COMPACTION",
    "<state_snapshot>",
)
SUMMARY = "<summary>Mock summary: add() in calc.py was fixed; one check still fails.</summary>"


@dataclass(frozen=True)
class Step:
    """One model reply: text, a tool call, or both."""

    text: str = ""
    tool: str | None = None
    input: Json | str = field(default_factory=dict)  # a string is a Codex free-form call
    namespace: str | None = None  # Codex only, e.g. "mcp__ember"
    when: str = ""  # use this step only for a request containing this text
    input_tokens: int = 100  # reported usage; a large value provokes auto-compaction
    delay_s: float = 0.0


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def _anthropic_message(step: Step, model: str) -> Json:
    content: list[Json] = [{"type": "text", "text": step.text}] if step.text else []
    if step.tool:
        content.append({"type": "tool_use", "id": _id("toolu"), "name": step.tool, "input": step.input})
    return {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "tool_use" if step.tool else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": step.input_tokens, "output_tokens": 10},
    }


def _anthropic_events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _responses_events(step: Step) -> Iterator[Json]:
    items: list[Json] = []
    if step.text:
        content = [{"type": "output_text", "text": step.text}]
        items.append({"type": "message", "id": _id("msg"), "role": "assistant", "content": content})
    if step.tool:
        call: Json = {"call_id": _id("call"), "name": step.tool}
        if step.namespace:
            call["namespace"] = step.namespace
        if isinstance(step.input, str):
            items.append({"type": "custom_tool_call", **call, "input": step.input})
        else:
            items.append({"type": "function_call", **call, "arguments": json.dumps(step.input)})
    response_id = _id("resp")
    yield {"type": "response.created", "response": {"id": response_id}}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    tokens = step.input_tokens
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    yield {"type": "response.completed", "response": {"id": response_id, "usage": usage}}


def _gemini_response(step: Step) -> Json:
    parts: list[Json] = [{"text": step.text}] if step.text else []
    if step.tool:
        parts.append({"functionCall": {"name": step.tool, "args": step.input}})
    tokens = step.input_tokens
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": tokens,
            "candidatesTokenCount": 10,
            "totalTokenCount": tokens + 10,
        },
    }


def classify(path: str, body: Json) -> str:
    """Name a request: a "turn" takes the next step, a "side" call only a step with `when`."""
    if not path.endswith(("/messages", "/responses", ":generateContent", ":streamGenerateContent")):
        return "other"
    history = body.get("messages") or body.get("input") or body.get("contents") or []
    last_user = [item for item in history if item.get("role") == "user"][-1:]
    if any(marker in json.dumps(last_user) for marker in COMPACTION_MARKERS):
        return "compaction"
    if path.endswith(":generateContent") or (path.endswith("/messages") and not body.get("tools")):
        return "side"  # titles, routing, loop checks
    return (
        "side" if "single-line task title" in json.dumps(last_user) else "turn"
    )  # Codex's terminal asks for one


class MockModel(ThreadingHTTPServer):
    """Serves `steps` in order and keeps every request in `requests`. A context manager."""

    daemon_threads = True

    def __init__(self, steps: Sequence[Step]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.requests: list[Json] = []
        self._steps = list(steps)
        self._lock = threading.Lock()

    def __enter__(self) -> MockModel:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, path: str, body: Json) -> Step:
        """Record the request and choose its reply."""
        kind = classify(path, body)
        with self._lock:
            self.requests.append({"time": time.time(), "kind": kind, "path": path, "body": body})
            if kind == "compaction":
                return Step(text=SUMMARY)
            if kind != "other":
                text = json.dumps(body, ensure_ascii=False)
                for index, step in enumerate(self._steps):
                    if step.when in text and (step.when or kind == "turn"):
                        return self._steps.pop(index)
        return Step(text="OK.")


class _Handler(BaseHTTPRequestHandler):
    server: MockModel

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: stdout belongs to the report."""

    def do_GET(self) -> None:
        self.server.answer(self.path, {})
        self._json({"error": {"message": "not mocked"}}, status=404)

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}")
        step = self.server.answer(path, body)
        time.sleep(step.delay_s)
        if path.endswith("/messages"):
            message = _anthropic_message(step, body.get("model", "mock"))
            if body.get("stream"):
                self._sse(list(_anthropic_events(message)))
            else:
                self._json(message)
        elif path.endswith("/responses"):
            self._sse(list(_responses_events(step)))
        elif path.endswith(":streamGenerateContent"):
            self._sse([_gemini_response(step)])
        elif path.endswith(":generateContent"):
            self._json(_gemini_response(step))
        elif path.endswith(("/count_tokens", ":countTokens")):
            self._json({"input_tokens": 100, "totalTokens": 100})
        else:
            self._json({"error": {"message": "not mocked"}}, status=404)

    def _json(self, value: Json, status: int = 200) -> None:
        self._send(status, "application/json", json.dumps(value))

    def _sse(self, events: Sequence[Json]) -> None:
        frames = (
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        self._send(200, "text/event-stream", "".join(frames))

    def _send(self, status: int, content_type: str, text: str) -> None:
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
