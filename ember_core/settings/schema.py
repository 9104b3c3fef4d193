"""Every setting in config.toml, with its default."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from ember_core.settings.archive import ArchiveSettings
from ember_core.settings.dream import DreamSettings, LlmSettings
from ember_core.settings.recall import RankingSettings, RecallSettings
from ember_core.settings.section import Section, any_case
from ember_core.settings.sync import SyncSettings


class EmbeddingSettings(Section):
    model: str = ""
    """For `onnx`, a Hugging Face repository (`owner/name[@revision]`) or a folder; else the server's model."""
    url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    """The server's address. `openai` needs one; `ollama` defaults to http://127.0.0.1:11434."""
    api_key_file: str = ""
    """A file that holds the server's API key."""
    pooling: Literal["mean", "cls"] = "mean"
    """How an `onnx` model's token vectors become one: mean or cls."""
    prefix: str = ""
    """Put before every text, for models that expect it (`query: ` for E5)."""


class Settings(Section):
    embedder: Literal["minilm", "onnx", "ollama", "openai", "none"] = "minilm"
    """What makes vectors: minilm, onnx, ollama or openai. With `none`, recall is by keyword."""
    auto_approve_handoffs: bool = False
    """Recall drafted handoffs without review."""
    review_agent_writes: bool = False
    """Hold everything that an agent saves for review."""
    review_learned: bool = False
    """Hold everything that Ember learns for review. It starts as true in a data folder from Ember 0.1."""
    strict_freshness: bool = False
    """Withhold a memory at any change to its anchors, instead of serving it as drifted."""
    draft_days: int = Field(default=14, ge=1)
    """Days after which a draft that nobody reviewed is archived."""
    journal_days: int = Field(default=0, ge=0, le=36_500)
    """Days for which a change, and the text that it replaced, is kept for `ember undo`. 0 is for ever."""
    embedding: EmbeddingSettings = Field(default_factory=EmbeddingSettings)
    recall: RecallSettings = Field(default_factory=RecallSettings)
    ranking: RankingSettings = Field(default_factory=RankingSettings)
    archive: ArchiveSettings = Field(default_factory=ArchiveSettings)
    dream: DreamSettings = Field(default_factory=DreamSettings)
    llm: LlmSettings = Field(default_factory=LlmSettings)
    sync: SyncSettings = Field(default_factory=SyncSettings)

    _any_case = field_validator("embedder", mode="before")(any_case)

    @model_validator(mode="after")
    def _embedder_is_complete(self) -> Self:
        if self.embedder not in ("minilm", "none") and not self.embedding.model:
            raise ValueError(f'embedder = "{self.embedder}" needs embedding.model; set that first')
        if self.embedder == "openai" and not self.embedding.url:
            raise ValueError('embedder = "openai" needs embedding.url; set that first')
        return self
