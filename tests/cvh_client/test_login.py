"""Signing in with a code, against the gateway's real pages."""

import re
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.browser import first_password


@pytest.fixture
def decide(service):
    """Opens the link that a command prints, as a signed-in user, and presses a button."""

    def submit(url, **fields):
        page = browser.get(url).text
        csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]
        browser.post(url, data={"csrfmiddlewaretoken": csrf, **fields})

    def decide(process, button):
        instruction, _, link = (process.stderr.readline().strip() for _ in range(3))
        assert urlsplit(link).query.removeprefix("code=") in instruction
        submit(link, **{button: ""})
        return process.communicate(timeout=60)

    with httpx.Client(base_url=service.gateway.url) as browser:
        submit("/sign-in", username="admin", password=first_password(service.gateway))
        yield decide


def test_install_without_a_token_waits_for_approval(service, developer, decide):
    with developer.start("install", "--gateway", service.gateway.url, "--no-probe") as process:
        output, _ = decide(process, "approve")

    assert "cvh is installed" in output
    assert developer.json("status")["me"]["user"] == "admin"


def test_denied_login_keeps_the_old_token(connected, decide):
    with connected.start("login") as process:
        _, errors = decide(process, "deny")

    assert process.returncode == 3
    assert "denied" in errors
    assert connected.json("status")["me"]["user"] == "dev"
