"""One answer from Ollama or an OpenAI-compatible server."""

import json
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ember_core import http
from ember_core.llm.request import MAX_OUTPUT_TOKENS, MAX_REPLY_BYTES, ModelError, Reply, Request, excerpt
from ember_core.settings.dream import LlmSettings

OLLAMA_URL = "http://127.0.0.1:11434"
BYTES_A_TOKEN = 2.5  # fewer than in most text, so that the context asked for is enough
CUT_OFF = "it used up its answer before it was done; a model that thinks less, or not at all, will do better"


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class _Chat(BaseModel):
    message: _Message
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None


def ask_openai(settings: LlmSettings, request: Request) -> Reply:
    shape = {"name": "answer", "strict": True, "schema": request.schema}
    body = {
        "model": settings.name,
        "messages": _messages(request),
        "response_format": {"type": "json_schema", "json_schema": shape},
        "max_completion_tokens": MAX_OUTPUT_TOKENS,
    }
    url = _base(settings.url) + "/chat/completions"
    response = _post(settings, url, body)
    try:
        completion = _Completion.model_validate_json(response.text)
    except ValidationError:
        return Reply("", error=response.complaint or response.text or "an empty reply")
    choice, usage = completion.choices[0], completion.usage or _Usage()
    return _reply(choice.message, choice.finish_reason, usage.prompt_tokens, usage.completion_tokens)


def ask_ollama(settings: LlmSettings, request: Request) -> Reply:
    """Through its own API: only that takes the size of the context, and a longer prompt is cut in silence."""
    # From the limit and not from this prompt, since Ollama loads the model again whenever the size changes.
    longest = settings.max_input_bytes + 4000
    body = {
        "model": settings.name,
        "messages": _messages(request),
        "format": request.schema,
        "stream": False,
        "think": False,
        "options": {
            "num_ctx": int(longest / BYTES_A_TOKEN) + MAX_OUTPUT_TOKENS,
            "num_predict": MAX_OUTPUT_TOKENS,
        },
    }
    url = _base(settings.url or OLLAMA_URL).removesuffix("/v1").removesuffix("/api/chat") + "/api/chat"
    response = _post(settings, url, body)
    if response.status in (404, 405) and "model" not in response.text and settings.url:
        return ask_openai(settings, request)  # a gateway that passes on only the OpenAI routes
    try:
        chat = _Chat.model_validate_json(response.text)
    except ValidationError:
        return Reply("", error=response.complaint or response.text or "an empty reply")
    return _reply(chat.message, chat.done_reason, chat.prompt_eval_count, chat.eval_count)


def read_key(settings: LlmSettings) -> str:
    try:
        return http.read_key(settings.api_key_file)
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot use llm.api_key_file: {error}.") from error


def _base(url: str) -> str:
    return url.rstrip("/").removesuffix("/chat/completions")


def _messages(request: Request) -> list[dict[str, str]]:
    # Some servers ignore the format that is asked for, so the schema is in the instructions too.
    instructions = f"{request.instructions}\n\nThe JSON schema of your answer: {json.dumps(request.schema)}"
    return [{"role": "system", "content": instructions}, {"role": "user", "content": request.text}]


def _post(settings: LlmSettings, url: str, body: dict[str, Any]) -> http.Response:
    key = read_key(settings)
    try:
        return http.post_json(url, body, key=key, seconds=settings.timeout_seconds, max_bytes=MAX_REPLY_BYTES)
    except http.UnreachableError as error:
        raise ModelError(
            f"The model's server did not answer ({excerpt(str(error))}). Check llm.url."
        ) from error


def _reply(message: _Message, reason: str | None, sent: int | None, received: int | None) -> Reply:
    unusable = (
        (message.refusal and f"it refused: {message.refusal}")
        or (reason == "length" and CUT_OFF)
        or (reason == "content_filter" and "the server's content filter held its answer back")
    )
    return Reply(message.content or "", sent, received, unusable=unusable or "")
