"""An upload that will be refused is refused before it is read."""

import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.support import pictures, processes
from tests.support.gateway import Gateway

MB = 1_000_000
CASES = [  # Path, whether a valid token is sent, the declared size, and the answer.
    ("/api/v1/descriptions", False, 49 * MB, 401),
    ("/api/v1/descriptions", True, 5000 * MB, 413),
    ("/api/v1/descriptions", True, None, 411),
    ("/relay/main/v1/messages", False, 63 * MB, 401),
    ("/relay/main/v1/messages", True, 5000 * MB, 413),
    ("/api/v1/device/codes", False, 49 * MB, 413),
    ("/admin/login/", False, 49 * MB, 413),
    ("/try", False, 49 * MB, 401),
]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("uploads")) as gateway:
        yield gateway, gateway.caller("dev")


def begin_upload(gateway, path, token, size):
    """A connection on which the head of a request has been sent, and none of its body."""
    connection = socket.create_connection(("127.0.0.1", gateway.port), timeout=30)
    head = [
        f"POST {path} HTTP/1.1",
        "Host: 127.0.0.1",
        f"Authorization: Bearer {token}",
        f"X-CVH-Token: {token}",
        f"Cookie: cvh_csrf={'a' * 32}",  # With one, Django reads a form to look for its twin.
        "Content-Type: multipart/form-data; boundary=b",
        f"Content-Length: {size}" if size else "Transfer-Encoding: chunked",
    ]
    connection.sendall("\r\n".join([*head, "", ""]).encode())
    return connection


@pytest.mark.parametrize(("path", "has_token", "size", "status"), CASES)
def test_the_refusal_comes_before_any_of_the_body_is_sent(served, path, has_token, size, status):
    gateway, dev = served
    with begin_upload(gateway, path, dev.token if has_token else "cvh_wrong", size) as connection:
        assert connection.recv(12) == b"HTTP/1.1 %d" % status


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap another process's memory")
def test_a_flood_of_them_fits_in_little_memory(served, fake_provider):
    gateway, dev = served
    gateway.add_provider(fake_provider)
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="big.png"\r\n\r\n'
    chunk = os.urandom(MB)

    def push(case):
        path, has_token, size, _ = case
        sent = 0
        token = dev.token if has_token else "cvh_wrong"
        with begin_upload(gateway, path, token, size) as connection, suppress(ConnectionError):
            connection.sendall(part)
            while sent < size - MB:
                connection.sendall(chunk)
                sent += MB
        return sent

    flood = [case for case in CASES if case[2]] * 4
    with ThreadPoolExecutor(16) as senders:
        list(senders.map(push, flood))  # Starts the server's threads, whose stacks count against the cap.
        web = max(processes.family(gateway.web), key=lambda process: process.memory_info().rss)
        before = web.memory_info()
        web.rlimit(psutil.RLIMIT_DATA, (before.data + 200 * MB, psutil.RLIM_INFINITY))
        sent = list(senders.map(push, flood))

    assert max(sent) < 20 * MB  # What the kernel's buffers take.
    assert web.memory_info().rss < before.rss + 30 * MB
    assert dev.describe(pictures.screenshot("still here")).status_code == 200
    assert "MemoryError" not in gateway.log
