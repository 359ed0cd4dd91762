"""The tables of people and their credentials."""

from accounts.models.people import DEFAULT_TEAM, Role, Team, User
from accounts.models.tokens import Token

__all__ = ["DEFAULT_TEAM", "Role", "Team", "Token", "User"]
