"""A PDF page is given as its text where that tells the whole page, and as a picture otherwise."""

import pytest
from PIL import ImageOps

from describer.errors import InvalidRequest, TooLarge, UnsupportedFile
from tests.describer.media.conftest import described, lay_out, only_picture
from tests.support.pictures import locked_pdf, opened, pdf, pdf_text, scanned_pdf, text_pdf

TITLE = pdf_text("Quarterly report")


def inline_image(width, height):
    return f"q {width} 0 0 {height} 72 400 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 2080> EI Q\n"


def ink_box(picture):
    return ImageOps.invert(opened(picture).convert("L")).getbbox()


def test_text_needs_no_provider():
    layout = lay_out(text_pdf("First (one)\nline two", "", "Third"))
    assert layout.pictures == ()
    assert (
        layout.join([])
        == "[Page 1 of 3]\n\nFirst (one)\nline two\n\n[Page 2 of 3]\n\n[Blank.]\n\n[Page 3 of 3]\n\nThird"
    )


@pytest.mark.parametrize(
    "wrap", [b"\xef\xbb\xbf%b", b"\r\n%b", b"Content-Type: application/pdf\r\n\r\n%b", b"%b\0\0\n"]
)
def test_stray_bytes_around_a_pdf_are_passed_over(wrap):
    assert described(lay_out(wrap % text_pdf("Hello"))).endswith("Hello")


def cells(*rows):
    return "".join(
        pdf_text(cell, 72 + 150 * column, 700 - 20 * row)
        for row, texts in enumerate(rows)
        for column, cell in enumerate(texts)
    )


def lines_of(data):
    return described(lay_out(data)).splitlines()[2:]


def test_columns_are_read_one_after_the_other():
    left, right = ([f"Line {number} of the prose in column {side}" for number in range(4)] for side in "AB")
    page = pdf_text("\n".join(right), x=320) + pdf_text("\n".join(left))
    assert lines_of(pdf(page)) == [*left, "", *right]


def test_values_that_were_printed_onto_a_form_stand_beside_their_labels():
    page = pdf_text("Name\nCity\nPhone") + pdf_text("Dev\n\n555", x=200)
    assert [line.split() for line in lines_of(pdf(page))] == [["Name", "Dev"], ["City"], ["Phone", "555"]]


def test_text_on_a_turned_page_is_read_if_it_is_shown_level():
    page = "0 1 -1 0 612 0 cm " + pdf_text("First line\nSecond line", y=500)
    assert lines_of(pdf(page, page_entries="/Rotate 90")) == ["First line", "Second line"]
    assert lines_of(pdf(page)) == ["<picture 1>"]


def test_code_keeps_indentation_that_exists_only_as_position():
    lines = [("def f(x):", 0), ("if x:", 4), ("return  1", 8), ("return 2", 4)]
    page = "".join(
        pdf_text(text, 72 + 6.6 * depth, 700 - 14 * row, "Courier") for row, (text, depth) in enumerate(lines)
    )
    assert described(lay_out(pdf(page))).endswith("def f(x):\n    if x:\n        return  1\n    return 2")


def test_an_underscore_that_is_drawn_as_a_rule_is_kept():
    page = pdf_text("max", y=700) + "93.5 700 3.3 0.4 re f " + pdf_text("size and more", x=97.5, y=700)
    assert lines_of(pdf(page)) == ["max_size and more"]


def test_a_ruled_and_shaded_table_is_text_with_each_value_under_its_heading():
    rules = "0.9 g 70 695 400 18 re f 0 g 70 690 m 470 690 l S 70 670 400 0.5 re f\n"
    table = cells(("Item", "Debit", "Credit"), ("Rent due", "900", ""), ("Salary", "", "2000"))
    heading, rent, salary = lines_of(pdf(rules + table))

    assert (rent.index("900"), salary.index("2000")) == (heading.index("Debit"), heading.index("Credit"))


@pytest.mark.parametrize(
    "figure",
    [
        inline_image(200, 100),
        inline_image(150, 12),
        "100 300 20 30 re f 130 300 20 60 re f 160 300 20 45 re f",
        "100 300 m 150 380 l 200 320 l 250 400 l S",
        "".join(f"{100 + step * 3} {300 + step} m {103 + step * 3} {301 + step} l S " for step in range(60)),
    ],
    ids=["photo", "formula", "bar chart", "line chart", "plot"],
)
def test_a_page_with_a_figure_is_looked_at(figure):
    assert described(lay_out(pdf(TITLE, TITLE + figure))).endswith("Quarterly report\n\n[Page 2 of 2]\n\n<picture 1>")


