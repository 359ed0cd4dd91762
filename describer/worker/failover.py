"""Gets one picture described: down the chain of providers, with retries, under the job's deadline."""

import random
import time
from dataclasses import dataclass

from django.conf import settings

from accounts.database import release_connection
from describer import billing, images, media
from describer.errors import ProvidersFailed, Unavailable
from describer.models import Provider
from describer.providers import Fault, Reply
from describer.worker import calls, health
from describer.worker.gates import gate_of

MAX_TRIES = 3
PATIENCE_SECONDS = 10  # A retry must start this soon after the first try; later, the next provider is the better bet.
LAST_PROVIDER_PATIENCE_SECONDS = 60
FIRST_BACKOFF_SECONDS = 0.25
HOLD_POLL_SECONDS = 0.1
WORTH_RETRYING = (Fault.TRANSIENT, Fault.RATE_LIMITED)


@dataclass(frozen=True)
class Answer:
    provider: Provider
    reply: Reply
    cost_micros: int
    """Of every attempt, failed ones included."""


def ask_chain(job: calls.Job, chain: list[Provider], picture: media.Picture) -> Answer:
    attempts: list[calls.Billed] = []
    reasons = []
    for provider in chain:
        patience_seconds = LAST_PROVIDER_PATIENCE_SECONDS if provider is chain[-1] else PATIENCE_SECONDS
        fitted = media.fit(picture, provider.max_edge, images.limits())
        attempts += (tried := _ask_with_retries(job, provider, fitted, patience_seconds))
        if tried and not tried[-1].reply.fault:
            return Answer(provider, tried[-1].reply, sum(attempt.cost_micros for attempt in attempts))
        reasons.append(f"{provider}: {tried[-1].reply.detail if tried else f'paused after: {provider.last_error}'}")
    raise ProvidersFailed(f"No provider could describe this. {' | '.join(reasons)}")


def _ask_with_retries(
    job: calls.Job, provider: Provider, picture: media.Picture, patience_seconds: float
) -> list[calls.Billed]:
    """Every attempt made, in order: none if the provider is paused."""
    attempts: list[calls.Billed] = []
    while billed := _call_in_turn(job, provider, picture):
        attempts.append(billed)
        reply = billed.reply
        if not reply.fault:
            if provider.failures:
                health.resume(provider)
            break
        pause_seconds = reply.retry_after_seconds or FIRST_BACKOFF_SECONDS * len(attempts) * random.uniform(1, 2)
        patience_seconds -= billed.latency_ms / 1000 + pause_seconds
        in_time = patience_seconds >= 0 and pause_seconds < job.seconds_left
        if reply.fault not in WORTH_RETRYING or len(attempts) == MAX_TRIES or not in_time:
            health.note_failure(provider, reply)
            break
        release_connection()
        time.sleep(pause_seconds)
    return attempts


def _call_in_turn(job: calls.Job, provider: Provider, picture: media.Picture) -> calls.Billed | None:
    """Wait for a place at the provider and for room in the budget, then call, unless it has been paused."""
    places = settings.DECODER_PROCESSES if provider.is_ocr else provider.concurrency
    while job.seconds_left > 0:
        release_connection()
        with gate_of(provider.pk).entered(job.user.pk, places, job.deadline) as admitted:
            if not admitted:
                break
            health.refresh(provider)
            if provider.is_paused:
                return None
            try:
                return calls.call(job, provider, picture)
            except billing.OtherHolds:
                release_connection()
        time.sleep(HOLD_POLL_SECONDS)
    raise Unavailable(f"The description took longer than the limit of {settings.DESCRIBE_SECONDS} seconds.", 10)
