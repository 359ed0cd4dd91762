"""Keeps a connection open for a moment after an upload is refused unread.

Granian closes it as soon as the request's body is let go. A proxy that is still sending then meets a reset before it
has read the refusal, and reports a 502.
"""

import queue
import threading
import time
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

LINGER_SECONDS = 0.5


def lingering(application: WSGIApplication) -> WSGIApplication:
    bodies: queue.SimpleQueue[tuple[float, object]] = queue.SimpleQueue()

    def let_go() -> None:
        while True:
            until, body = bodies.get()
            time.sleep(max(0, until - time.monotonic()))
            del body

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response = application(environ, start_response)
        if getattr(response, "status_code", 0) >= 400:
            bodies.put((time.monotonic() + LINGER_SECONDS, environ["wsgi.input"]))
        return response

    threading.Thread(target=let_go, name="lingering", daemon=True).start()
    return serve
