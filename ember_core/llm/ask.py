"""The one way to call a model: switched on, within the caps, on the ledger, and validated."""

from collections.abc import Callable
from typing import TypeVar

import apsw
from pydantic import ValidationError

from ember_core.llm import ledger
from ember_core.llm.agents import ask_claude, ask_codex, find_program
from ember_core.llm.endpoint import ask_ollama, ask_openai, read_key
from ember_core.llm.request import Answer, AnswerError, CapError, ModelError, Reply, Request, excerpt
from ember_core.settings.dream import LlmSettings
from ember_core.settings.schema import Settings
from ember_core.text.clean import clean, clip, size
from ember_core.text.secrets import redact

Shape = TypeVar("Shape", bound=Answer)

PROVIDERS: dict[str, Callable[[LlmSettings, Request], Reply]] = {
    "claude": ask_claude,
    "codex": ask_codex,
    "ollama": ask_ollama,
    "openai": ask_openai,
}


def model_enabled(settings: Settings) -> bool:
    return settings.llm.provider in PROVIDERS


def room_for(settings: Settings, instructions: str) -> int:
    """How many bytes of text one call can carry beside these instructions."""
    return settings.llm.max_input_bytes - size(instructions)


def check_model(settings: Settings) -> None:
    """Raise ModelError for what is known to be wrong without making a call."""
    if not model_enabled(settings):
        raise ModelError("No model is switched on. `ember config llm.provider claude` switches one on.")
    if settings.llm.provider in ("claude", "codex"):
        find_program(settings.llm)
    elif settings.llm.api_key_file:
        read_key(settings.llm)


def ask(
    db: apsw.Connection, settings: Settings, purpose: str, instructions: str, text: str, shape: type[Shape]
) -> Shape:
    """Put `text` to the model, secrets redacted. Raises ModelError, or CapError with no call made."""
    check_model(settings)
    if size(text) > (room := room_for(settings, instructions)):
        raise CapError(f"The model would be sent {size(text):,} bytes; llm.max_input_bytes leaves {room:,}.")
    request = Request(instructions, clip(redact(clean(text)), room), shape.model_json_schema())
    call = ledger.begin_call(db, settings, purpose, size(instructions) + size(request.text))
    reply, answer = Reply(""), None
    try:
        reply = PROVIDERS[settings.llm.provider](settings.llm, request)
        answer = _validated(settings.llm.provider, reply, shape)
    except OSError as error:
        raise ModelError(f"Cannot run {settings.llm.provider}: {error}. Check llm.program.") from error
    finally:
        ledger.end_call(db, call, reply, answered=answer is not None)
    return answer


def _validated(provider: str, reply: Reply, shape: type[Shape]) -> Shape:
    if reply.error:
        raise ModelError(f"The model ({provider}) failed: {excerpt(reply.error)}")
    if reply.unusable:
        raise AnswerError(f"The model ({provider}) gave no answer: {excerpt(reply.unusable)}")
    said = reply.text.rpartition("</think>")[2]
    text = said[said.find("{") : said.rfind("}") + 1]  # small models put JSON in a code block, or in prose
    try:
        return shape.model_validate_json(text)
    except ValidationError:
        raise AnswerError(
            f"The model ({provider}) did not give the JSON asked for. It said: {excerpt(reply.text)}"
        ) from None
