"""Money is stored as whole micro-dollars, and shown and typed as dollars."""

from decimal import Decimal
from typing import Any

from django import forms
from django.db import models

MICROS_PER_USD = 1_000_000


def to_usd(micros: int) -> Decimal:
    return Decimal(micros) / MICROS_PER_USD


def format_usd(micros: int) -> str:
    """Cents at least, and as many more digits as the amount has: $5.00, $0.0012."""
    whole, fraction = divmod(micros, MICROS_PER_USD)
    return f"${whole:,}.{f'{fraction:06}'.rstrip('0'):0<2}"


class UsdFormField(forms.DecimalField):
    """Takes dollars and cleans to micro-dollars."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "min_value": 0, "max_value": 10**9, "decimal_places": 6})

    def prepare_value(self, value: object) -> object:
        return to_usd(value) if isinstance(value, int) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> int | None:
        usd = super().clean(value)
        return None if usd is None else int(usd * MICROS_PER_USD)


class MicrosField(models.PositiveBigIntegerField):  # type: ignore[type-arg]
    def formfield(self, *args: Any, **kwargs: Any) -> forms.Field | None:
        return super().formfield(*args, **{**kwargs, "form_class": UsdFormField})
