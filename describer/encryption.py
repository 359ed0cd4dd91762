"""Encryption of stored secrets. The first key encrypts, and any of them decrypts."""

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured


def current_keys() -> list[str]:
    """The file is read each time, so that a running gateway follows a rotation."""
    path = settings.ENCRYPTION_KEYS_PATH
    keys: str = path.read_text() if path else settings.ENCRYPTION_KEYS
    return keys.replace(",", " ").split()


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def decrypt(encrypted: str) -> str:
    return _cipher().decrypt(encrypted).decode() if encrypted else ""


def _cipher() -> MultiFernet:
    """Fernet takes only the URL-safe alphabet of base64, and openssl writes the other."""
    try:
        return MultiFernet([Fernet(key.replace("+", "-").replace("/", "_")) for key in current_keys()])
    except ValueError as error:
        raise ImproperlyConfigured(
            "An encryption key must be 32 bytes in base64: `openssl rand -base64 32`."
        ) from error
