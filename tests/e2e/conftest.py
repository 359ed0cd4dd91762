import pytest

from tests.support.developer import running_service


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("gateway")) as running:
        yield running
