"""Sends a request on to an upstream, and streams its answer back."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from describer.errors import Unavailable, UpstreamFailed
from describer.models import Upstream

logger = logging.getLogger(__name__)

TIMEOUT = httpx.Timeout(600, connect=10)
HOP_BY_HOP = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "content-length"}
NOT_FORWARDED = HOP_BY_HOP | {"host", "expect", "cookie", "x-cvh-token", "forwarded", "via", "x-real-ip"}
NOT_FORWARDED_PREFIXES = ("x-forwarded-", "proxy-")
# These would act on the gateway's own origin, or lead the caller off it with the gateway's token.
NOT_RETURNED = HOP_BY_HOP | {"set-cookie", "location", "alt-svc", "strict-transport-security", "date", "server"}

_streams = threading.BoundedSemaphore(settings.MAX_RELAY_STREAMS)


def take_stream(cleanup: ExitStack) -> None:
    """Each open call holds a server thread, so they are bounded to leave threads for everything else."""
    if not _streams.acquire(blocking=False):
        raise Unavailable(f"The relay has {settings.MAX_RELAY_STREAMS} calls open, which is its limit.", 2)
    cleanup.callback(_streams.release)


def forward(
    request: HttpRequest, upstream: Upstream, endpoint: str, body: bytes, cleanup: ExitStack
) -> HttpResponseBase:
    """A streamed response takes `cleanup` over and runs it when it ends or the caller leaves."""
    query = request.META.get("QUERY_STRING")
    url = f"{upstream.url}/{endpoint}" + (f"?{query}" if query else "")
    outgoing = httpx.Request(
        str(request.method), url, headers=_headers(request), content=body, extensions={"timeout": TIMEOUT.as_dict()}
    )
    try:
        answer = cleanup.enter_context(closing(_client().send(outgoing, stream=True)))
        headers = {name: value for name, value in answer.headers.items() if name not in NOT_RETURNED}
        headers |= {"X-CVH-Relay": upstream.slug, "X-Accel-Buffering": "no"}
        if not answer.headers.get("content-type", "").startswith("text/event-stream"):
            # Read whole, so that one that breaks off is an error and not a short 200.
            return HttpResponse(b"".join(answer.iter_raw()), status=answer.status_code, headers=headers)
    except httpx.HTTPError as error:
        raise UpstreamFailed(f"The upstream {upstream} did not answer ({type(error).__name__}).") from error
    return StreamingHttpResponse(_Stream(answer, cleanup.pop_all()), status=answer.status_code, headers=headers)


def _headers(request: HttpRequest) -> list[tuple[bytes, bytes]]:
    """The gateway's token is never sent on, whichever header it was put in."""
    token = request.headers["X-CVH-Token"].strip()
    return [
        (name.encode(), value.encode("latin-1", "replace"))
        for name, value in ((name.lower(), value) for name, value in request.headers.items())
        if name not in NOT_FORWARDED and not name.startswith(NOT_FORWARDED_PREFIXES) and value and token not in value
    ]


class _Stream:
    """Not a generator, whose clean-up would be skipped if the caller left before the first chunk."""

    def __init__(self, answer: httpx.Response, cleanup: ExitStack) -> None:
        self.answer = answer
        self.close = cleanup.close

    def __iter__(self) -> Iterator[bytes]:
        try:
            yield from self.answer.iter_raw()
        except httpx.HTTPError as error:
            logger.warning("upstream broke off", extra={"fields": {"error": type(error).__name__}})
            if "content-encoding" not in self.answer.headers:
                yield BROKE_OFF


BROKE_OFF = (
    b'\n\nevent: error\ndata: {"type": "error", "error": '
    b'{"type": "api_error", "message": "cvh relay: the upstream broke off its answer."}}\n\n'
)


@cache
def _client() -> httpx.Client:
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))  # The client is shared by every user.
    return httpx.Client(cookies=no_cookies, limits=httpx.Limits(max_connections=None, max_keepalive_connections=32))
