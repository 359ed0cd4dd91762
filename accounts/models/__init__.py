"""The tables of people and their credentials."""

from accounts.models.people import DEFAULT_TEAM, Role, Team, User
from accounts.models.signing_in import DeviceRequest, PasswordLink, Tally
from accounts.models.tokens import Token

__all__ = ["DEFAULT_TEAM", "DeviceRequest", "PasswordLink", "Role", "Tally", "Team", "Token", "User"]
