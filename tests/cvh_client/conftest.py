import os
from unittest import mock

import pytest

from tests.support.developer import Developer, running_service


@pytest.fixture(scope="package")
def shared_service(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("gateway")) as running:
        yield running


@pytest.fixture
def service(shared_service):
    provider = shared_service.provider
    provider.calls.clear()
    with mock.patch.multiple(provider, text=provider.text, delay_seconds=0, most_at_once=0):
        yield shared_service


@pytest.fixture
def developer(tmp_path):
    developer = Developer(tmp_path)
    developer.env["ANTHROPIC_BASE_URL"] = "http://127.0.0.1:1"  # A backend other than Anthropic, with no verdict.
    return developer


@pytest.fixture
def connected(service, developer):
    return service.connect(developer, "--no-probe")


@pytest.fixture
def inside(developer, monkeypatch):
    """Moves this process onto the developer's machine, for tests that call the client's functions."""
    monkeypatch.chdir(developer.project)
    with mock.patch.dict(os.environ, developer.env, clear=True):
        yield developer
