"""Reads a PDF page's text layer, and puts back the indentation and cell gaps that exist only as positions."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

_LINE_END_HYPHEN = 2  # PDFium's mark for a hyphen that it took for a word break.
_CELL_GAP = 1.2  # In line heights; justified text stretches its spaces less than this.


@dataclass(frozen=True)
class _Glyph:
    text: str
    left: float
    right: float
    height: float
    after_space: bool


def read(layer: pdfium.PdfTextPage) -> str:
    """The lines in the order that the file draws them, which keeps columns apart."""
    lines: list[str] = []
    for pitch, group in groupby(filter(None, _lines(layer)), _pitch):
        block = list(group)
        margin = min(line[0].left for line in block)
        lines += (_code(line, margin, pitch) if pitch else _prose(line) for line in block)
    # PDFium gives characters past U+FFFF as two halves.
    return "\n".join(lines).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _lines(layer: pdfium.PdfTextPage) -> Iterator[list[_Glyph]]:
    line: list[_Glyph] = []
    after_space = False
    handle, box = layer.raw, raw.FS_RECTF()
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        text = "-" if code == _LINE_END_HYPHEN else chr(min(code, 0x10FFFF))
        if not text.isspace():
            if unicodedata.category(text) == "Cc" or raw.FPDFText_HasUnicodeMapError(handle, index):
                text = "\ufffd"
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            line.append(_Glyph(text, box.left, box.right, box.top - box.bottom, after_space))
        after_space = text.isspace()
        if text == "\n" or code == _LINE_END_HYPHEN:
            yield line
            line = []
    yield line


def _pitch(line: list[_Glyph]) -> float:
    """The width of a character if the line is in a fixed-width font, else 0."""
    widths = [glyph.right - glyph.left for glyph in line]
    fixed = max(widths) - min(widths) < 0.1 * min(widths) and any(glyph.text.isascii() for glyph in line)
    return round(min(widths), 1) if fixed else 0


def _code(line: list[_Glyph], margin: float, pitch: float) -> str:
    text, edge = "", margin
    for glyph in line:
        text += " " * min(max(round((glyph.left - edge) / pitch), bool(text) and glyph.after_space), 200) + glyph.text
        edge = glyph.right
    return text


def _prose(line: list[_Glyph]) -> str:
    text = line[0].text
    for previous, glyph in pairwise(line):
        if glyph.after_space:
            text += "\t" if glyph.left - previous.right > _CELL_GAP * glyph.height else " "
        text += glyph.text
    return text
