"""Decides by their content which bytes are an image or a PDF. No others leave the machine."""

import base64
import hashlib
import re
import stat
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cvh_client import lookalikes
from cvh_client.errors import CvhError
from cvh_client.ids import image_id

MAX_FILE_BYTES = 256_000_000  # Protects this machine's memory. The gateway has a lower limit of its own.

_HEAD_BYTES = 1024
_WANTED = "It is not an image that can be described (PNG, JPEG, GIF, WebP, BMP, TIFF, HEIC, AVIF) or a PDF."
_SIGNATURES = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)"
    rb"|(?P<bmp>BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0)|(?P<tiff>II[*+]\0|MM\0[*+])"
    rb"|(?P<heif>....ftyp(?:hei[cxms]|hev[cx]|mif1|msf1|avi[fs]))|(?P<pdf>(?:\xef\xbb\xbf)?\s*%PDF-)",
    re.DOTALL,
)
_DATA_URL_START = re.compile(r"\s*data:[^,]{0,200};base64,", re.IGNORECASE)


@dataclass(frozen=True)
class Image:
    data: bytes = field(repr=False)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def id(self) -> str:
        return image_id(self.sha256)

    @property
    def format(self) -> str | None:
        return _format_of(self.data)


def read_file(path: Path) -> Image:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # Opening a pipe or a device could block for ever.
            raise CvhError("unreadable_file", f"{path} is not a regular file.")
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if not _format_of(head):
                raise CvhError("unsupported_file", f"{path} is {lookalikes.name_of(head)}. {_WANTED}")
            if status.st_size > MAX_FILE_BYTES:
                raise CvhError("too_large", f"{path} is over the limit of {MAX_FILE_BYTES / 1e6:g} MB.")
            return Image(head + file.read())
    except (OSError, ValueError) as error:
        raise CvhError("unreadable_file", f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None


def try_file(path: Path) -> Image | None:
    try:
        return read_file(path)
    except CvhError:
        return None


def decode(text: str) -> Image | None:
    """Return the image in a data URL or in bare base64, if that is what the text is."""
    encoded = text[start.end() :] if (start := _DATA_URL_START.match(text)) else text
    try:
        if not _format_of(base64.b64decode(encoded[:60], validate=True)):
            return None
        unpadded = "".join(encoded.split()).rstrip("=")
        return Image(base64.b64decode(unpadded + "=" * (-len(unpadded) % 4), validate=True))
    except ValueError:
        return None


def _format_of(head: bytes) -> str | None:
    return match.lastgroup if (match := _SIGNATURES.match(head)) else None
