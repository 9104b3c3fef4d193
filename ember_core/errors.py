"""The failures that Ember expects. Each message is for a person and names the fix."""


class EmberError(Exception):
    """Something that the user can put right."""


class NotFoundError(EmberError):
    """No memory, workspace or other record has that name."""


class ConflictError(EmberError):
    """A record changed after it was shown, so the action was refused."""


class StoreError(EmberError):
    """The store is locked, damaged, unwritable or of another version."""
