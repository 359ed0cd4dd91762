"""What the gateway's processes tell each other."""

from django.db import models
from django.utils import timezone


class Alert(models.Model):
    """A message waiting to go out. Its key is what makes it go once per period."""

    class Channel(models.TextChoices):
        EMAIL = "email"
        WEBHOOK = "webhook"

    key = models.CharField(max_length=200)
    channel = models.CharField(max_length=10, choices=Channel)
    text = models.TextField()
    team_id = models.BigIntegerField(null=True)
    user_id = models.BigIntegerField(null=True)
    tries = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "channel"], name="one_alert_per_key")]

    def __str__(self) -> str:
        return self.key


class Pulse(models.Model):
    """A sign of life from a process that describes images."""

    process = models.CharField(max_length=32, primary_key=True)
    deadline = models.DateTimeField()

    def __str__(self) -> str:
        return self.process


class KeyCheck(models.Model):
    """One row, encrypted by the first process to start. A process that cannot read it has the wrong key."""

    encrypted = models.TextField()

    def __str__(self) -> str:
        return "encryption key"
