"""Pauses a failing provider, so that not every image has to wait for it to fail again."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from accounts import prepared
from accounts.database import writing
from describer import alerts
from describer.models import Description, Provider
from describer.providers import Fault, Reply

FIRST_PAUSE_SECONDS = 5
LONGEST_PAUSE_SECONDS = 300
LONGEST_RETRY_AFTER_SECONDS = 3600
PAUSES_BEFORE_ALERT = 3

ABOUT_THE_IMAGE = (Fault.BAD_INPUT, Fault.USELESS)
NEEDS_AN_ADMIN = (Fault.BAD_CONFIG, Fault.NO_CREDIT)


def refresh(provider: Provider) -> None:
    for row in _health(provider.pk):
        provider.failures, provider.paused_until, provider.last_error = row


@prepared.select
def _health(provider_id: int) -> QuerySet[Provider, tuple[int, datetime | None, str]]:
    return Provider.objects.filter(pk=provider_id).values_list("failures", "paused_until", "last_error")


def note_failure(provider: Provider, reply: Reply) -> None:
    """Each pause is twice the last. One person's odd image never pauses a provider for everyone."""
    if reply.fault in ABOUT_THE_IMAGE or provider.is_ocr:
        return
    failures = provider.failures + 1
    first_seconds = 60 if reply.fault in NEEDS_AN_ADMIN else FIRST_PAUSE_SECONDS
    backoff_seconds = min(first_seconds * 2 ** min(provider.failures, 10), LONGEST_PAUSE_SECONDS)
    pause_seconds = max(backoff_seconds, min(reply.retry_after_seconds or 0, LONGEST_RETRY_AFTER_SECONDS))
    provider.paused_until = timezone.now() + timedelta(seconds=pause_seconds)
    with writing():  # Calls that fail together count once.
        unchanged = Provider.objects.filter(pk=provider.pk, failures=provider.failures)
        unchanged.update(failures=failures, paused_until=provider.paused_until, last_error=reply.detail)
    if reply.fault in NEEDS_AN_ADMIN or failures >= PAUSES_BEFORE_ALERT:
        alerts.provider_failing(provider, reply.detail)


def resume(provider: Provider) -> None:
    """Use the provider again at once, and let it replace the OCR text that stood in for it."""
    now = timezone.now()
    with writing():
        Provider.objects.filter(pk=provider.pk).update(failures=0, paused_until=None, last_error="")
        Description.objects.filter(stale_at__gt=now).update(stale_at=now)
