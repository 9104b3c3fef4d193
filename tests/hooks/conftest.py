import pytest


@pytest.fixture(autouse=True)
def _by_keyword(request):
    if "embedded_project" not in request.fixturenames:
        request.getfixturevalue("keyword_only")
