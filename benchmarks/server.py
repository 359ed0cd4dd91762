"""What the gateway costs to run, against LiteLLM."""

import base64
import hashlib
import json
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from subprocess import Popen

import httpx

from benchmarks import shots
from benchmarks.bench import Bench
from benchmarks.timing import Contender, cpu_seconds, figure, heading, p99, race, row, verdict
from tests.support import messages, processes
from tests.support.books import at_once
from tests.support.loopback import Loopback

CONNECTIONS = 16


def poster(client: httpx.Client, path: str, body: object) -> Callable[[], float]:
    """Posts on one kept connection, at little cost to this process. Each call gives the ms to the first byte."""
    connection = HTTPConnection(client.base_url.host, client.base_url.port)
    headers = {name: client.headers[name] for name in ("Authorization", "X-CVH-Token") if name in client.headers}
    data = json.dumps(body).encode()

    def post() -> float:
        started = time.perf_counter()
        connection.request("POST", path, data, {"Content-Type": "application/json", **headers})
        with closing(connection.getresponse()) as response:
            first = response.read(1)
            elapsed_ms = (time.perf_counter() - started) * 1000
            rest = response.read()
        assert response.status == 200, first + rest
        return elapsed_ms

    return post


def cache_hits(bench: Bench) -> None:
    [image], litellm = shots.fresh(1), bench.litellm()
    part = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{base64.b64encode(image).decode()}"}}
    chat = {"model": "vision", "messages": [{"role": "user", "content": [part]}]}
    bench.caller.describe(image)
    litellm.client.post("/v1/chat/completions", json=chat).raise_for_status()
    time.sleep(1)  # It writes to its cache after it answers.
    requests = {
        bench.gateway.web: (bench.caller, "/api/v1/descriptions", {"image": hashlib.sha256(image).hexdigest()}),
        litellm.process: (litellm.client, "/v1/chat/completions", chat),
    }
    results = {}
    for connections in (1, CONNECTIONS):
        runs = {server: [] for server in requests}
        for _ in range(6):
            for server, request in requests.items():
                runs[server].append(_load(server, request, connections, bench.rounds * 10 // connections))
        results[connections] = [run[1:] for run in runs.values()]  # The first run of each is its warm-up.
    assert len(bench.provider.calls) == 2, "something was not a cache hit"

    heading("Work", "cvh", "LiteLLM", "Better by", "Target")
    for connections, both in results.items():
        cpu_ms = [statistics.median(cpu for cpu, _ in runs) for runs in both]
        row(f"CPU per cache hit at {connections} connections, ms", *map(figure, cpu_ms), *verdict(*cpu_ms, 8))
        samples = [[ms for _, times in runs for ms in times] for runs in both]
        medians, tails = list(map(statistics.median, samples)), list(map(p99, samples))
        spread = f"p99 is {figure(tails[0] / medians[0])}x the median; under 5x" if connections > 1 else ""
        shown = [f"{figure(median)} / {figure(tail)}" for median, tail in zip(medians, tails, strict=True)]
        row(f"Median / p99 at {connections} connections, ms", *shown, f"{figure(medians[1] / medians[0])}x", spread)


def _load(server: Popen, request: tuple, connections: int, each: int) -> tuple[float, list[float]]:
    """The server's CPU ms for one request, and every request's time."""
    before = cpu_seconds([server])
    posters = [poster(*request) for _ in range(connections)]
    samples = [ms for run in at_once(lambda post: [post() for _ in range(each)], posters) for ms in run]
    time.sleep(0.2)  # Work that is left until after the answer counts too.
    return (cpu_seconds([server]) - before) * 1000 / len(samples), samples


def relay(bench: Bench) -> None:
    upstream = bench.enter_context(Loopback(lambda _: messages.streamed_reply()))
    bench.gateway.command("add_upstream", "glm", upstream.url)
    bench.caller.headers["X-CVH-Token"] = bench.caller.token
    litellm = bench.litellm(upstream.url)
    images = shots.fresh(40)
    histories = {
        "200 KB of text": (
            [{"type": "text", "text": f"Line {number} of a long conversation. " * 30} for number in range(200)],
            3,
        ),
        "5 MB of known images": (list(map(messages.media_block, images[: 3_750_000 // len(images[0])])), 2),
    }
    heading("Added time to first byte", "cvh: median / p99 / CPU, ms", "LiteLLM", "Faster by", "Target")
    for name, (blocks, target) in histories.items():
        body = messages.request_with(*blocks, stream=True)
        routes = [
            (httpx.Client(base_url=upstream.url), "/v1/messages", []),
            (bench.caller, "/relay/glm/v1/messages", [bench.gateway.web]),
            (litellm.client, "/v1/messages", [litellm.process]),
        ]
        direct, ours, theirs = [_to_first_byte(poster(client, path, body), servers) for client, path, servers in routes]
        ours.run(0)
        # Each is set against a direct call with the body that it sends on, or a shorter body would hide our time.
        described = _to_first_byte(poster(*routes[0][:2], json.loads(upstream.received[-1].body)), [])
        race(bench.rounds, described, ours, direct, theirs)
        for contender, baseline in ((ours, described), (theirs, direct)):
            contender.samples_ms = [ms - baseline.median_ms for ms in contender.samples_ms]
        row(name, ours, theirs, *verdict(ours.median_ms, theirs.median_ms, target))
        upstream.received.clear()


def _to_first_byte(post: Callable[[], float], servers: list[Popen]) -> Contender:
    return Contender(lambda _: post(), servers, times_itself=True)


def start_and_memory(bench: Bench) -> None:
    gateway, litellm = bench.gateway, bench.litellm()
    seconds = [[], []]
    for _ in range(3):
        for server, taken in zip((gateway, litellm), seconds, strict=True):
            server.stop()
            started = time.perf_counter()
            server.start()
            taken.append(time.perf_counter() - started)
    time.sleep(5)
    heading("Work", "cvh", "LiteLLM", "Better by", "Target")
    medians = list(map(statistics.median, seconds))
    row("Start of `serve`, s", *map(figure, medians), *verdict(*medians, 4))
    for name, kind in (("PSS", "pss"), ("sum of RSS", "rss")):
        families = (processes.family(server) for server in (gateway.web, litellm.process))
        sizes = [sum(getattr(member.memory_full_info(), kind) for member in family) / 2**20 for family in families]
        row(f"Idle memory of `serve`, {name}, MiB", *map(figure, sizes), *verdict(*sizes, 3))
