"""The wire formats. To add one, write its module and list it here."""

from collections.abc import Mapping

from describer.providers.dialects.anthropic import Anthropic
from describer.providers.dialects.base import Dialect
from describer.providers.dialects.gemini import Gemini
from describer.providers.dialects.openai import Chat
from describer.providers.dialects.responses import Responses

DIALECTS: Mapping[str, Dialect] = {
    "openai": Chat(),
    "responses": Responses(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
}

__all__ = ["DIALECTS", "Dialect"]
