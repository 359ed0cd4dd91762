"""Screenshots that no run has seen: an editor full of random code."""

import random
import string

from PIL import Image

from tests.support import pictures

SIZES = {"720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}


def drawing(size: tuple[int, int]) -> Image.Image:
    font_size = 32 if size[0] > 2000 else 16  # A 4K screen is drawn at twice the scale.

    def line() -> str:
        words = ("".join(random.choices(string.ascii_lowercase, k=random.randint(2, 9))) for _ in range(99))
        return " " * random.randint(0, 8) + " ".join(words)[: random.randint(10, int(size[0] / font_size * 1.6))]

    text = "\n".join(line() for _ in range(int(size[1] / font_size / 1.5)))
    return pictures.drawing(text, size, ink="#d4d4d4", paper="#1e1e2e", font_size=font_size)


def fresh(count: int, size: tuple[int, int] = SIZES["1080p"], mode: str = "RGB") -> list[bytes]:
    """PNGs that differ in one pixel, which is as new to a cache as any other difference."""
    image, files = drawing(size).convert(mode), []
    for number in range(count):
        image.putpixel((0, 0), (number % 256, number // 256, 0))
        files.append(pictures.saved(image, compress_level=1))
    return files
