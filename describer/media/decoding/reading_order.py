"""Arranges phrases as text: pane by pane, a table's rows kept together, and indentation rebuilt from positions."""

import statistics
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, pairwise

_GUTTER = 0.8  # In line heights, as are the next two.
_SAME_ROW = 0.4
_LEVEL = 0.2
_MIN_PANE_PHRASES = 3
_TABLE_ALIGNMENT = 0.85
_PROSE_LENGTH = 24
_MAX_COLUMN = 400


@dataclass(frozen=True)
class Phrase:
    text: str
    left: float
    top: float
    right: float
    bottom: float
    pitch: float = 0  # The width of a character, if all are known to be equally wide.

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def height(self) -> float:
        return self.bottom - self.top


Phrases = list[Phrase]


def arrange(phrases: Phrases) -> str:
    return "\n\n".join(map(_typeset, _panes(phrases)))


def _panes(phrases: Phrases) -> Iterator[Phrases]:
    pending = [phrases]
    while pending:
        if block := pending.pop():
            if pieces := _divide(block):
                pending += reversed(pieces)
            else:
                yield block


def _divide(block: Phrases) -> list[Phrases]:
    """What lies above, left of, right of and below the longest gutter between two panes, if there is one."""
    rows = _rows(block)
    height = statistics.median(phrase.height for phrase in block)
    gutter = max(_GUTTER * height, 1)
    stretches: set[tuple[int, int]] = set()
    step = gutter / 2
    for x in {phrase.left // step * step for phrase in block}:
        crossed = [any(phrase.left < x < phrase.right + step for phrase in row) for row in rows]
        for is_crossed, group in groupby(range(len(rows)), crossed.__getitem__):
            indexes = list(group)
            if not is_crossed and len(indexes) >= _MIN_PANE_PHRASES:
                stretches.add((indexes[0], indexes[-1] + 1))
    for start, end in sorted(stretches, key=lambda stretch: (stretch[0] - stretch[1], stretch)):
        columns = _columns(_flat(rows[start:end]), gutter)
        for index, (left, right) in enumerate(pairwise(columns), 1):
            if _are_panes(left, right, height):
                return [_flat(rows[:start]), _flat(columns[:index]), _flat(columns[index:]), _flat(rows[end:])]
    return []


def _are_panes(left: Phrases, right: Phrases, height: float) -> bool:
    """Whether two neighbouring columns are read one after the other, rather than across."""
    if min(len(left), len(right)) < _MIN_PANE_PHRASES:
        return False
    if max(_level_share(left, right, 0.7 * height), _level_share(right, left, 0.7 * height)) < 0.5:
        return False  # They take turns, as do the sides of a chat or the depths of nested code.
    if max(_level_share(left, right, _LEVEL * height), _level_share(right, left, _LEVEL * height)) < _TABLE_ALIGNMENT:
        return True
    # Level rows suggest a table, but columns of prose and the panes of a terminal have them too.
    if _is_prose(left) and _is_prose(right):
        return True
    return all(max(len(phrase.text) for phrase in side) > _PROSE_LENGTH for side in (left, right)) and _is_indented(
        right
    )


def _level_share(these: Phrases, those: Phrases, tolerance: float) -> float:
    """The share of these that are level with one of those, or with the middle of a cell of several lines."""
    cells: list[list[float]] = []
    for phrase in sorted(those, key=lambda phrase: phrase.middle):
        if not cells or phrase.middle - cells[-1][-1] > 1.25 * phrase.height:
            cells.append([])
        cells[-1].append(phrase.middle)
    levels = sorted(level for cell in cells for level in (*cell, statistics.fmean(cell)))
    return statistics.fmean(
        bisect_left(levels, phrase.middle - tolerance) < bisect_left(levels, phrase.middle + tolerance)
        for phrase in these
    )


def _is_prose(column: Phrases) -> bool:
    """Whether most lines are long and fill the column."""
    width = max(phrase.right for phrase in column) - min(phrase.left for phrase in column)
    return statistics.fmean(len(p.text) > _PROSE_LENGTH and p.right - p.left > 0.85 * width for p in column) > 0.5


def _is_indented(column: Phrases) -> bool:
    """Whether many lines start at a few shared depths, as in code but not in a table's cells."""
    margin = min(phrase.left for phrase in column)
    depths = Counter(round((phrase.left - margin) / phrase.height * 2) for phrase in column if phrase.height)
    return sum(count for depth, count in depths.items() if depth and count > 1) > 0.3 * len(column)


def _rows(block: Phrases) -> list[Phrases]:
    rows: list[Phrases] = []
    for phrase in sorted(block, key=lambda phrase: phrase.middle):
        if rows and phrase.middle - rows[-1][0].middle < _SAME_ROW * max(phrase.height, rows[-1][0].height):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return rows


def _columns(block: Phrases, gutter: float) -> list[Phrases]:
    columns: list[Phrases] = []
    edge = float("-inf")
    for phrase in sorted(block, key=lambda phrase: phrase.left):
        if phrase.left - edge >= gutter:
            columns.append([])
        columns[-1].append(phrase)
        edge = max(edge, phrase.right)
    return columns


def _flat(groups: list[Phrases]) -> Phrases:
    return [phrase for group in groups for phrase in group]


def _typeset(pane: Phrases) -> str:
    by_character = ([(phrase.right - phrase.left) / _width(phrase.text)] * len(phrase.text) for phrase in pane)
    pitch = max(statistics.median(chain.from_iterable(by_character)), 1)
    margin = min(phrase.left for phrase in pane)
    rows = _rows(pane)
    steps = [below[0].middle - above[0].middle for above, below in pairwise(rows)]
    usual_step = statistics.median_low(steps or [0])
    lines = [_line(row, margin, pitch) for row in rows]
    return lines[0] + "".join(
        ("\n\n" if step > 1.7 * usual_step else "\n") + line for step, line in zip(steps, lines[1:], strict=True)
    )


def _line(row: Phrases, margin: float, pitch: float) -> str:
    """Set each phrase at the character column where it stands, so that empty cells and indentation show."""
    first, *rest = sorted(row, key=lambda phrase: phrase.left)
    line = " " * min(round((first.left - margin) / (first.pitch or pitch)), _MAX_COLUMN) + first.text
    for previous, phrase in pairwise([first, *rest]):
        column = min(round((phrase.left - margin) / pitch), _MAX_COLUMN)
        is_next_word = phrase.left - previous.right < 1.8 * pitch
        line += " " * (1 if is_next_word else max(column - _width(line), 2)) + phrase.text
    return line


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
