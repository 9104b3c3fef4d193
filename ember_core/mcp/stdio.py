"""The server over stdin and stdout, until stdin ends."""

import io
import json
import re
from collections.abc import AsyncIterable
from typing import BinaryIO

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from ember_core.mcp.server import Service

MAX_REQUEST = 4 * 2**20  # characters, as over HTTP
LAST_ANSWERS_SECONDS = 10.0
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Requests(io.TextIOWrapper):
    """Lines of JSON that the SDK can parse, or else answer."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(MAX_REQUEST)
        if len(line) == MAX_REQUEST and not line.endswith("\n"):
            return self._too_long(line)
        return _without_half_characters(line) if _SURROGATE.search(line) else line

    def _too_long(self, start: str) -> str:
        """Skip the rest of the line, and put an invalid request with its id in its place."""
        end = start
        while not end.endswith("\n") and (more := super().readline(MAX_REQUEST)):
            end = end[-100:] + more
        found = re.search(r'(?<!\\)"id"\s*:\s*(\d{1,18}|"[\w-]{1,80}")', start[:100] + end[-100:])
        return f'{{"id": {found[1] if found else "null"}, "method": null}}\n'


def _without_half_characters(line: str) -> str:
    """JavaScript clients can cut an emoji in two, and the SDK's parser would refuse the whole request."""
    try:
        return json.dumps(json.loads(line), ensure_ascii=False).encode("utf-8", "replace").decode()
    except (ValueError, RecursionError):
        return line


def serve_stdio(service: Service, stdin: BinaryIO, stdout: BinaryIO) -> None:
    """Serve one client, on the streams of `pipes.claim_pipes`."""
    requests = Requests(stdin, encoding="utf-8-sig", errors="replace")
    answers = io.TextIOWrapper(stdout, encoding="utf-8", newline="\n")
    try:
        anyio.run(_serve, service, anyio.wrap_file(requests), anyio.wrap_file(answers))
    except* BrokenPipeError:
        pass  # the client has gone


async def _serve(service: Service, stdin: anyio.AsyncFile[str], stdout: anyio.AsyncFile[str]) -> None:
    server, unanswered = service.server(), set[types.RequestId]()
    to_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_server = anyio.create_memory_object_stream[SessionMessage]()

    async with stdio_server(stdin, stdout) as (read, write), anyio.create_task_group() as tasks:

        async def answer(messages: MemoryObjectReceiveStream[SessionMessage]) -> None:
            async with write:
                async for item in messages:
                    await write.send(item)
                    if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                        unanswered.difference_update([item.message.id])

        tasks.start_soon(_pass_requests, read, to_server, unanswered)
        tasks.start_soon(answer, from_server)
        async with outgoing:
            await server.run(incoming, outgoing, server.create_initialization_options())


async def _pass_requests(
    read: AsyncIterable[SessionMessage | Exception],
    to_server: MemoryObjectSendStream[SessionMessage | Exception],
    unanswered: set[types.RequestId],
) -> None:
    """Hold back the end of input while calls are under way. The SDK would drop them, a last save included."""
    async with to_server:
        async for item in read:
            match None if isinstance(item, Exception) else item.message:
                case types.JSONRPCRequest(id=key, method=method) if method != "subscriptions/listen":
                    unanswered.add(key)
                case types.JSONRPCNotification(
                    method="notifications/cancelled", params={"requestId": int(key) | str(key)}
                ):
                    unanswered.discard(key)
            await to_server.send(item)
        with anyio.move_on_after(LAST_ANSWERS_SECONDS):
            while unanswered:
                await anyio.sleep(0.01)
