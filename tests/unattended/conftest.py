import pytest

from tests.support.clock import Clock


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def owner(api_as, researcher):
    """This client sends the token of the researcher who sets the studies up."""
    return api_as(researcher)
