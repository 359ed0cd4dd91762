"""Finds, stores and deletes a team's images."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from accounts.database import writing
from accounts.models import Team
from describer import media
from describer.errors import ImageUnknown, InvalidRequest, TooLarge
from describer.models import Image, ImageData

REFERENCE = re.compile(r"img_([0-9a-f]{20})|([0-9a-f]{64})")


@dataclass(frozen=True)
class Upload:
    data: bytes = field(repr=False)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


Source = Upload | str
"""An image's bytes, or the SHA-256 or id of one that the team already has."""


def limits() -> media.Limits:
    return media.Limits(
        max_pixels=settings.MAX_PIXELS,
        max_pages=settings.MAX_PDF_PAGES,
        max_tiles=settings.MAX_TILES,
        decode_seconds=settings.DECODE_SECONDS,
        processes=settings.DECODER_PROCESSES,
    )


def resolve(team: Team, source: Source) -> Image:
    """The team's image. For an upload that is new to the team, it is not saved yet."""
    if not isinstance(source, Upload):
        if image := _find(team, source):
            return image
        raise ImageUnknown("Your team has no such image: it was never sent, was deleted or has expired. Send the file.")
    if len(source.data) > settings.MAX_FILE_BYTES:
        raise TooLarge.for_limit(settings.MAX_FILE_BYTES)
    info = media.inspect(source.data, limits())
    return _find(team, source.sha256) or Image(
        team=team, sha256=source.sha256, media_type=info.media_type, kind=info.kind, size_bytes=len(source.data)
    )


def lock(image: Image) -> Image:
    """Save the image if it is new. Until the transaction ends, no one else starts or finishes work on it."""
    fields = {"media_type": image.media_type, "kind": image.kind, "size_bytes": image.size_bytes}
    stored, created = Image.objects.select_for_update().get_or_create(
        team_id=image.team_id, sha256=image.sha256, defaults=fields
    )
    if not created:
        Image.objects.filter(pk=stored.pk).update(last_used_at=timezone.now())
    return stored


def require_original(image: Image, source: Source) -> None:
    if isinstance(source, Upload):
        ImageData.objects.bulk_create([ImageData(image=image, data=source.data)], ignore_conflicts=True)
    elif not ImageData.objects.filter(image=image).exists():
        raise ImageUnknown("Your team keeps no image once it is described. Send the file again.")


def original(image: Image) -> bytes | None:
    data = ImageData.objects.filter(image=image).values_list("data", flat=True).first()
    return None if data is None else bytes(data)


def purge(doomed: QuerySet[Image]) -> None:
    """Delete images with their bytes, descriptions and pins. The ledger is not touched."""
    with writing():
        locked = doomed.select_for_update(of=["self"]).order_by("pk").values_list("pk", flat=True)
        Image.objects.filter(pk__in=list(locked)).delete()


def _find(team: Team, reference: str) -> Image | None:
    match = REFERENCE.fullmatch(reference.lower())
    if not match:
        raise InvalidRequest("An image is named by its SHA-256 in hex, or by an id such as img_0123456789abcdef0123.")
    prefix = match[1] or match[2]
    return Image.objects.filter(team=team, sha256__range=(prefix, prefix.ljust(64, "f"))).order_by("sha256").first()
