"""Many requests at once, against real processes on each database."""

import base64
import json
import math
import random
import re
from collections import Counter
from fractions import Fraction

import pytest
import redis

from describer.providers import Usage
from tests.support.books import at_once, audit, count, finished
from tests.support.inprocess import new_image

both = pytest.mark.parametrize("topology", ["embedded", "cluster"])


@pytest.mark.parametrize("topology", ["embedded", "sqlite+celery", "postgres", "cluster"])
def test_50_requests_for_one_new_image_make_one_call(start_gateway, fake_provider, topology):
    gateway = start_gateway(topology)
    gateway.add_provider(fake_provider)
    dev, image = gateway.caller("dev"), new_image()
    fake_provider.delay_seconds = 0.5

    answers = [response.json() for response in at_once(dev.describe, [image] * 50)]

    assert len(fake_provider.calls) == 1
    assert len({answer["text"] for answer in answers}) == 1
    assert Counter(answer["cost_usd"] for answer in answers) == {0.002: 1, 0: 49}
    [row] = dev.get("/api/v1/usage").json()["results"]
    assert (row["requests"], row["cache_hits"], row["cost_usd"], row["saved_usd"]) == (50, 49, 0.002, 0.098)


@both
def test_200_new_images_against_a_quota_of_25_get_25(start_gateway, fake_provider, topology):
    gateway = start_gateway(topology)
    gateway.add_provider(fake_provider)
    people = [gateway.caller("dev"), gateway.caller("teammate")]
    gateway.command("set_quota", "--team", "core", "--images-per-day", 25)

    responses = at_once(lambda job: job[0].describe(job[1]), [(people[n % 2], new_image()) for n in range(200)])

    assert Counter(response.status_code for response in responses) == {200: 25, 429: 175}
    assert (len(fake_provider.calls), count(gateway, "image")) == (25, 25)
    assert sum(person.limit("images_per_day")["used"] for person in people) == 25


@both
def test_spend_goes_as_far_as_a_money_cap_allows_and_no_further(start_gateway, fake_provider, topology):
    gateway = start_gateway(topology)
    gateway.add_provider(fake_provider, "--max-output-tokens", 100, "--input-price", 0)  # Each call holds $0.001.
    fake_provider.usage, fake_provider.delay_seconds = Usage(1000, 0, 40), 0.05  # And costs $0.0004.
    dev = gateway.caller("dev")
    gateway.command("set_quota", "--user", "dev", "--usd-per-month", "0.01")

    responses = at_once(dev.describe, [new_image() for _ in range(60)])

    # The cap alone would let ten holds in at once. After 23 calls, $0.0008 is left, which covers no hold.
    assert Counter(response.status_code for response in responses) == {200: 23, 429: 37}
    assert audit(gateway, fake_provider) == 9200


@both
def test_under_random_faults_the_ledger_equals_the_providers_bill(start_gateway, fake_provider, topology):
    gateway = start_gateway(topology)
    prices = ["--input-price", "0.15", "--cached-input-price", "0.075", "--output-price", "0.6"]
    for name, kind in (("fake", "openai"), ("second", "anthropic"), ("third", "gemini")):
        gateway.add_provider(fake_provider, *prices, name=name, kind=kind)
    gateway.sql("UPDATE describer_provider SET enabled = false WHERE kind = 'ocr'")
    faults = ["empty", "refused", "error_in_body", "server_error", "rate_limited", "bad_input", "cut_off"]
    unknown = ["no_usage", "disconnect"]
    fake_provider.script.extend(random.Random(5).choices([*["ok"] * 8, *faults, *unknown], k=1000))
    fake_provider.usage, fake_provider.retry_after_seconds = Usage(1001, 400, 33), 0.1
    dev = gateway.caller("dev")

    responses = at_once(lambda image: finished(dev, dev.describe(image)), [new_image() for _ in range(100)])

    assert {response.status_code for response in responses} <= {200, 502}
    price = math.ceil(601 * Fraction("0.15") + 400 * Fraction("0.075") + 33 * Fraction("0.6"))
    known = [call for call in fake_provider.calls if call.behaviour not in unknown]
    exact = gateway.sql("SELECT count(*), sum(cost_micros) FROM describer_attempt WHERE NOT estimated")
    assert exact == [(len(known), price * sum(call.billed is not None for call in known))]
    assert count(gateway, "attempt WHERE estimated") == len(fake_provider.calls) - len(known) > 0
    [report] = dev.get("/api/v1/usage").json()["results"]
    assert (report["cost_usd"], 0) == tuple(dev.limit("usd_per_month")[name] for name in ("used", "held"))


def test_no_key_token_or_text_reaches_a_log_the_broker_or_a_response(start_gateway, redis_server, fake_provider):
    key, header, text = "sk-MARKER-key-0123456789", "MARKER-header-0123456789", "A CONFIDENTIAL description."
    with redis.Redis.from_url(redis_server.url) as broker, broker.monitor() as monitor:
        gateway = start_gateway("sqlite+celery")
        gateway.add_provider(fake_provider, "--extra-headers", f'{{"X-Extra": "{header}"}}', key=key)
        gateway.sql("UPDATE describer_provider SET enabled = false WHERE kind = 'ocr'")
        fake_provider.text = text
        fake_provider.script.extend(["ok", "bad_key"])  # The refusal quotes the key.
        dev = gateway.caller("dev")
        responses = [dev.describe(new_image(), question="A CONFIDENTIAL question?") for _ in range(3)]
        broker.echo("the end")
        traffic = list(iter(lambda: monitor.next_command()["command"], "ECHO the end"))

    assert [response.status_code for response in responses] == [200, 502, 502]
    assert (fake_provider.calls[0].headers["authorization"], fake_provider.calls[0].headers["x-extra"]) == (
        f"Bearer {key}",
        header,
    )
    tasks = [command for command in traffic if command.startswith("LPUSH cvh ")]
    bodies = [json.loads(base64.b64decode(re.search(r'"body": "(.*?)"', task)[1])) for task in tasks]
    assert [(args, kwargs) for args, kwargs, _ in bodies] == [([], {})] * 3
    stored = b"".join(path.read_bytes() for path in gateway.data.glob("gateway.sqlite3*")).decode("latin-1")
    for place in (gateway.log, "".join(traffic), stored, "".join(response.text for response in responses)):
        assert "MARKER" not in place
        assert dev.token not in place
    assert "CONFIDENTIAL" not in gateway.log + "".join(traffic)
