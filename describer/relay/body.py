"""Parses a request's JSON without copying the megabytes of base64 in it."""

import json
import re
import secrets
from typing import Any

from describer.errors import InvalidRequest

DATA_FIELD = re.compile(rb'"data"\s*:\s*"')
SHORTEST_SET_ASIDE = 1000


class Body:
    """Each long `data` string stays where it is in the raw bytes, and a short reference to it is parsed instead.

    Parsing them would cost most of a turn's time and, once the text has a single emoji, four times their size.
    """

    def __init__(self, raw: bytes) -> None:
        self._prefix = secrets.token_hex(16)
        self._set_aside: dict[str, memoryview] = {}
        try:
            self.fields: dict[str, Any] = json.loads(self._shortened(raw))
        except ValueError as error:
            raise InvalidRequest("The body is not JSON.") from error
        if not isinstance(self.fields, dict):
            raise InvalidRequest("The body is not a JSON object.")

    def data(self, parsed: str) -> bytes | memoryview:
        """The real content of a `data` string in `fields`."""
        return self._set_aside.get(parsed) or parsed.encode(errors="replace")

    def __bytes__(self) -> bytes:
        """`fields` as JSON again, with whatever was set aside and is still referred to."""
        text = json.dumps(self.fields, ensure_ascii=False, separators=(",", ":"))
        # A lone surrogate has no UTF-8 form; "backslashreplace" writes it as the JSON escape that it came as.
        first, *rest = text.encode(errors="backslashreplace").split(self._prefix.encode())
        pieces: list[bytes | memoryview] = [first]
        for piece in rest:
            number, quote, after = piece.partition(b'"')
            pieces += [self._set_aside[self._prefix + number.decode()], quote, after]
        return b"".join(pieces)

    def _shortened(self, raw: bytes) -> bytes:
        pieces: list[bytes] = []
        copied_to = searched_to = 0
        while field := DATA_FIELD.search(raw, searched_to):
            start = field.end()
            end = raw.index(b'"', start)
            if end - start >= SHORTEST_SET_ASIDE and raw.find(b"\\", start, end) < 0:
                reference = f"{self._prefix}{len(self._set_aside)}"
                self._set_aside[reference] = memoryview(raw)[start:end]
                pieces += [raw[copied_to:start], reference.encode()]
                copied_to = end
            searched_to = end
        return b"".join([*pieces, raw[copied_to:]])
