"""The data folder, and the keys that the first run puts in it."""

import base64
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def data_folder(path: str | Path) -> Path:
    folder = Path(path).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        message = f"cannot write to the data folder {folder}: {error.strerror}. Set GATEWAY_DATA_DIR to another."
        raise ImproperlyConfigured(message) from error
    return folder


def key_file(path: Path, *, random_bytes: int) -> Path:
    """Make the file, mode 0600, unless it exists. Processes that start together all get the same key."""
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(base64.urlsafe_b64encode(secrets.token_bytes(random_bytes)) + b"\n")
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path
