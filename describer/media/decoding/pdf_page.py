"""Judges whether a PDF page's text layer tells all that the page shows."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from describer.media.decoding import pdf_text
from describer.media.decoding.pdf_text import Bounds

_ICON_POINTS = 32  # An image with both sides shorter than this is a bullet or an icon.
_RULE_POINTS = 6  # A path thinner than this is a rule, an underline or a bullet.
_FIGURE_AREA = 40 * 40
_FIGURE_SHAPES = 3
_FIGURE_STROKES = 40
_UNSEEN_ANNOTATIONS = {raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP}


def whole_text(page: pdfium.PdfPage) -> str:
    """The text of a page that holds nothing else; otherwise "", and the page has to be looked at."""
    if any(raw.FPDFAnnot_GetSubtype(annotation) not in _UNSEEN_ANNOTATIONS for annotation in _annotations(page)):
        return ""
    with closing(page.get_textpage()) as layer:
        if _has_figure(page, layer):
            return ""
        return pdf_text.read(page, layer, map(_bounds_on_page, page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH])))


def notes(page: pdfium.PdfPage) -> Iterator[str]:
    """What a picture of the page may not show in full: the values of form fields, and comments."""
    fields: dict[str, str] = {}  # The buttons of a radio group share one name and value.
    for annotation in _annotations(page):
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            continue
        if subtype in (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_HIGHLIGHT):
            if comment := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"):
                yield f"[Comment on this page: {comment}]"
        elif subtype == raw.FPDF_ANNOT_WIDGET and page.formenv:
            field = page.formenv, annotation
            value = _string(raw.FPDFAnnot_GetFormFieldValue, *field)
            if value and not raw.FPDFAnnot_GetFormFieldFlags(*field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
                fields[_string(raw.FPDFAnnot_GetFormFieldName, *field)] = value
    if fields:
        yield "\n".join(["[Form fields on this page]", *(f"{name}: {value}" for name, value in fields.items())])


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium gives a string in two calls: its size, then its UTF-16."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").replace("\0", "").strip()


def _annotations(page: pdfium.PdfPage) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            yield annotation
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _has_figure(page: pdfium.PdfPage, layer: pdfium.PdfTextPage) -> bool:
    shapes = strokes = 0
    for item in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_SHADING]):
        left, bottom, right, top = bounds = _bounds_on_page(item)
        width, height = right - left, top - bottom
        if item.type != raw.FPDF_PAGEOBJ_PATH:
            if max(width, height) >= _ICON_POINTS:
                return True
            strokes += 1
        elif min(width, height) < _RULE_POINTS:
            strokes += not _is_square_cornered(item)
        elif not (_is_square_cornered(item) and layer.get_text_bounded(*bounds).strip()):  # Not a cell or a panel.
            shapes += _FIGURE_SHAPES if width * height >= _FIGURE_AREA else 1
        if shapes >= _FIGURE_SHAPES or strokes >= _FIGURE_STROKES:
            return True
    return False


def _bounds_on_page(item: pdfium.PdfObject) -> Bounds:
    bounds: Bounds = item.get_bounds()
    while item := item.container:
        bounds = item.get_matrix().on_rect(*bounds)
    return bounds


def _is_square_cornered(path: pdfium.PdfObject) -> bool:
    """Whether the path is one rule or one rectangle."""
    count = raw.FPDFPath_CountSegments(path)
    if count > 6:
        return False
    points = []
    for index in range(count):
        x, y = ctypes.c_float(), ctypes.c_float()
        raw.FPDFPathSegment_GetPoint(raw.FPDFPath_GetPathSegment(path, index), x, y)
        points.append((x.value, y.value))
    return all(min(abs(x1 - x0), abs(y1 - y0)) < 0.01 for (x0, y0), (x1, y1) in pairwise(points))
