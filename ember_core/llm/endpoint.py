"""One answer from an OpenAI-compatible server, such as Ollama."""

import http.client
import json
import time
import urllib.error
import urllib.request
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from ember_core.llm.request import MAX_OUTPUT_TOKENS, MAX_REPLY_BYTES, ModelError, Reply, Request, excerpt
from ember_core.settings.dream import LlmSettings

OLLAMA_URL = "http://127.0.0.1:11434/v1"


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def ask_endpoint(settings: LlmSettings, request: Request) -> Reply:
    url = (settings.url or OLLAMA_URL).rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    post = urllib.request.Request(url, _body(settings, request), {"Content-Type": "application/json"})
    if settings.api_key_file:
        post.add_unredirected_header("Authorization", f"Bearer {read_key(settings)}")
    try:
        body = _fetch(post, settings.timeout_seconds).decode("utf-8-sig", "replace")
    except urllib.error.HTTPError as error:
        with error:
            return Reply("", error=f"HTTP {error.code} {error.read(2000).decode('utf-8', 'replace')}")
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = excerpt(str(getattr(error, "reason", error)))
        raise ModelError(f"The model's server did not answer ({cause}). Check llm.url.") from error
    try:
        completion = _Completion.model_validate_json(body)
    except ValidationError:
        return Reply("", error=body or "an empty reply")
    usage = completion.usage or _Usage()
    return Reply(completion.choices[0].message.content or "", usage.prompt_tokens, usage.completion_tokens)


def _body(settings: LlmSettings, request: Request) -> bytes:
    # Some servers ignore `response_format`, so the schema is in the instructions too.
    cap = "max_tokens" if settings.provider == "ollama" else "max_completion_tokens"
    instructions = f"{request.instructions}\n\nThe JSON schema of your answer: {json.dumps(request.schema)}"
    shape = {"name": "answer", "strict": True, "schema": request.schema}
    body = {
        "model": settings.name,
        "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": request.text}],
        "response_format": {"type": "json_schema", "json_schema": shape},
        cap: MAX_OUTPUT_TOKENS,
    }
    return json.dumps(body).encode()


def read_key(settings: LlmSettings) -> str:
    """The API key, which is one word on one line."""
    try:
        key = Path(settings.api_key_file).expanduser().read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise ModelError(f"Cannot read llm.api_key_file as UTF-8 text: {error}.") from error
    if len(key.split()) != 1 or not key.isascii():
        raise ModelError(f"{settings.api_key_file} must hold the API key and nothing else.")
    return key


def _fetch(post: urllib.request.Request, seconds: float) -> bytes:
    """The socket's timeout starts again at every byte, so the deadline is checked as well."""
    deadline, body = time.monotonic() + seconds, bytearray()
    with urllib.request.urlopen(post, timeout=seconds) as response:
        while piece := response.read1(2**16):
            body += piece
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
            if len(body) > MAX_REPLY_BYTES:
                raise ModelError("The model's server sent far more than an answer. Check llm.url.")
    return bytes(body)
