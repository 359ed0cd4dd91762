import pytest

from tests.support.people import person, signed_in


@pytest.fixture
def admin(db):
    return signed_in(person("root", "admin", "operations"))


@pytest.fixture
def manager(db):
    return signed_in(person("manager", "manager"))
