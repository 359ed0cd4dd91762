"""Strict readers of `GATEWAY_*` variables, for the settings."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import FileAwareMapping

_variables = FileAwareMapping()


def text(name: str) -> str:
    try:
        return str(_variables.get(f"GATEWAY_{name}", "")).strip()
    except OSError as error:
        raise ImproperlyConfigured(f"cannot read GATEWAY_{name}_FILE: {error}") from error


def number(name: str, default: int, *, at_most: int = 10**12) -> int:
    value = text(name) or str(default)
    if not (value.isdecimal() and 1 <= int(value) <= at_most):
        raise ImproperlyConfigured(f"GATEWAY_{name} must be a whole number from 1 to {at_most:,}, not {value!r}.")
    return int(value)


def url(name: str, *schemes: str) -> str:
    value = text(name)
    if value and urlsplit(value).scheme not in schemes:  # The value may hold a password, so the error leaves it out.
        raise ImproperlyConfigured(f"GATEWAY_{name} must start with {' or '.join(f'{s}://' for s in schemes)}")
    return value
