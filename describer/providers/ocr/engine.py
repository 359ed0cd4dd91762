"""Runs RapidOCR over a picture. Only OCR subprocesses import it."""

import io
import os
from functools import cache
from typing import Any

from PIL import Image

from describer.media.decoding import cuts


def read(data: bytes) -> str:
    image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]).convert("RGB")
    strips = (image.crop((0, top, image.width, bottom)) for top, bottom in cuts.spans(image, 1200))
    return "\n".join(text for strip in strips for text in _engine()(strip).txts or ())


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it at import.
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.use_cls": False,
            "Rec.rec_batch_num": 1,
            "Det.limit_type": "max",
            "Det.limit_side_len": 2000,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
    )
