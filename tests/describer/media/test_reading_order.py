"""Phrases with positions become text in the order that a person reads them."""

from hypothesis import given
from hypothesis import strategies as st

from describer.media.decoding.reading_order import Phrase, arrange


def column(lines, left=0, top=0, step=20):
    """Phrases ten pixels wide a character, one for each line that is not empty."""
    return [
        Phrase(
            line.strip(),
            left + 10 * line.index(line.strip()),
            top + step * row,
            left + 10 * len(line),
            top + step * row + 16,
        )
        for row, line in enumerate(lines)
        if line
    ]


CODE = ["if (a) {", "    if (b) {", "            deep();", "    }", "}", "", "if (c) {", "            deeper();", "}"]


def test_code_keeps_its_order_indentation_and_empty_lines():
    assert arrange(column(CODE)).splitlines() == CODE


def test_line_numbers_stay_with_their_lines():
    numbers = column([str(number) for number in range(1, 10)])
    assert arrange(numbers + column(CODE, left=40)).splitlines() == [
        f"{number}   {line}".rstrip() for number, line in enumerate(CODE, 1)
    ]


def test_a_sidebar_is_read_before_the_pane_beside_it_and_between_the_bars():
    title, status = "A title bar that runs across both of the panes", "A status bar that runs across both of the panes"
    files = ["app.js", "api.js", "README.md", "tests", "LICENSE"]
    phrases = column([title]) + column(files, top=37, step=29) + column(CODE, 200, 30) + column([status], top=300)

    assert arrange(phrases) == "\n\n".join([title, "\n".join(files), "\n".join(CODE), status])


def test_a_table_is_read_across_even_with_empty_and_wrapped_cells():
    names = column(["alpha", "beta", "gamma"], top=10, step=60)
    notes = [phrase for row in range(3) for phrase in column([f"top {row}", f"end {row}"], 200, 60 * row, step=18)]
    sizes = column(["1", "", "3"], left=400, top=10, step=60)

    text = " ".join(arrange(names + notes + sizes).split())
    assert text == "top 0 alpha 1 end 0 top 1 beta end 1 top 2 gamma 3 end 2"


def test_the_sides_of_a_chat_take_turns():
    phrases = column("ace", step=60) + column("bdf", left=400, top=30, step=60)
    assert arrange(phrases).split() == list("abcdef")


@given(
    st.lists(st.tuples(st.integers(0, 900), st.integers(0, 300), st.integers(0, 200), st.integers(0, 30)), max_size=60)
)
def test_no_phrase_is_lost_or_doubled(boxes):
    phrases = [Phrase(f"p{n}", x, y, x + width, y + height) for n, (x, y, width, height) in enumerate(boxes)]
    assert sorted(arrange(phrases).split()) == sorted(phrase.text for phrase in phrases)
