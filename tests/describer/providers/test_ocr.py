"""The built-in OCR, with its real models."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from rapidfuzz.distance import Levenshtein

from describer.media import Limits, Picture
from describer.providers import Fault, ocr
from tests.describer.media.conftest import lay_out, only_picture
from tests.support.pictures import SCREENSHOTS, drawing, saved, scanned_pdf, screenshot


def read(data):
    pictures = lay_out(data, max_edge=ocr.MAX_EDGE).pictures
    with ThreadPoolExecutor() as threads:
        return "\n".join(threads.map(lambda picture: ocr.read(picture, Limits(), 250).text, pictures))


def error_rate(truth, text):
    truth, text = " ".join(truth.split()), " ".join(text.split())
    return Levenshtein.distance(truth, text) / len(truth)


def indents(text):
    return [len(line) - len(line.lstrip()) for line in text.splitlines()]


@pytest.mark.parametrize("name", ["chinese", "editor", "form", "table", "tall", "terminal"])
def test_the_sample_screenshots_are_read_with_under_one_error_in_a_hundred(name):
    truth = (SCREENSHOTS / f"{name}.txt").read_text(encoding="utf-8")
    text = read((SCREENSHOTS / f"{name}.png").read_bytes())

    assert error_rate(truth, text) < 0.01
    assert len(list(filter(None, text.splitlines()))) == len(truth.splitlines())
    if name in ("editor", "terminal"):
        assert indents(text) == indents(truth)


@pytest.mark.parametrize("name", ["mail-q70.jpg", "settings-2x.png"])
def test_panes_are_read_one_after_the_other(name):
    path = SCREENSHOTS / "panes" / name
    assert error_rate(path.with_suffix(".txt").read_text(encoding="utf-8"), read(path.read_bytes())) < 0.01


@pytest.mark.parametrize("degrees", [0, 3, 90, 180, 270])
def test_a_scan_is_read_whichever_way_up_it_lies(degrees):
    truth = "The invoice is due in thirty days.\nPlease quote order number 4827.\nThank you for your business."
    scan = drawing(truth, (520, 170)).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert read(saved(scan, "JPEG")).split() == truth.split()


def test_small_print_under_large_text_is_read():
    slide = drawing("Quarterly results\nRevenue is up\nCosts are down", (1280, 720), font_size=110)
    slide.paste(drawing("Source: internal ledger", (300, 60), font_size=13), (0, 640))
    assert read(saved(slide)).endswith("Source: internal ledger")


def test_a_scanned_pdf_is_read():
    assert read(scanned_pdf(2)) == "Scanned page 1\nScanned page 2"


def test_a_tight_crop_of_one_line_is_read():
    line = drawing("Connection refused on port 5432", font_size=13).crop((22, 24, 1222, 40))
    assert read(saved(line)) == "Connection refused on port 5432"


@pytest.mark.parametrize("size", [(1, 1), (3000, 8), (8, 3000), (640, 480)])
def test_a_picture_with_no_text_says_so(size):
    reply = ocr.read(only_picture(saved(Image.radial_gradient("L").resize(size)), max_edge=4096), Limits(), 250)
    assert (reply.text, reply.fault) == (ocr.NO_TEXT, None)


def test_a_broken_picture_and_a_missed_deadline_are_faults_and_the_next_read_works():
    picture = only_picture(screenshot("Still here"))
    assert ocr.read(Picture(b"junk", "image/png", 1, 1), Limits(), 250).fault is Fault.BAD_INPUT
    assert ocr.read(picture, Limits(), 0.001).fault is Fault.TRANSIENT
    assert ocr.read(picture, Limits(), 250).text == "Still here"
