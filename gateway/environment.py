"""Strict readers of `GATEWAY_*` variables, for the settings."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured


def text(name: str) -> str:
    path = os.environ.get(f"GATEWAY_{name}_FILE")
    if not path:
        return os.environ.get(f"GATEWAY_{name}", "").strip()
    try:
        value = Path(path).read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise ImproperlyConfigured(f"cannot read GATEWAY_{name}_FILE: {error}") from error
    if not value:  # The default in its place would be another database, or another key.
        raise ImproperlyConfigured(f"GATEWAY_{name}_FILE names {path}, which is empty.")
    return value


def number(name: str, default: int, *, at_most: int = 10**12) -> int:
    value = text(name) or str(default)
    if not (value.isdecimal() and 1 <= int(value) <= at_most):
        raise ImproperlyConfigured(f"GATEWAY_{name} must be a whole number from 1 to {at_most:,}, not {value!r}.")
    return int(value)


def url(name: str, *schemes: str) -> str:
    """The value may hold a password, so errors leave it out."""
    value = text(name)
    if value and not value.startswith(prefixes := tuple(f"{scheme}://" for scheme in schemes)):
        raise ImproperlyConfigured(f"GATEWAY_{name} must start with {' or '.join(prefixes)}")
    try:
        urlsplit(value).port  # noqa: B018
    except ValueError:
        message = f"GATEWAY_{name} has no valid host and port. In a password, write / ? # [ ] as %2F %3F %23 %5B %5D."
        raise ImproperlyConfigured(message) from None
    return value
