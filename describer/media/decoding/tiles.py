"""Decides whether an image goes whole, shrunk or in tiles, and says so in the description."""

from collections.abc import Iterator
from dataclasses import dataclass

from PIL import Image

from describer.media.decoding import cuts, pixels
from describer.media.selection import spell_box
from describer.media.values import Box, Part

BLANK = "[Blank.]"

_LEGIBLE_TEXT_HEIGHT = 8
_HARMLESS_SCALE = 0.75  # Text that a person can read on a screen survives this much shrinking.
_PANORAMA_RATIO = 3


@dataclass(frozen=True)
class View:
    """The pixels of `box` in an original of `original_size`. A PDF's may be drawn at another scale."""

    image: Image.Image
    box: Box
    original_size: tuple[int, int]

    def region(self, box: Box) -> str:
        """Where a box of `image` lies in the original, spelled as a caller would ask for it."""
        x, y, right, _ = self.box
        left, top, right, bottom = (round(edge * (right - x) / self.image.width) for edge in box)
        return spell_box((x + left, y + top, x + right, y + bottom))


def lay_out(view: View, max_edge: int, max_tiles: int) -> list[Part]:
    image = view.image
    subject = "The original is {}x{} pixels".format(*view.original_size)
    cropped = view.box != (0, 0, *view.original_size)
    if cropped:
        subject += f"; this is its region {spell_box(view.box)}"
    scale = _scale(image, max_edge)
    if round(max(image.size) * scale) > max_edge:
        return [f"[{subject}, read in parts.]", *_tiles(view, scale, max_edge, max_tiles)]
    picture = pixels.encode(pixels.scaled(image, scale))
    if picture.width < image.width or picture.height < image.height:
        return [f"[{subject}, read at {picture.width}x{picture.height}.]", picture]
    return [f"[{subject}.]", picture] if cropped else [picture]


def _scale(image: Image.Image, max_edge: int) -> float:
    """The scale of one picture if its text stays legible, else of full-width strips, else of a grid."""
    whole = max_edge / max(image.size)
    if whole >= _HARMLESS_SCALE:
        return min(whole, 1)
    text_height = cuts.text_height(image) if pixels.is_drawn(image) else None
    if text_height is None:
        return whole if max(image.size) <= _PANORAMA_RATIO * min(image.size) else min(max_edge / min(image.size), 1)
    legible = min(_LEGIBLE_TEXT_HEIGHT / text_height, _HARMLESS_SCALE)
    return whole if whole >= legible else min(max(max_edge / image.width, legible), 1)


def _tiles(view: View, scale: float, max_edge: int, max_tiles: int) -> Iterator[Part]:
    sent, after_blank = 0, False
    for box, tile in _grid(view.image, int(max_edge / scale + 1e-6)):
        if pixels.is_blank(tile):
            if not after_blank:
                yield BLANK
            after_blank = True
        elif sent < max_tiles:
            sent, after_blank = sent + 1, False
            yield f"[Part {sent}, region {view.region(box)}]"
            yield pixels.encode(pixels.scaled(tile, scale))
        else:
            yield _left_out(view, box)
            return


def _grid(image: Image.Image, longest: int) -> Iterator[tuple[Box, Image.Image]]:
    """Column by column: a cut between columns falls between panes where it can, and a pane reads downwards."""
    for left, column in cuts.columns(image, longest):
        for top, tile in cuts.strips(column, longest):
            yield (left, top, left + tile.width, top + tile.height), tile


def _left_out(view: View, first: Box) -> str:
    left, top, right, _ = first
    width, height = view.image.size
    rest = [(left, top, right, height), (right, 0, width, height)] if top else [(left, 0, width, height)]
    regions = " and ".join(f'region "{view.region(box)}"' for box in rest if box[0] < box[2])
    return f"[Left out, as one call covers only so many parts: {regions}. Ask for it to read on.]"
