"""Says what a file really is when it is no image or PDF. The client and the gateway both refuse in these words."""

import re

_SIGNATURES = {
    "empty": rb"\Z",
    "an SVG drawing, which is text that a model can read as it is": rb"(?i)(?!.*<html)[^<]{0,8}(<[?!].*)?<svg[\s/>]",
    "an HTML page, perhaps an error or sign-in page saved in place of the image": rb"(?i).*<(!doctype html|html|body)",
    "a Git LFS pointer (git lfs pull fetches the real file)": rb"version https://git-lfs",
    "base64 text that has to be decoded first": rb"data:[\w/+.-]+;base64,|iVBORw0KGgo|/9j/|JVBERi0",
    "a PNG that was damaged, as by a change of line endings": rb"\x89PNG\r*\n\x1a",
    "a ZIP archive or an Office document": rb"PK\x03\x04",
    "a gzip archive": rb"\x1f\x8b",
    "a video or sound file": rb"....ftyp|\x1a\x45\xdf\xa3|RIFF....(AVI |WAVE)",
    "a Photoshop document": rb"8BPS",
    "a JPEG XL image": rb"\xff\x0a|....JXL ",
    "a JPEG 2000 image": rb"....jP  |\xff\x4f\xff\x51",
    "a Windows icon": rb"\0\0\x01\0",
    "blank at its start, so it may still be being written": rb"\0+\Z",
    "text": rb"[^\0-\x08\x0e-\x1a]+\Z",
}


def name_of(start: bytes) -> str:
    """Finish the sentence "The file is", from its first kilobyte."""
    found = (name for name, signature in _SIGNATURES.items() if re.match(signature, start, re.DOTALL))
    return next(found, "of an unknown type")
