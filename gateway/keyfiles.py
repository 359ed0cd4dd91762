"""The data folder, and the keys that the first run puts in it."""

import base64
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

_made_here: dict[Path, bytes] = {}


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
        key = base64.urlsafe_b64encode(secrets.token_bytes(random_bytes)) + b"\n"
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(key)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
            _made_here[path] = key
    try:
        is_empty = not path.read_bytes().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"cannot read the key {path}: {error.strerror}.") from error
    if is_empty:
        raise ImproperlyConfigured(f"the key {path} is empty. Put the key back, or delete the file for a new one.")
    return path


def is_provisional(path: Path) -> bool:
    """Whether the file holds a key that this very process made, so that nothing depends on it yet."""
    return path in _made_here and path.read_bytes() == _made_here[path]


@contextmanager
def leaving_no_new_keys() -> Iterator[None]:
    """Loading the settings makes keys. Left behind by a restore that failed, they would stop the next one."""
    try:
        yield
    finally:
        for path in filter(is_provisional, _made_here):
            path.unlink()
