"""The image id, which the client and the gateway each work out from an image's hash."""


def image_id(sha256_hex: str) -> str:
    return f"img_{sha256_hex[:20]}"
