"""Reads a PDF page's text layer as phrases with their positions."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from describer.media.decoding.reading_order import Phrase, arrange

Bounds = tuple[float, float, float, float]

_LEVEL_COSINE = 0.9  # Lets italics that are made by slanting pass.
_LEADER = re.compile(r"(?<! ) *(?:\. ){6,} *")  # The dots in a table of contents.
_LINE_END_HYPHEN = 2  # PDFium's mark for a hyphen that it took for a word break.
_CELL_GAP = 0.9  # In line heights; justified text seldom stretches a space this far.
_GARBLED_SHARE = 0.02
_UNREADABLE = {"Cc", "Co"}  # Control and private-use characters.


@dataclass(frozen=True)
class _Glyph:
    text: str
    left: float
    top: float
    right: float
    bottom: float
    after_space: bool


def read(page: pdfium.PdfPage, layer: pdfium.PdfTextPage, rules: Iterable[Bounds]) -> str:
    """The page's text, or "" if it is garbled or some of it runs at an angle."""
    rotation = page.get_rotation()
    upright = pdfium.PdfMatrix().rotate(rotation).scale(1, -1)  # As the page is shown, with y growing downwards.
    runs: list[list[_Glyph]] = []
    for index, glyph in _glyphs(layer, upright):
        if runs and _follows(runs[-1][-1], glyph):
            runs[-1].append(glyph)
        elif math.cos(raw.FPDFText_GetCharAngle(layer, index) + math.radians(rotation)) > _LEVEL_COSINE:
            runs.append([glyph])
        else:
            return ""
    dashes = sorted(upright.on_rect(*rule) for rule in rules)
    phrases = [_phrase(run, dashes) for run in runs]
    # PDFium can give a character past U+FFFF as two halves.
    text = _LEADER.sub(" ... ", arrange(phrases)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "" if text.count("\ufffd") > _GARBLED_SHARE * sum(map(len, runs)) else text


def _glyphs(layer: pdfium.PdfTextPage, upright: pdfium.PdfMatrix) -> Iterator[tuple[int, _Glyph]]:
    handle, box, after_space = layer.raw, raw.FS_RECTF(), False
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        text = "-" if code == _LINE_END_HYPHEN else chr(min(code, 0x10FFFF))
        if not text.isspace():
            if unicodedata.category(text) in _UNREADABLE or raw.FPDFText_HasUnicodeMapError(handle, index):
                text = "\ufffd"
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            left, top, right, bottom = upright.on_rect(box.left, box.bottom, box.right, box.top)
            yield index, _Glyph(text, left, top, right, bottom, after_space)
        after_space = text.isspace()


def _follows(previous: _Glyph, glyph: _Glyph) -> bool:
    height = max(previous.bottom - previous.top, glyph.bottom - glyph.top)
    overlap = min(previous.bottom, glyph.bottom) - max(previous.top, glyph.top)
    gap = max(glyph.left - previous.right, previous.left - glyph.right)
    return overlap > 0.3 * height and gap < _CELL_GAP * height


def _phrase(run: list[_Glyph], dashes: list[Bounds]) -> Phrase:
    widths = [glyph.right - glyph.left for glyph in run]
    fixed = max(widths) - min(widths) < 0.1 * min(widths) and all(glyph.text.isascii() for glyph in run)
    pitch = min(widths) if fixed else 0
    text = run[0].text
    for previous, glyph in pairwise(run):
        spaces = round((glyph.left - previous.right) / pitch) if pitch else 0
        gap = " " * max(spaces, glyph.after_space)
        text += ("_" if gap and _has_underscore(previous, glyph, dashes) else gap) + glyph.text
    middle = run[len(run) // 2]
    left, right = min(glyph.left for glyph in run), max(glyph.right for glyph in run)
    return Phrase(text, left, middle.top, right, middle.bottom, pitch)


def _has_underscore(previous: _Glyph, glyph: _Glyph, dashes: list[Bounds]) -> bool:
    """TeX draws an underscore as a small rule, which leaves a space in the text layer."""
    starting_in_gap = dashes[bisect_left(dashes, (previous.right - 0.5,)) : bisect_left(dashes, (glyph.left,))]
    middle = (glyph.top + glyph.bottom) / 2
    return any(right <= glyph.left + 0.5 and middle < top < glyph.bottom for _, top, right, _ in starting_in_gap)
