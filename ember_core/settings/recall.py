"""Settings of the gate and of ranking."""

from ember_core.settings.section import Section


class RecallSettings(Section):
    pass


class RankingSettings(Section):
    pass