def test_an_icon_is_no_figure():
    assert lay_out(pdf(TITLE + inline_image(12, 12))).pictures == ()


def form(value, flags=0):
    field = (
        f"<</Type/Annot/Subtype/Widget/FT/Tx/Ff {flags}/T(city)/V({value})/Rect[72 400 400 430]/DA(/Helv 14 Tf 0 g)>>"
    )
    return pdf(TITLE, objects=[field], page_entries="/Annots[3 0 R]", catalog_entries="/AcroForm<</Fields[3 0 R]>>")


def test_the_values_in_a_form_are_drawn():
    assert ink_box(only_picture(form("A filled value")))[3] > ink_box(only_picture(form("")))[3] + 500


def test_the_values_in_a_form_are_also_given_exactly_except_passwords():
    assert lines_of(form("Oslo")) == ["<picture 1>", "", "[Form fields on this page]", "city: Oslo"]
    assert lines_of(form("hunter2", flags=1 << 13)) == ["<picture 1>"]


def test_a_comment_is_given_and_a_link_changes_nothing():
    note = pdf(TITLE, page_entries="/Annots[<</Subtype/Text/Rect[72 400 92 420]/Contents(Check this total)>>]")
    link = pdf(TITLE, page_entries="/Annots[<</Subtype/Link/Rect[72 400 92 420]>>]")
    assert described(lay_out(note)).endswith("[Comment on this page: Check this total]")
    assert lay_out(link).pictures == ()


def test_a_text_layer_of_gibberish_is_not_trusted():
    assert len(lay_out(pdf(pdf_text("a\x01\x03\x04\x05b\x06\x07\x10\x11"))).pictures) == 1


def test_each_scanned_page_is_one_legible_picture():
    layout = lay_out(scanned_pdf(3), max_edge=1568)
    assert len({picture.data for picture in layout.pictures}) == 3
    assert all(1500 < picture.height <= 1568 for picture in layout.pictures)


def test_a_rotated_page_is_upright():
    picture = only_picture(pdf(inline_image(200, 100), page_entries="/Rotate 90"))
    assert picture.width > picture.height


def test_a_page_as_long_as_a_web_page_is_tiled_within_the_cap():
    page = inline_image(99, 99) + pdf_text("A line of the page\n" * 400, y=5900)
    layout = lay_out(pdf(page, page, size=(612, 6000)), max_tiles=3)
    assert [picture.width for picture in layout.pictures] == [1224] * 4
    assert described(layout).count("Left out") == 2


def test_a_page_of_absurd_size_is_drawn_within_the_pixel_limit():
    assert only_picture(pdf(inline_image(9000, 9000), size=(200_000, 200_000)), max_pixels=1_000_000).width <= 1001


def test_a_region_of_a_page_is_drawn_larger():
    layout = lay_out(pdf(TITLE), region="140,120,200,40")
    left, top, right, _ = ink_box(layout.pictures[0])

    assert "The original is 1224x1584 pixels; this is its region 140,120,200,40" in described(layout)
    assert (left < 30, top < 40, right > 400) == (True, True, True)


def test_page_ranges():
    data = text_pdf(*"abcdefgh")
    assert described(lay_out(data, pages="7-,2")).split("\n\n")[1::2] == ["b", "g", "h"]
    with pytest.raises(InvalidRequest, match="ends at page 8"):
        lay_out(data, pages="9-")
    with pytest.raises(TooLarge, match="4 pages, over the limit of 3"):
        lay_out(data, pages="5-", max_pages=3)


def test_a_long_pdf_gives_its_start_and_says_how_to_read_on():
    text = described(lay_out(text_pdf(*"abcdefgh"), max_pages=3))
    assert text.endswith('c\n\n[Left out: pages 4-8, as one call covers 3 pages. Ask for pages "4-6" to read on.]')


def test_a_locked_pdf_is_refused():
    with pytest.raises(UnsupportedFile, match="password-protected"):
        lay_out(locked_pdf())


def test_a_pdf_with_no_pages_is_refused():
    with pytest.raises(UnsupportedFile, match="PDF"):
        lay_out(pdf())
