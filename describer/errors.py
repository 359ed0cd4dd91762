"""Every refusal that a caller can get, each with a stable code and an HTTP status."""


class GatewayError(Exception):
    """The message is shown to the person, so it names the cause and holds no secret or image content."""

    code = "internal_error"
    status = 500

    def __init__(self, message: str, retry_after_seconds: int | None = None) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class InvalidRequest(GatewayError):
    code = "invalid_request"
    status = 400


class ImageUnknown(GatewayError):
    code = "image_unknown"
    status = 404


class TooLarge(GatewayError):
    code = "too_large"
    status = 413


class UnsupportedFile(GatewayError):
    code = "unsupported_file"
    status = 415


class QuotaExceeded(GatewayError):
    code = "quota_exceeded"
    status = 429


class ProvidersFailed(GatewayError):
    code = "providers_failed"
    status = 502


class Unavailable(GatewayError):
    code = "unavailable"
    status = 503
