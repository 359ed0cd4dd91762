import pytest

from tests.support.gateway import Gateway


@pytest.fixture
def unstarted(tmp_path):
    """A gateway's settings and folder, with nothing run yet."""
    gateway = Gateway(tmp_path / "unstarted")
    yield gateway
    gateway.__exit__()
