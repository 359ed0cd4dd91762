"""200 developers for five minutes, each far busier than a real one."""

import hashlib
import random
import threading
import time
from collections import Counter

import pytest

from tests.support import pictures, processes
from tests.support.books import at_once, finished
from tests.support.gateway import Caller

DEVELOPERS = 200
SECONDS = 300
SECONDS_BETWEEN_IMAGES = 5

ISSUE_TOKENS = f"""
from accounts.models import Team, Token, User
for number in range({DEVELOPERS}):
    team, _ = Team.objects.get_or_create(name=f"team-{{number % 10}}", defaults={{"member_micros_per_month": 10**8}})
    print(Token.issue(User.objects.create(username=f"dev-{{number}}", team=team), "soak")[1])
"""


@pytest.mark.opt_in
@pytest.mark.timeout(SECONDS + 300)
@pytest.mark.parametrize("topology", ["embedded", "cluster"])
def test_memory_stays_flat_and_nothing_fails(start, fake_provider, topology):
    gateway, _ = start(topology, LEASE_SECONDS=20)
    tokens = gateway.command("shell", "--no-imports", "--command", ISSUE_TOKENS).split()
    shared = [pictures.screenshot(f"shared {number}") for number in range(50)]
    fake_provider.delay_seconds = 1
    end, samples = time.monotonic() + SECONDS, []

    def work(token):
        chance, statuses = random.Random(tokens.index(token)), Counter()
        with Caller(gateway.url, token) as dev:
            while (pause := chance.uniform(0, 2 * SECONDS_BETWEEN_IMAGES)) < end - time.monotonic():
                time.sleep(pause)
                image = (
                    chance.choice(shared)
                    if chance.random() < 0.7
                    else pictures.screenshot(str(chance.random()), (640, 200))
                )
                response = dev.describe(hashlib.sha256(image).hexdigest())
                statuses[
                    finished(dev, dev.describe(image) if response.status_code == 404 else response).status_code
                ] += 1
        return statuses

    def measure():
        while time.monotonic() < end:
            members = [member for process in (gateway.web, *gateway.workers) for member in processes.family(process)]
            samples.append((sum(m.memory_info().rss for m in members) >> 20, sum(m.num_fds() for m in members)))
            time.sleep(SECONDS / 10)

    threading.Thread(target=measure, daemon=True).start()
    statuses = sum(at_once(work, tokens), Counter())

    print(f"\n{topology}: {statuses[200]} images, {len(fake_provider.calls)} provider calls; (MiB, files): {samples}")
    assert set(statuses) == {200}
    assert '"level": "error"' not in gateway.log
    for first_half, second_half in zip(zip(*samples[:5], strict=True), zip(*samples[5:], strict=True), strict=True):
        assert max(second_half) < 1.15 * max(first_half)
