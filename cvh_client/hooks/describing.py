"""Asks the gateway about one event's images, and stops waiting at the deadline whatever the network does."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from cvh_client import api, media, quota
from cvh_client.config import Config
from cvh_client.errors import CvhError
from cvh_client.hooks.event import Found
from cvh_client.hooks.texts import MAX_IMAGES, Outcome

_FORESIGHT_SECONDS = 6  # Just longer than it takes to give up on a connection.


def describe_all(images: list[Found], config: Config, deadline: float) -> list[Outcome]:
    """Return one outcome for each image, in order."""
    too_many = CvhError("too_large", f"Only the first {MAX_IMAGES} images of one prompt or result are described.")
    jobs = [_Job(found, config, deadline) for found in images[:MAX_IMAGES]]
    _run_until(deadline, *(job.run for job in jobs))
    late = CvhError("timeout", f"{config.gateway} did not answer in time.")
    return [
        *(job.outcome or Outcome.failed(job.found, late) for job in jobs),
        *(Outcome.failed(found, too_many) for found in images[MAX_IMAGES:]),
    ]


def foresee_relay(config: Config, deadline: float) -> list[str]:
    """Say what may keep the relay from describing an image, since the relay itself can tell only the model."""
    warnings: list[str] = []

    def ask() -> None:
        try:
            low = quota.lines(quota.running_low(api.connect(config).me()["limits"]))
            warnings.extend(f"{line}. Past the limit, the model may get no description." for line in low)
        except CvhError as error:
            warnings.append(f"{error} `cvh relay off` goes around the gateway.")

    _run_until(min(deadline, time.monotonic() + _FORESIGHT_SECONDS), ask)
    return warnings


def _run_until(deadline: float, *tasks: Callable[[], None]) -> None:
    """In daemon threads, since a pool would keep the process alive for a server that never finishes its answer."""
    threads = [threading.Thread(target=task, daemon=True) for task in tasks]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline - time.monotonic())


@dataclass
class _Job:
    found: Found
    config: Config
    deadline: float
    outcome: Outcome | None = None

    def run(self) -> None:
        try:
            description = self._describe()
            self.outcome = Outcome(self.found, description.image_id, description.text)
        except CvhError as error:
            self.outcome = Outcome.failed(self.found, error)

    def _describe(self) -> api.Description:
        if not self.found.image:
            raise CvhError("unreadable_file", self.found.reason)
        gateway = api.connect(self.config)
        options = api.Options(provider=self.config.provider, pages=self.found.pages)
        try:
            return gateway.describe(self.found.image, options, self.deadline)
        except CvhError as error:
            shrunken = error.code in ("too_large", "unsupported_file") and media.decode(self.found.shrunken)
            if not shrunken or shrunken == self.found.image:
                raise
        self.found = Found(shrunken, self.found.tool)
        return self._describe()
