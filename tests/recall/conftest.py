import pytest


@pytest.fixture(params=["project", "embedded_project"], ids=["keywords", "vectors"])
def any_project(request):
    """A project that searches by keyword alone, then one with the real model."""
    return request.getfixturevalue(request.param)
