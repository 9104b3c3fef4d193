"""The one way to ask a model's server: JSON in and out, limited in time and size."""

import ipaddress
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path

import httpx2

BUSY = (429, 503)
LONGEST_PAUSE = 30.0  # seconds; a server that asks for more is left alone until the next pass


class UnreachableError(OSError):
    """No whole answer came."""


@dataclass(frozen=True)
class Response:
    status: int
    text: str
    retry_after: str = ""

    @property
    def complaint(self) -> str:
        return "" if self.status == 200 else f"HTTP {self.status}: {self.text[:2000]}"


def post_json(
    url: str, body: object, *, key: str, seconds: float, max_bytes: int, retries: int = 0
) -> Response:
    """Send `body`, and again up to `retries` times while the server says that it is busy."""
    response = _post(url, body, key, seconds, max_bytes)
    for attempt in range(retries):
        if response.status not in BUSY or (pause := _pause(response.retry_after, attempt)) > LONGEST_PAUSE:
            break
        time.sleep(pause)
        response = _post(url, body, key, seconds, max_bytes)
    return response


def read_key(path: str) -> str:
    """The API key in a file, if one is named. Raises OSError, or a ValueError that does not quote the file."""
    key = Path(path).expanduser().read_text(encoding="utf-8-sig", errors="replace").strip() if path else ""
    if path and not (len(key.split()) == 1 and key.isascii() and key.isprintable()):
        raise ValueError(f"{path} must hold the API key alone, on one line, as UTF-8 text")
    return key


def is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.rstrip('.')}".endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


@cache
def _client(*, is_local: bool) -> httpx2.Client:
    """What is meant for this machine never goes through a proxy. No redirect is followed, with or without a key."""
    try:
        return httpx2.Client(transport=httpx2.HTTPTransport() if is_local else None)
    except (ValueError, ImportError) as error:  # the library's message may quote the proxy's password
        raise UnreachableError("the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used") from error
    except OSError as error:
        raise UnreachableError(f"the certificates in SSL_CERT_FILE cannot be read: {error}") from error


def _post(url: str, body: object, key: str, seconds: float, max_bytes: int) -> Response:
    deadline, received = time.monotonic() + seconds, bytearray()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        client = _client(is_local=is_this_machine(httpx2.URL(url).host))
        with client.stream("POST", url, json=body, headers=headers, timeout=seconds) as response:
            for piece in response.iter_bytes():
                received += piece
                if time.monotonic() > deadline:  # the library's limit starts again at every byte
                    raise UnreachableError("timed out")
                if len(received) > max_bytes:
                    raise UnreachableError("it sent far more than an answer")
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise UnreachableError(str(error) or type(error).__name__) from error
    text = received.decode("utf-8-sig", "replace")
    text = text.replace(key, "the key") if key and response.status_code != 200 else text
    return Response(response.status_code, text, response.headers.get("Retry-After", ""))


def _pause(retry_after: str, attempt: int) -> float:
    """Retry-After is a number of seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return 2.0**attempt
