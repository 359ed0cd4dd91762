"""Names a file's format from its first bytes, and words the refusal of those that cannot be described."""

import re
from enum import Enum

from cvh_client import lookalikes
from describer.errors import UnsupportedFile


class Format(Enum):
    PNG = "image/png"
    JPEG = "image/jpeg"
    GIF = "image/gif"
    WEBP = "image/webp"
    BMP = "image/bmp"
    TIFF = "image/tiff"
    AVIF = "image/avif"
    HEIC = "image/heic"
    PDF = "application/pdf"


_SIGNATURES = {
    Format.PNG: rb"\x89PNG\r\n\x1a\n",
    Format.JPEG: rb"\xff\xd8\xff",
    Format.GIF: rb"GIF8[79]a",
    Format.WEBP: rb"RIFF....WEBP",
    Format.BMP: rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    Format.TIFF: rb"II[*+]\0|MM\0[*+]",
    Format.AVIF: rb"....ftyp(....){0,8}avi[fs]",
    Format.HEIC: rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)",
    Format.PDF: rb"(|[^<]*[\n\0]|\s+|\xef\xbb\xbf)%PDF-\d",  # Readers allow other bytes before the header.
}


def identify(data: bytes) -> Format:
    if not data:
        raise UnsupportedFile("The file is empty. If it is still being written, try again in a moment.")
    start = data[:1024]
    for file_format, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return file_format
    raise UnsupportedFile(
        f"The file is {lookalikes.name_of(start)}. These formats can be described: {', '.join(Format.__members__)}."
    )


def damaged(file_format: Format) -> UnsupportedFile:
    return UnsupportedFile(f"The {file_format.name} file is half-written or damaged. Save or download it again.")
