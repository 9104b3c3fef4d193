import pytest

from ember_installers.commands import Setup


@pytest.fixture
def setup(tmp_path):
    """An installation whose data folder is outside HOME, so that HOME holds only the clients' files."""
    return Setup(tmp_path / "data")
