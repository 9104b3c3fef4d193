"""The one failure that the installers expect."""


class InstallError(Exception):
    """A client's configuration cannot be changed safely. The message names the cause and the fix."""
