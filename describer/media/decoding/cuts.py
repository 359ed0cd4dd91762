"""Finds the text in an image by its ink alone: how tall it is, and where a cut would miss it."""

import re
import statistics
from array import array
from collections.abc import Iterator
from itertools import groupby

from PIL import Image, ImageChops

_INK = [255 * (difference > 24) for difference in range(256)]  # Above the noise of JPEG and of paper.
_BAND_WIDTH = 96
_LINE = re.compile(rb"(?<![^\0])[^\0]{5,160}(?![^\0])")
_SAMPLE_ROWS = 1024
_SAMPLES = 6
_MIN_LINES = 8
_EARLIEST_CUT = 0.6  # As a share of the longest strip.
_WIDE_GAP = 12


def text_height(image: Image.Image) -> float | None:
    """The height in pixels of the smaller lines of text, or None when there are hardly any."""
    heights: list[int] = []
    for top in range(0, image.height, max(_SAMPLE_ROWS, image.height // _SAMPLES)):
        ink = _ink(image.crop((0, top, image.width, min(top + _SAMPLE_ROWS, image.height))))
        # In a narrow band, the lines of one pane are not blurred by those of the next.
        bands = ink.reduce((_BAND_WIDTH, 1)).transpose(Image.Transpose.TRANSPOSE)
        heights += map(len, _LINE.findall(bands.tobytes()))
    return statistics.quantiles(heights, n=3)[0] if len(heights) >= _MIN_LINES else None


def spans(image: Image.Image, longest: int, *, across: bool = False) -> Iterator[tuple[int, int]]:
    """Divide the rows (or, `across`, the columns) into spans of at most `longest`, ending each where ink is least."""
    start, length = 0, image.width if across else image.height
    while length - start > longest:
        first, last = start + max(int(longest * _EARLIEST_CUT), 1), start + longest
        if across:
            window = image.crop((first, 0, last + 1, image.height)).transpose(Image.Transpose.TRANSPOSE)
        else:
            window = image.crop((0, first, image.width, last + 1))
        end = first + _quietest_row(window)
        yield start, end
        start = end
    yield start, length


def _quietest_row(window: Image.Image) -> int:
    """The middle of the last wide run of rows with the least ink. Borders add the same ink to every row."""
    ink = array("f", _ink(window).convert("F").reduce((window.width, 1)).tobytes())
    least = min(ink)
    runs = [list(rows) for quiet, rows in groupby(range(len(ink)), lambda row: ink[row] == least) if quiet]
    # The gap under the dot of an i is quiet too, but narrower than the gap between lines.
    wide = min(max(map(len, runs)), _WIDE_GAP)
    run = next(run for run in reversed(runs) if len(run) >= wide)
    return run[max(len(run) // 2, len(run) - _WIDE_GAP)]


def _ink(image: Image.Image) -> Image.Image:
    """White where the shade changes from left to right, whatever the colours of text and background."""
    grey = image.convert("L")
    shifted = grey.copy()
    shifted.paste(grey, (2, 0))  # Two pixels, to catch the soft edges of enlarged text.
    return ImageChops.difference(grey, shifted).point(_INK)
