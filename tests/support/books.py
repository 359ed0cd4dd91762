"""Concurrent calls to a real gateway, and the audit of its books afterwards."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.processes import wait_for


def at_once(function, items):
    """Call `function` on every item, all starting together."""
    start = threading.Barrier(len(items))

    def call(item):
        start.wait()
        return function(item)

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(call, items))


def finished(caller, response):
    """Follow a 202 to its end."""
    for _ in range(60):
        if response.status_code == 202:
            response = caller.get(f"/api/v1/descriptions/{response.json()['id']}?wait=1")
    return response


def count(gateway, rows):
    return gateway.sql(f"SELECT count(*) FROM describer_{rows}")[0][0]


def audit(gateway, fake):
    """Nothing is left running or held, and the ledger has each call that the provider got. Returns the spend."""
    wait_for(lambda: not count(gateway, "description WHERE state IN ('queued', 'running')"))
    wait_for(lambda: not count(gateway, "hold"))
    assert count(gateway, "allowance WHERE held <> 0") == 0

    ledger = gateway.sql("SELECT estimated, cost_micros FROM describer_attempt WHERE provider_name = 'fake'")
    exact = [cost for estimated, cost in ledger if not estimated]
    assert len(exact) <= len(fake.calls) <= len(ledger)
    spend = sum(cost for _, cost in ledger)
    for scope in ("user", "team"):
        [[used]] = gateway.sql(
            f"SELECT coalesce(sum(used), 0) FROM describer_allowance WHERE key LIKE '{scope}/%/usd%'"
        )
        assert used == spend
    return spend
