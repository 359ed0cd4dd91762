"""Short-lived rows of signing in. Of a secret, only the hash is stored."""

from django.db import models

from accounts.models.people import User


class DeviceRequest(models.Model):
    """A machine that waits for someone to approve it in the browser."""

    class State(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        DENIED = "denied"

    digest = models.CharField(max_length=64, unique=True)
    user_code = models.CharField(max_length=9, unique=True)
    machine = models.CharField(max_length=100)
    address = models.CharField(max_length=45)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    polled_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.machine


class PasswordLink(models.Model):
    """An invitation or a reset: whoever opens it chooses the user's password."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="password_links")
    issued_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"password link {self.pk}"


class Tally(models.Model):
    """How often something has been tried lately."""

    key = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key
