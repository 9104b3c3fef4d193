"""Settings of `ember sync`."""

from urllib.parse import urlsplit

from pydantic import field_validator

from ember_core.settings.section import Section


class SyncSettings(Section):
    remote: str = ""
    """The private git repository through which your machines sync. `ember sync REMOTE` sets it."""
    archive: bool = False
    """Sync archived conversations too."""

    @field_validator("remote")
    @classmethod
    def _is_a_plain_address(cls, remote: str) -> str:
        if remote.startswith("-") or not remote.isprintable():
            raise ValueError("this is not the address of a git repository")
        if urlsplit(remote).password:
            raise ValueError("leave the password out, and keep it in git's credential helper")
        return remote.strip()
