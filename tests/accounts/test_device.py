from datetime import timedelta

import pytest
from auditlog.models import LogEntry
from django.test import Client
from django.utils import timezone

from accounts.models import DeviceRequest, Token, User
from tests.support.people import person, signed_in

pytestmark = pytest.mark.django_db


def start(machine="laptop", **extra):
    return Client().post("/api/v1/device/codes", {"machine": machine}, content_type="application/json", **extra)


def poll(codes):
    return Client().post("/api/v1/device/token", {"device_code": codes["device_code"]}, content_type="application/json")


def refusal(codes):
    return poll(codes).json()["error"]["code"]


@pytest.fixture
def browser():
    return signed_in(person("dev"))


@pytest.fixture
def codes():
    return start().json()


def test_an_approved_machine_gets_one_working_token(browser, codes, client):
    assert refusal(codes) == "authorization_pending"
    page = browser.get(codes["verification_uri_complete"]).text
    assert "laptop" in page
    assert codes["user_code"] in page
    assert refusal(codes) == "slow_down"

    browser.post(codes["verification_uri_complete"], {"approve": ""})
    answer = poll(codes).json()

    assert (answer["user"], answer["team"]) == ("dev", "core")
    assert client.get("/api/v1/me", headers={"Authorization": f"Bearer {answer['token']}"}).json()["user"] == "dev"
    assert refusal(codes) == "expired_token"
    assert Token.objects.get().name == "laptop"
    assert LogEntry.objects.get_for_model(Token).get().actor.username == "dev"


def test_the_first_decision_is_final(browser, codes):
    browser.post(codes["verification_uri_complete"], {"deny": ""})
    browser.post(codes["verification_uri_complete"], {"approve": ""})

    assert refusal(codes) == "access_denied"


def test_an_approval_expires_with_its_code(browser, codes):
    browser.post(codes["verification_uri_complete"], {"approve": ""})
    DeviceRequest.objects.update(expires_at=timezone.now() - timedelta(seconds=1))

    assert refusal(codes) == "expired_token"


def test_a_user_deactivated_since_approving_gets_no_token(browser, codes):
    browser.post(codes["verification_uri_complete"], {"approve": ""})
    User.objects.update(is_active=False)

    assert refusal(codes) == "access_denied"


def test_approving_takes_a_session_and_its_own_form(client, codes):
    forged = signed_in(person("dev"), enforce_csrf_checks=True)

    assert client.post(codes["verification_uri_complete"], {"approve": ""}).url.startswith("/sign-in")
    assert forged.post(codes["verification_uri_complete"], {"approve": ""}).status_code == 403
    assert refusal(codes) == "authorization_pending"


def test_a_code_may_be_typed_loosely(browser, codes):
    assert "laptop" in browser.get("/device", {"code": f" {codes['user_code'].lower().replace('-', ' ')} "}).text


def test_guessing_codes_is_cut_short(browser, codes):
    statuses = [browser.get("/device", {"code": "AAAA-AAAA"}).status_code for _ in range(11)]

    assert statuses == [200] * 10 + [429]
    assert browser.get(codes["verification_uri_complete"]).status_code == 429


def test_one_address_cannot_start_without_end():
    answers = [start() for _ in range(61)]

    assert [answer.status_code for answer in answers] == [200] * 60 + [429]
    assert answers[-1].json()["error"]["code"] == "rate_limited"
    assert int(answers[-1]["Retry-After"]) > 0
    assert start(REMOTE_ADDR="192.0.2.7").status_code == 200


@pytest.mark.parametrize("machine", ["", "x" * 101, "nul\0", None, ["a"]])
def test_a_bad_machine_name_is_refused(machine):
    assert start(machine).json()["error"]["code"] == "invalid_request"


def test_links_ignore_the_host_header(settings):
    assert start(HTTP_HOST="localhost").json()["verification_uri"] == f"{settings.PUBLIC_URL}/device"


def test_both_endpoints_are_in_the_reference(client):
    schema = client.get("/api/schema", {"format": "json"}).json()

    assert {"/api/v1/device/codes", "/api/v1/device/token"} <= set(schema["paths"])
    assert "Error" in schema["components"]["schemas"]
