"""Settings of the archive."""

from ember_core.settings.section import Section


class ArchiveSettings(Section):
    pass
