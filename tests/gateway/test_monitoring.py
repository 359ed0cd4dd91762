import json

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import pictures, processes
from tests.support.gateway import Gateway
from tests.support.services import Postgres

TOKEN = {"Authorization": "Bearer scrape-me"}


def readiness(gateway):
    response = httpx.get(f"{gateway.url}/readyz", timeout=30)
    return response.status_code, {name for name, passed in response.json()["checks"].items() if not passed}


def scrape(gateway):
    text = httpx.get(f"{gateway.url}/metrics", headers=TOKEN).raise_for_status().text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}


def test_readiness_names_the_part_that_is_missing(tmp_path, redis_server):
    with Postgres() as postgres:
        settings = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis_server.url}
        with Gateway(tmp_path, LEASE_SECONDS=2, **settings) as gateway:
            assert readiness(gateway) == (503, {"worker"})
            worker = gateway.start_worker()
            processes.wait_for(lambda: readiness(gateway) == (200, set()))

            redis_server.stop()
            processes.wait_for(lambda: readiness(gateway) == (503, {"redis"}))
            redis_server.start()
            postgres.stop()
            assert readiness(gateway) == (503, {"database", "worker"})
            assert httpx.get(f"{gateway.url}/healthz").json() == {"status": "ok"}
            postgres.start()
            processes.wait_for(lambda: readiness(gateway) == (200, set()))

            processes.kill(worker)
            processes.wait_for(lambda: readiness(gateway) == (503, {"worker"}))


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer "}, TOKEN])
def test_metrics_are_off_without_a_token(client, db, headers):
    assert client.get("/metrics", headers=headers).status_code == 404


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer scrape", "Basic scrape-me", "Bearer scrape-mé"])
def test_metrics_need_the_token(client, settings, header):
    settings.METRICS_TOKEN = "scrape-me"

    assert client.get("/metrics", headers={"Authorization": header}).status_code == 401


def test_every_web_process_counts_all_that_happened(start_gateway, fake_provider):
    gateway = start_gateway("cluster", METRICS_TOKEN="scrape-me")
    gateway.add_provider(fake_provider)
    assert scrape(gateway)["cvh_spend_usd_total fake"] == 0
    dev, teammate, image = gateway.caller("dev"), gateway.caller("teammate"), pictures.screenshot("one")
    fake_provider.delay_seconds = 0.05
    for caller in (dev, dev, dev, teammate):
        caller.describe(image).raise_for_status()
    fake_provider.behaviour = "bad_key"
    assert dev.describe(pictures.screenshot("two"), provider="fake").status_code == 502

    figures = scrape(gateway)

    expected = {
        "cvh_requests_total hit": 2,
        "cvh_requests_total teammate": 1,
        "cvh_requests_total miss": 1,
        "cvh_requests_total error": 1,
        "cvh_cache_hit_ratio": 0.6,
        "cvh_provider_calls_total fake": 2,
        "cvh_provider_errors_total fake": 1,
        "cvh_provider_input_tokens_total fake": 1000,
        "cvh_provider_output_tokens_total fake": 100,
        "cvh_provider_latency_seconds_count fake": 1,
        "cvh_provider_paused fake": 1,
        "cvh_spend_usd_total fake": 0.002,
        "cvh_saved_usd_total": 0.006,
        "cvh_queue_depth": 0,
        "cvh_workers": 1,
    }
    assert {name: figures[name] for name in expected} == expected
    assert figures["cvh_provider_latency_seconds_sum fake"] >= fake_provider.delay_seconds
    assert all(scrape(gateway) == figures for _ in range(6))


def test_a_waiting_request_is_in_the_queue_and_not_yet_in_the_counters(start_gateway):
    gateway = start_gateway("sqlite+celery", workers=0, METRICS_TOKEN="scrape-me")
    dev = gateway.caller("dev")
    for text in ("one", "one", "two"):
        assert dev.describe(pictures.screenshot(text), wait=0).status_code == 202

    figures = scrape(gateway)

    assert (figures["cvh_queue_depth"], figures["cvh_descriptions_running"], figures["cvh_workers"]) == (2, 0, 0)
    assert figures["cvh_queue_oldest_seconds"] > 0
    assert {value for name, value in figures.items() if name.startswith("cvh_requests_total")} == {0}


def test_a_gateway_with_no_settings_is_ready_and_logs_the_request_id_of_an_error(gateway):
    processes.wait_for(lambda: readiness(gateway) == (200, set()))

    response = httpx.get(f"{gateway.url}/api/v1/me", headers={"Authorization": "Bearer cvh_wrong"})

    [line] = [json.loads(line) for line in gateway.log.splitlines() if response.headers["X-Request-Id"] in line]
    assert (line["method"], line["route"], line["status"]) == ("GET", "api/v1/me", 401)
    assert "cvh_wrong" not in gateway.log
