"""Redis and PostgreSQL go away and come back."""

import signal

import redis

from tests.support.books import at_once, finished
from tests.support.inprocess import new_image
from tests.support.processes import wait_for


def test_everything_goes_on_while_redis_is_down_flushed_and_back(start, redis_server):
    gateway, dev = start("cluster")
    known = new_image()
    dev.describe(known)

    def works():
        assert dev.describe(known).json()["cached"] is True
        assert [response.status_code for response in at_once(dev.describe, [new_image() for _ in range(4)])] == [
            200
        ] * 4

    redis_server.stop()
    works()
    redis_server.start()
    with redis.Redis.from_url(redis_server.url) as broker:
        works()
        broker.flushall()
        works()
        wait_for(lambda: broker.pubsub_numsub("cvh.finished")[0][1] == gateway.web_processes)
        wait_for(lambda: any(client["cmd"] == "brpop" for client in broker.client_list()))
        works()
        wait_for(lambda: broker.llen("cvh") == 0)


def test_descriptions_go_on_while_redis_hangs(start, redis_server):
    _, dev = start("cluster")
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        responses = at_once(dev.describe, [new_image() for _ in range(40)])
    finally:
        redis_server.process.send_signal(signal.SIGCONT)

    assert [response.status_code for response in responses] == [200] * 40


def test_a_task_delivered_many_times_makes_one_call(start, redis_server, fake_provider):
    gateway, dev = start("cluster", workers=0)
    pending = dev.describe(new_image(), wait=0)
    with redis.Redis.from_url(redis_server.url) as broker:
        wait_for(lambda: broker.llen("cvh"))
        broker.lpush("cvh", *[broker.lindex("cvh", 0)] * 5)
        fake_provider.delay_seconds = 5
        gateway.start_worker()
        gateway.start_worker()
        wait_for(lambda: broker.llen("cvh") == 0)

    assert finished(dev, pending).status_code == 200
    assert len(fake_provider.calls) == 1


def test_service_returns_after_postgresql_restarts_in_mid_call(start, postgres, fake_provider, release):
    _, dev = start("cluster")
    at_once(dev.get, ["/api/v1/me"] * 16)  # Fills the pools with connections that are about to die.
    pending = dev.describe(new_image(), wait=0)
    wait_for(lambda: fake_provider.calls)
    postgres.stop()
    try:
        release.set()
        during = dev.describe(new_image())
    finally:
        postgres.start()

    assert (during.status_code, during.json()["error"]["code"], during.headers["Retry-After"]) == (
        503,
        "unavailable",
        "2",
    )
    wait_for(lambda: all(response.status_code == 200 for response in at_once(dev.get, ["/api/v1/me"] * 16)))
    assert finished(dev, pending).json()["text"] == "Described."
    assert dev.describe(new_image()).status_code == 200
