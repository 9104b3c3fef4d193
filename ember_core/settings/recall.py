"""Settings of the gate and of ranking."""

from typing import Self

from pydantic import Field, model_validator

from ember_core.settings.section import Section


class RecallSettings(Section):
    eagerness: float = Field(default=0.5, ge=0, le=1)
    """How readily a prompt gets memories: 0 for plain matches only, 1 for anything that might help."""


class HalfLives(Section):
    fact: float = Field(default=365, gt=0)
    """Days in which a fact loses half of what age can take."""
    learning: float = Field(default=90, gt=0)
    """The same for a learning."""
    preference: float = Field(default=60, gt=0)
    """The same for a preference."""
    decision: float = Field(default=30, gt=0)
    """The same for a decision."""
    question: float = Field(default=30, gt=0)
    """The same for a question."""
    context: float = Field(default=7, gt=0)
    """The same for context."""
    handoff: float = Field(default=7, gt=0)
    """The same for a handoff."""


class RankingSettings(Section):
    shadow_start: float = Field(default=0.82, ge=0, le=1)
    """The similarity from which a newer memory begins to cover an older one."""
    shadow_full: float = Field(default=0.99, ge=0, le=1)
    """The similarity at which it covers it wholly."""
    shadow_weight: float = Field(default=0.9, ge=0, lt=1)
    """The shadow on a wholly covered memory; 0 turns shadows off."""
    vitality_weight: float = Field(default=0.2, ge=0, le=1)
    """The most that a memory gains from recent use of its topic."""
    vitality_days: float = Field(default=14, gt=0)
    """Days in which a use counts half as much for its topic."""
    regions: int = Field(default=16, ge=1, le=256)
    """How many topics a workspace's memories are divided into."""
    utility_weight: float = Field(default=0.3, ge=0, lt=1)
    """The most that a memory gains from being used, or loses from being ignored."""
    utility_rise: float = Field(default=0.25, ge=0, le=1)
    """How far a read or a citation moves utility towards its top."""
    utility_sink: float = Field(default=0.03, ge=0, le=1)
    """How far an ignored injection moves utility towards its bottom."""
    age_weight: float = Field(default=0.5, ge=0, lt=1)
    """The most that a memory loses with age. Pinned memories do not age."""
    half_life: HalfLives = Field(default_factory=HalfLives)
    importance_weight: float = Field(default=0.4, ge=0, lt=1)
    """What a memory gains at importance 1, or loses at importance 0."""
    global_scope: float = Field(default=0.8, gt=0, le=1)
    """The factor for a global memory; this project's have 1."""
    link_decay: float = Field(default=0.5, gt=0, le=1)
    """The share of a memory's relevance that passes along a link."""

    @model_validator(mode="after")
    def _shadow_grows(self) -> Self:
        if self.shadow_start >= self.shadow_full:
            raise ValueError("shadow_start must be below shadow_full")
        return self
