"""Settings of the dream cycle and of the optional language model."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from ember_core.settings.section import Section, any_case

PhaseName = Literal[
    "handoffs", "archive", "sync", "team", "notes", "expire", "embed", "refresh", "learn", "links",
    "conflicts", "shadows", "instructions", "fixes", "distil", "judge", "topics", "bridge", "questions",
    "send", "backup", "embed-archive", "compact",
]  # fmt: skip


def phase_names(typed: str) -> list[str]:
    """The names in a list of phases, however it is separated and spelt."""
    return typed.lower().replace(",", " ").replace("_", "-").replace("distill", "distil").split()


class DreamSettings(Section):
    skip: list[PhaseName] = Field(default_factory=list)
    """Phases that a cycle leaves out, such as `["bridge", "questions"]`."""
    proposals_per_cycle: int = Field(default=5, ge=0, le=5)
    """The most proposals that one cycle makes."""
    max_waiting: int = Field(default=10, ge=1)
    """A workspace gets no more proposals while this many of the cycle's wait for review."""
    model_gap_minutes: int = Field(default=60, ge=0)
    """The least time between two background cycles that call the model."""
    activity_days: int = Field(default=90, ge=1)
    """Days for which the hooks' record of a session, which `ember log` shows, is kept."""
    backups: int = Field(default=7, ge=0)
    """How many daily backups of the store are kept. With 0, none is made."""

    @field_validator("skip", mode="before")
    @classmethod
    def _as_typed(cls, value: object) -> object:
        typed = " ".join(map(str, value)) if isinstance(value, list) else value
        return phase_names(typed) if isinstance(typed, str) else typed


class LlmSettings(Section):
    provider: Literal["none", "claude", "codex", "ollama", "openai"] = "none"
    """The language model for the dream cycle and `ember code`: claude, codex, ollama, openai or none."""
    name: str = ""
    """The model's name. `ollama` and `openai` need one; `claude` defaults to haiku, `codex` to its own."""
    url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    """The address before `/chat/completions`. `openai` needs one; `ollama` has http://127.0.0.1:11434."""
    api_key_file: str = ""
    """A file that holds the server's API key."""
    program: str = ""
    """The path of `claude` or `codex`, if it is not on the PATH that hooks get."""
    arguments: list[str] = Field(default_factory=list)
    """More arguments for that program, such as the `-c` options of a custom Codex provider."""
    calls_per_day: int = Field(default=20, ge=0)
    """The most calls in any 24 hours, failed ones included."""
    max_input_bytes: int = Field(default=24_000, ge=4000, le=1_000_000)
    """The most text that one call sends."""
    timeout_seconds: int = Field(default=120, ge=1, le=600)
    """The time after which a call is ended."""

    _any_case = field_validator("provider", mode="before")(any_case)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.provider in ("ollama", "openai") and not self.name:
            raise ValueError(f'provider = "{self.provider}" needs llm.name; set that first')
        if self.provider == "openai" and not self.url:
            raise ValueError('provider = "openai" needs llm.url; set that first')
        return self
