"""A small HTTP server on loopback that records requests and answers as a test tells it to."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    method: str
    path: str
    headers: dict  # With names in lower case.
    body: bytes


class Loopback(ThreadingHTTPServer):
    """`answer(received)` returns a status, headers and a body: bytes, or chunks to stream."""

    request_queue_size = 1024

    def __init__(self, answer=lambda _: (200, {}, b"{}")):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.received = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        received = Received(self.command, self.path, headers, self.rfile.read(int(headers.get("content-length", 0))))
        self.server.received.append(received)
        status, headers, body = self.server.answer(received)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in filter(None, [body] if isinstance(body, bytes) else body):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
