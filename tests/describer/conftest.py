"""The gateway inside the test process: real HTTP, worker threads and SQLite, with the tables in reach and no timers."""

from contextlib import ExitStack

import pytest

from accounts.models import Token
from describer.models import UNFINISHED, Description, Provider
from tests.support.fake_provider import FakeProvider
from tests.support.gateway import Caller
from tests.support.inprocess import make_provider, make_user
from tests.support.processes import wait_for


@pytest.fixture
def caller(live_server, transactional_db):
    def connect(name, team="core", **fields):
        user = make_user(name, team, **fields)
        client = Caller(live_server.url, Token.issue(user, "test")[1])
        client.user = user
        clients.callback(client.close)
        return client

    with ExitStack() as clients:
        yield connect
    wait_for(lambda: not Description.objects.filter(state__in=UNFINISHED).exists())


@pytest.fixture
def dev(caller):
    return caller("dev")


@pytest.fixture
def teammate(caller):
    return caller("teammate")


@pytest.fixture
def provider(fake_provider, transactional_db):
    """The fake, as the first link of the chain. Its row is `.row`."""
    fake_provider.row = make_provider(fake_provider)
    return fake_provider


@pytest.fixture
def backup(provider):
    """A second fake, behind the first."""
    with FakeProvider() as fake:
        fake.text = "From the backup."
        fake.row = make_provider(fake, "backup", position=1)
        yield fake


@pytest.fixture
def no_ocr(transactional_db):
    Provider.objects.filter(kind="ocr").update(enabled=False)
