"""Listening on the loopback address, and running an app there."""

import errno
import os
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from ember_core.errors import EmberError

HOST = "127.0.0.1"
SHUTDOWN_SECONDS = 1  # an MCP client's event stream never ends by itself


def listen(port: int) -> socket.socket:
    """A socket that already accepts connections. Port 0 takes any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise EmberError(
                f"Port {port} is already in use, perhaps by another `ember serve`. "
                "Stop that program, or choose another port with --port."
            ) from None
        cause = os.strerror(error.errno or 0)
        raise EmberError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None
    # asyncio sets this only on sockets of its own making. Without it, each answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(app: ASGIApp) -> uvicorn.Server:
    """There is no access log, since addresses can hold tokens and queries."""
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="on",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until interrupted."""
    with suppress(KeyboardInterrupt):  # uvicorn raises it again once it has shut down
        server_for(app).run(sockets=[listener])
