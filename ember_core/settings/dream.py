"""Settings of the dream cycle and of the optional language model."""

from ember_core.settings.section import Section


class DreamSettings(Section):
    pass


class ModelSettings(Section):
    pass
