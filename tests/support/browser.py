"""The Chromium on PATH, driven by Playwright, with a record of whatever its pages should not do."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.support import needs

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    program = needs.program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        yield browser


def new_page(browser, url, **options):
    """A page with cookies of its own. `page.faults` lists crashes, policy breaches and outside requests."""
    page = browser.new_context(base_url=url, **{"viewport": {"width": 1440, "height": 900}} | options).new_page()
    page.faults = faults = []

    def on_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname != "127.0.0.1":
            faults.append(f"outside request: {request.url}")

    def on_console(message):
        expected_refusal = "Failed to load resource" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not expected_refusal:
            faults.append(message.text)

    page.on("request", on_request)
    page.on("response", lambda response: response.status == 500 and faults.append(f"crash: {response.url}"))
    page.on("console", on_console)
    page.on("pageerror", lambda error: faults.append(str(error)))
    return page


def sign_in(page, name, password):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def first_password(gateway):
    return (gateway.data / "admin-password").read_text().strip()
