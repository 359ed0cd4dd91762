"""The built-in OCR: the provider that needs no key and no network."""

from describer.media import Limits, Picture
from describer.media.pool import Busy, Crashed, Pool, Stalled
from describer.providers.values import Fault, Reply

MODEL = "rapidocr-pp-ocrv6-small"
MAX_EDGE = 4096
LABEL = (
    "[Read by OCR: text only. Pictures, charts, colours and state are not described, "
    "and look-alikes such as 0/O and 1/l may be confused.]"
)
NO_TEXT = "[OCR found no text here.]"

_readers = Pool()  # Apart from the decoders, so that a long read delays no decoding.


def read(picture: Picture, limits: Limits, timeout_seconds: float) -> Reply:
    """Never raises. `timeout_seconds` includes the wait for a free process."""
    try:
        text = _readers.run(
            "describer.providers.ocr.engine:read",
            picture.data,
            processes=limits.processes,
            total_seconds=timeout_seconds,
        )
    except (Busy, Stalled):
        return Reply(fault=Fault.TRANSIENT, detail=f"OCR did not finish in {timeout_seconds:.3g} seconds.")
    except (Crashed, MemoryError):
        return Reply(fault=Fault.BAD_INPUT, detail="OCR crashed on this image, or ran out of memory.")
    except ImportError as error:
        return Reply(fault=Fault.BAD_CONFIG, detail=f"OCR could not load {error.name}.")
    except Exception as error:  # noqa: BLE001 - The engine's errors have no common type.
        return Reply(fault=Fault.BAD_INPUT, detail=f"OCR could not read this image ({type(error).__name__}).")
    return Reply(text or NO_TEXT)
