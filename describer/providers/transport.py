"""One HTTP exchange, bounded in total time and in size."""

import queue
import threading
import time
from dataclasses import dataclass
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

MAX_BODY_BYTES = 4_000_000  # Several times the longest answer that any model can write.

_CONNECT_SECONDS = 10
_client_lock = threading.Lock()


class BodyTooLarge(Exception):
    pass


@dataclass(frozen=True)
class Response:
    status: int
    headers: httpx.Headers
    body: bytes


def post(url: str, headers: dict[str, str], body: bytes, timeout_seconds: float) -> Response:
    """Raises TimeoutError, BodyTooLarge or what httpx raises.

    httpx times each read, not their sum, and never a name look-up. So the exchange runs in a thread that the caller
    can walk away from, and that gives up by itself when a read times out or more of the body comes.
    """
    timeout = httpx.Timeout(timeout_seconds, connect=min(_CONNECT_SECONDS, timeout_seconds * 0.9))
    request = httpx.Request("POST", url, headers=headers, content=body, extensions={"timeout": timeout.as_dict()})
    deadline = time.monotonic() + timeout_seconds
    outcomes: queue.SimpleQueue[Response | Exception] = queue.SimpleQueue()

    def exchange() -> None:
        try:
            outcomes.put(_exchange(request, deadline))
        except Exception as error:  # noqa: BLE001 - It is raised again in the caller's thread.
            outcomes.put(error)

    threading.Thread(target=exchange, name="provider-call", daemon=True).start()
    try:
        outcome = outcomes.get(timeout=timeout_seconds)
    except queue.Empty:
        raise TimeoutError from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _exchange(request: httpx.Request, deadline: float) -> Response:
    with _client_lock:
        client = _client()
    response = client.send(request, stream=True)
    try:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise BodyTooLarge
            if time.monotonic() > deadline:
                raise TimeoutError
        return Response(response.status_code, response.headers, bytes(body))
    finally:
        response.close()


@cache
def _client() -> httpx.Client:
    return httpx.Client(
        follow_redirects=False,  # A redirect would carry the key to another host.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=30),
    )
