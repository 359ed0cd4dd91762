"""Tells from an event's raw bytes, with no import and no parsing, that it holds no image."""

_IMAGE_MARKS = (
    b"base64",
    b"image_data",
    b"cannot read binary files",
    # How PNG, JPEG, GIF, WebP and PDF begin in base64, for shapes that we do not know.
    b"iVBORw0KGgo",
    b"/9j/",
    b"R0lGOD",
    b"UklGR",
    b"JVBERi",
)
MENTION_OPENERS = "\u3000\u3001\u3002\uff01\uff1f"  # Besides white space, CJK punctuation may come before an @.
_PROMPT_MARKS = (
    b'"attachments"',
    b"[Image #",
    *(f"{before}@".encode() for before in (" ", '"', r"\n", r"\r", r"\t", *MENTION_OPENERS)),
)


def may_hold_image(payload: bytes) -> bool:
    if any(mark in payload for mark in _IMAGE_MARKS):
        return True
    return b"UserPromptSubmit" in payload and any(mark in payload for mark in _PROMPT_MARKS)
