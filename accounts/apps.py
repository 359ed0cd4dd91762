"""Puts people and tokens in the audit log."""

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "accounts"
    verbose_name = "People"

    def ready(self) -> None:
        from accounts import audit
        from accounts.models import Team, Token, User

        audit.watch(Team)
        audit.watch(User, secret=["password"], ignore=["last_login", "created_at"])
        audit.watch(Token, ignore=["digest", "hint", "created_at", "last_used_at", "client_version"])
