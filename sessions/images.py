"""Checks images by their bytes. A mislabelled one would fail every later turn of its session."""

import re

from providers.offer import Image
from sessions.faults import HostError, invalid

IMAGE_LIMIT = 20 * 1024 * 1024
_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n....IHDR", re.DOTALL),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


def checked(images: list[Image]) -> list[Image]:
    """The same images, each labelled as what it is."""
    return [_checked(number, image.data) for number, image in enumerate(images, 1)]


def _checked(number: int, data: bytes) -> Image:
    if len(data) > IMAGE_LIMIT:
        message = f"Image {number} is larger than {IMAGE_LIMIT >> 20} MiB."
        raise HostError("too_large", message, param="images")
    for mime_type, signature in _SIGNATURES.items():
        if signature.match(data):
            return Image(mime_type, data)
    raise invalid("images", f"Image {number} is not a PNG, JPEG, GIF or WebP image.")
