"""Settings of the archive."""

from pydantic import Field

from ember_core.settings.section import Section


class ArchiveSettings(Section):
    transcripts: bool = True
    """Archive each session's transcript in the background."""
    retention_days: int = Field(default=0, ge=0, le=36_500)
    """Days after which archived conversations and logs are destroyed. 0 keeps them."""
