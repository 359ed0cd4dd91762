"""Users, and browsers signed in as them, for tests that run Django in their own process."""

import html
import re

from django.contrib.auth.hashers import make_password
from django.test import Client

from tests.support.inprocess import make_user

PASSWORD = "a long enough password"


def person(name, role="developer", team="core", **fields):
    return make_user(name, team, role=role, password=make_password(PASSWORD), **fields)


def signed_in(user, **options):
    client = Client(**options)
    client.force_login(user)
    return client


def shown_secret(response):
    """The token or link that a page offers to copy."""
    return html.unescape(re.search(r'<div class="copy"><code>(.*?)</code>', response.text)[1])


def resubmit(browser, url, **changes):
    """Post an admin form as it is filled in, with changes, which may name fields that it does not have."""
    fields = {field.name: field.value() for field in browser.get(url).context["adminform"].form}
    return browser.post(url, {name: value for name, value in (fields | changes).items() if value is not None})


def form_errors(response):
    return response.context["adminform"].form.errors
