"""The operations on a file, as the server's process sees them: headers here, pixels in a subprocess."""

from typing import cast

from describer.errors import Unavailable, UnsupportedFile
from describer.media import headers
from describer.media.headers import Header
from describer.media.pool import Busy, Crashed, Pool, Stalled
from describer.media.selection import Selection
from describer.media.values import MAX_PICTURE_BYTES, FileInfo, Layout, Limits, Picture

_THUMBNAIL_EDGE = 480
_QUEUE_TURNS = 5  # How many of the slowest jobs one may wait behind.

_decoders = Pool()


def inspect(data: bytes, limits: Limits) -> FileInfo:
    """Say what the file is from its headers, or raise UnsupportedFile or TooLarge."""
    header = headers.read(data, limits)
    return FileInfo(header.format.value, header.kind)


def split(data: bytes, selection: Selection, max_edge: int, limits: Limits) -> Layout:
    """Lay the selected part of the file out as text and as pictures of at most `max_edge` pixels a side."""
    header = headers.read(data, limits)
    fits = max(header.size) <= max_edge and len(header.stripped) <= MAX_PICTURE_BYTES
    if header.ordinary and fits and not selection.region:
        selection.page_numbers(1, limits.max_pages)
        if not header.may_be_transparent or _decode("is_opaque", data, header, limits):
            return Layout((Picture(header.stripped, header.format.value, *header.size),))
    return cast(Layout, _decode("split", data, header, limits, selection, max_edge))


def fit(picture: Picture, max_edge: int, limits: Limits) -> Picture:
    if max(picture.width, picture.height) <= max_edge:
        return picture
    return cast(Picture, _decode("shrink", picture.data, headers.read(picture.data, limits), limits, max_edge))


def thumbnail(data: bytes, limits: Limits) -> Picture:
    return cast(Picture, _decode("shrink", data, headers.read(data, limits), limits, _THUMBNAIL_EDGE))


def _decode(job: str, data: bytes, header: Header, limits: Limits, *arguments: object) -> object:
    name = header.format.name
    try:
        return _decoders.run(
            f"describer.media.decoding.jobs:{job}",
            b"" if header.stripped else data,  # The header already carries what there is to decode.
            header,
            limits,
            *arguments,
            processes=limits.processes,
            total_seconds=_QUEUE_TURNS * limits.decode_seconds,
            run_seconds=limits.decode_seconds,
        )
    except Stalled:
        raise UnsupportedFile(
            f"The {name} file took over {limits.decode_seconds:g} seconds to decode. It is damaged or too complex."
        ) from None
    except Crashed:
        raise UnsupportedFile(f"The {name} file crashed its decoder. It is damaged or too complex.") from None
    except Busy:
        raise Unavailable("No decoder is free. Try again shortly.", retry_after_seconds=10) from None
