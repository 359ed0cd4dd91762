from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import Token, User
from tests.support.inprocess import change, make_user

pytestmark = pytest.mark.django_db


@pytest.fixture
def secret():
    return Token.issue(make_user("dev"), "laptop")[1]


def me(client, secret, **headers):
    return client.get("/api/v1/me", headers={"Authorization": f"Bearer {secret}", **headers})


def test_only_a_hash_is_stored(client, secret):
    assert me(client, secret).json()["user"] == "dev"
    assert secret[4:-4] not in str(Token.objects.values().get())


@pytest.mark.parametrize(
    ("model", "fields", "word"),
    [
        (Token, {"revoked_at": timezone.now()}, "revoked"),
        (Token, {"expires_at": timezone.now()}, "expired"),
        (User, {"is_active": False}, "deactivated"),
    ],
)
def test_a_token_stops_at_once(client, secret, model, fields, word):
    change(Token, expires_at=timezone.now() + timedelta(days=1))
    assert me(client, secret).status_code == 200
    change(model, **fields)

    refused = me(client, secret)
    assert (refused.status_code, refused.json()["error"]["code"]) == (401, "unauthorized")
    assert word in refused.json()["error"]["message"]


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer cvh_wrong", "Basic ZGV2Ong=", "Bearer é"])
@pytest.mark.parametrize(
    "call", ["POST descriptions", "GET descriptions/dsc_1", "DELETE images/img_1", "GET me", "GET usage"]
)
def test_every_call_needs_a_token(client, call, header):
    method, path = call.split()

    assert client.generic(method, f"/api/v1/{path}", headers={"Authorization": header}).status_code == 401


def test_the_last_contact_and_the_clients_version_are_noted(client, secret):
    me(client, secret, **{"User-Agent": "cvh/1.2.3"})
    me(client, secret, **{"User-Agent": "curl/8"})

    token = Token.objects.get()
    assert token.client_version == "1.2.3"
    assert token.last_used_at is not None
