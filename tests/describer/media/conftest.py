from describer.media import Limits, Picture, Selection, split


def lay_out(data, pages="", region="", max_edge=2048, **limits):
    return split(data, Selection.parse(pages, region), max_edge, Limits(**limits))


def only_picture(data, **options) -> Picture:
    (picture,) = lay_out(data, **options).pictures
    return picture


def described(layout):
    return layout.join([f"<picture {number}>" for number, _ in enumerate(layout.pictures, 1)])
