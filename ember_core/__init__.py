"""Ember: local, persistent memory for coding agents. Only what `__all__` names is public."""

__version__ = "0.2.0"
__all__ = ["ConflictError", "Ember", "EmberError", "Memory", "NotFoundError", "StoreError"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.api import Ember, Memory
    from ember_core.errors import ConflictError, EmberError, NotFoundError, StoreError
else:

    def __getattr__(name: str) -> object:
        """Import on first use: every hook imports this package."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(
            import_module("ember_core.errors" if name.endswith("Error") else "ember_core.api"), name
        )
