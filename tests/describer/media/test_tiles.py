"""Large images: whole while they stay legible, else in tiles that lose and double nothing."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from describer.errors import InvalidRequest
from tests.describer.media.conftest import described, lay_out, only_picture
from tests.support.pictures import SCREENSHOTS, drawing, opened, saved


def page(size, font_size=14, spacing=8, ink="black", paper="white", lefts=(20,), top=10):
    """An image full of lines, and the box of each."""
    image = Image.new("RGB", size, paper)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(font_size)
    line = Image.new("L", (font_size * 14, font_size * 2))
    ImageDraw.Draw(line).text((0, 0), "Illegal jiggly input, line 11", font=font, fill=255)
    line = line.crop(line.getbbox())
    boxes = []
    for left in lefts:
        for y in range(top, size[1] - line.height, line.height + spacing):
            draw.bitmap((left, y), line, fill=ink)
            boxes.append((left, y, left + line.width, y + line.height))
    return image, boxes


def regions(layout):
    found = re.findall(r"\[Part \d+, region (\d+),(\d+),(\d+),(\d+)", described(layout))
    return [(int(x), int(y), int(x) + int(width), int(y) + int(height)) for x, y, width, height in found]


def assert_each_line_is_whole_in_one_tile(lines, tiles):
    for left, top, right, bottom in lines:
        assert sum(x0 <= left and y0 <= top and right <= x1 and bottom <= y1 for x0, y0, x1, y1 in tiles) == 1


@settings(max_examples=30)
@given(
    height=st.integers(1800, 3000),
    font_size=st.integers(11, 20),
    spacing=st.integers(3, 30),
    colours=st.sampled_from([("black", "white"), ("#ccc", "#111"), ("#888", "#eee")]),
    border=st.booleans(),
    file_format=st.sampled_from(["PNG", "JPEG"]),
)
def test_tiles_cover_the_image_once_and_cut_no_line(height, font_size, spacing, colours, border, file_format):
    image, lines = page((400, height), font_size, spacing, *colours)
    if border:
        ImageDraw.Draw(image).rectangle((380, 0, 399, height), fill="blue")

    layout = lay_out(saved(image, file_format), max_edge=512)
    tiles = regions(layout)

    assert [tile[1] for tile in tiles] == [0] + [tile[3] for tile in tiles[:-1]]
    assert tiles[-1][3] == height
    assert all(picture.width == 400 and picture.height <= 512 for picture in layout.pictures)
    assert_each_line_is_whole_in_one_tile(lines, tiles)


def test_the_tiles_of_the_tall_sample_are_its_very_pixels():
    original = Image.open(SCREENSHOTS / "tall.png").convert("RGB")
    layout = lay_out((SCREENSHOTS / "tall.png").read_bytes(), max_edge=1568)

    assert b"".join(opened(picture).tobytes() for picture in layout.pictures) == original.tobytes()
    assert described(layout).startswith("[The original is 1280x8000 pixels, read in parts.]\n\n[Part 1, region 0,0,")


@pytest.mark.parametrize(
    ("size", "font_size", "width"), [((2880, 1800), 26, 1440), ((3840, 2160), 26, 1568), ((1920, 1080), 11, 1568)]
)
def test_a_screen_that_stays_legible_is_one_picture(size, font_size, width):
    layout = lay_out(saved(page(size, font_size)[0]), max_edge=1568)
    assert [picture.width for picture in layout.pictures] == [width]
    assert "The original is {}x{} pixels, read at {}x".format(*size, width) in described(layout)


def test_a_phone_screen_is_one_picture_but_a_page_of_small_print_that_size_is_not_shrunk():
    assert len(lay_out(saved(page((1170, 2532), 42)[0])).pictures) == 1
    assert [picture.width for picture in lay_out(saved(page((1170, 2532), 12)[0])).pictures] == [1170, 1170]


def test_a_wide_screen_of_small_text_is_cut_between_its_panes():
    image, lines = page((5120, 1440), 12, lefts=range(20, 4900, 230))
    layout = lay_out(saved(image), max_edge=1568)

    assert 2 <= len(layout.pictures) <= 4
    assert all(max(picture.width, picture.height) <= 1568 for picture in layout.pictures)
    assert_each_line_is_whole_in_one_tile(lines, regions(layout))


def test_panes_whose_lines_never_leave_a_common_gap_lose_no_line():
    image, _ = page((500, 2400), spacing=4)
    beside, _ = page((250, 2400), spacing=4, top=19)
    image.paste(beside, (250, 0))
    layout = lay_out(saved(image), max_edge=512)

    def line_heights(image):
        halves = (image.crop((left, 0, left + 250, image.height)).convert("L") for left in (0, 250))
        rows = (bytes(half.point(lambda shade: shade < 250).getprojection()[1]) for half in halves)
        return [len(run) for row in rows for run in re.findall(b"\1+", row)]

    in_tiles = [height for picture in layout.pictures for height in line_heights(opened(picture))]
    assert sorted(in_tiles) == sorted(line_heights(image))


def test_a_photo_is_shrunk_and_a_panorama_is_tiled():
    grain = Image.frombytes("L", (300, 200), random.Random(0).randbytes(60_000))
    assert len(lay_out(saved(grain.resize((3000, 2000)), "JPEG"), max_edge=1024).pictures) == 1
    assert len(lay_out(saved(grain.resize((6000, 600)), "JPEG"), max_edge=1024).pictures) > 3


def test_blank_tiles_are_not_sent():
    image = Image.new("RGB", (400, 4000), "white")
    image.paste(page((400, 300))[0])
    layout = lay_out(saved(image), max_edge=512)

    assert len(layout.pictures) == 1
    assert described(layout).endswith("<picture 1>\n\n[Blank.]")


def test_past_the_tile_cap_the_text_names_the_region_that_gives_the_rest():
    image, lines = page((400, 2400))
    first = lay_out(saved(image), max_edge=512, max_tiles=3)
    (rest,) = re.findall(r'Left out.*region "(.*)"', described(first))
    second = lay_out(saved(image), region=rest, max_edge=512, max_tiles=3)

    assert len(first.pictures) == 3
    assert "Left out" not in described(second)
    assert_each_line_is_whole_in_one_tile(lines, regions(first) + regions(second))


def test_a_region_is_cut_from_the_upright_original_at_full_size():
    upright = drawing("Small print", (3000, 200))
    tags = Image.Exif()
    tags[0x0112] = 6
    layout = lay_out(saved(upright.rotate(90, expand=True), exif=tags), region="10,20,300,9999")

    assert opened(layout.pictures[0]).tobytes() == upright.crop((10, 20, 310, 200)).tobytes()
    assert described(layout) == "[The original is 3000x200 pixels; this is its region 10,20,300,180.]\n\n<picture 1>"


def test_a_region_outside_the_image_is_refused_with_its_size():
    with pytest.raises(InvalidRequest, match="which is 1280x720 pixels"):
        only_picture(saved(drawing("")), region="1280,0,5,5")


@pytest.mark.parametrize("size", [(30_000, 1), (1, 30_000), (3000, 8)])
def test_a_sliver_gives_pictures_within_the_edge(size):
    noise = Image.frombytes("L", size, random.Random(0).randbytes(size[0] * size[1]))
    assert {max(picture.width, picture.height) <= 2048 for picture in lay_out(saved(noise)).pictures} == {True}
