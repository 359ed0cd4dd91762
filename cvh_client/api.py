"""The gateway's REST API."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from cvh_client.config import Config
from cvh_client.errors import CvhError
from cvh_client.jsonfile import Json, dig, text_at
from cvh_client.media import Image
from cvh_client.network import Host

if TYPE_CHECKING:
    from requests import Response

_TIMEOUT_SECONDS = 15
_LARGE_UPLOAD_BYTES = 1_000_000


@dataclass(frozen=True)
class Options:
    question: str = ""
    prompt: str = ""
    provider: str = ""
    pages: str = ""
    region: str = ""
    redo: bool = False


@dataclass(frozen=True)
class Description:
    id: str
    image_id: str
    status: str
    text: str
    cached: bool
    provider: str
    model: str
    cost_usd: float


class Gateway:
    def __init__(self, url: str, token: str = "", ca_bundle: str = "") -> None:
        self._host = Host(url, {"Authorization": f"Bearer {token}"} if token else {}, ca_bundle)

    def describe(self, image: Image | str, options: Options, deadline: float) -> Description:
        """Describe an image, or the one with this id, by a `time.monotonic()` deadline.

        The hash goes first, and the bytes only if the gateway asks for them.
        """
        form = {name: value for name, value in asdict(options).items() if value}
        try:
            reference = image if isinstance(image, str) else image.sha256
            response = self._post_description({**form, "image": reference}, deadline)
        except CvhError as error:
            if error.code != "image_unknown" or isinstance(image, str):
                raise
            self._check_size(image)
            response = self._post_description(form, deadline, files={"file": ("image", image.data)})
        return self._await(response, deadline)

    def delete_image(self, image_id: str) -> None:
        self._call("DELETE", f"images/{quote(image_id, safe='')}")

    def me(self) -> Json:
        return self._json(self._call("GET", "me"), "user", "team", "version", "limits", "max_file_bytes")

    def lacks_worker(self) -> bool:
        """A proxy may keep /readyz to itself, and then nothing is known."""
        with suppress(ValueError):
            return dig(self._host.send("GET", "/readyz", _TIMEOUT_SECONDS).json(), "checks", "worker") is False
        return False

    def usage(self, **query: str | None) -> Json:
        return self._json(self._call("GET", "usage", params=query), "results")

    def usage_csv(self, **query: str | None) -> bytes:
        return self._call("GET", "usage", params={**query, "format": "csv"}).content

    def start_login(self, machine: str) -> Json:
        return self._json(self._call("POST", "device/codes", json={"machine": machine}), "device_code", "user_code")

    def finish_login(self, device_code: str) -> str:
        return str(self._json(self._call("POST", "device/token", json={"device_code": device_code}), "token")["token"])

    def _post_description(self, form: Json, deadline: float, files: Json | None = None) -> "Response":
        form = {**form, "wait": _wait_seconds(deadline)}
        body = {"data": form, "files": files} if files else {"json": form}
        return self._call("POST", "descriptions", _seconds_left(deadline), **body)

    def _await(self, response: "Response", deadline: float) -> Description:
        names = [item.name for item in fields(Description)]
        while True:
            body = self._json(response, *names)
            description = Description(**{name: body[name] for name in names})
            if description.status == "ready":
                return description
            pause = response.headers.get("Retry-After", "")
            pause_seconds = int(pause) if pause.isdecimal() else 1
            if _seconds_left(deadline) < pause_seconds + 0.5:
                message = f"{description.image_id} is not ready yet. The gateway goes on with it, so ask again later."
                raise CvhError("pending", message, _request_id(response))
            time.sleep(pause_seconds)
            path, wait = f"descriptions/{quote(description.id, safe='')}", {"wait": _wait_seconds(deadline)}
            response = self._call("GET", path, _seconds_left(deadline), params=wait)

    def _check_size(self, image: Image) -> None:
        """Refuse here what the gateway would cut off in mid-upload, which looks like a network fault."""
        if len(image.data) > _LARGE_UPLOAD_BYTES and len(image.data) > (limit := self.me()["max_file_bytes"]):
            size_mb, limit_mb = len(image.data) / 1e6, limit / 1e6
            raise CvhError("too_large", f"The file has {size_mb:.1f} MB, over the gateway's limit of {limit_mb:g} MB.")

    def _call(self, method: str, path: str, timeout_seconds: float = _TIMEOUT_SECONDS, **request: Any) -> "Response":
        response = self._host.send(method, f"/api/v1/{path}", timeout_seconds, **request)
        if response.status_code < 300:
            return response
        error = self._json(response, "error")["error"]
        if not text_at(error, "code"):
            raise self._not_a_gateway(response)
        raise CvhError(error["code"], text_at(error, "message"), _request_id(response))

    def _json(self, response: "Response", *required: str) -> Json:
        try:
            body = response.json()
        except ValueError:
            body = None
        if not isinstance(body, dict) or not all(key in body for key in required):
            raise self._not_a_gateway(response)
        return body

    def _not_a_gateway(self, response: "Response") -> CvhError:
        status, url = response.status_code, self._host.url
        if response.is_redirect:
            target = response.headers["Location"].partition("?")[0]
            return CvhError("not_a_gateway", f"{url} redirects to {target}. Use the gateway's own address.")
        code, cause = {
            407: ("proxy", "a proxy that wants a password; check HTTP_PROXY"),
            413: ("too_large", "a proxy in front of the gateway that allows only smaller uploads"),
        }.get(status, ("not_a_gateway", "something other than a working cvh gateway"))
        return CvhError(code, f"The answer from {url} (HTTP {status}) came from {cause}.", _request_id(response))


def connect(config: Config) -> Gateway:
    """Return the configured gateway: the same object, with its open connections, while the settings stay the same."""
    if not config.gateway:
        raise CvhError("not_connected", "No gateway is set. Run `cvh install --gateway URL`.")
    if not config.token:
        advice = "Run `cvh login`, or set CVH_TOKEN if CVH_GATEWAY names this gateway."
        raise CvhError("not_connected", f"There is no token for {config.gateway}. {advice}")
    return _kept_gateway(config.gateway, config.token, config.ca_bundle)


_kept_gateway = lru_cache(maxsize=1)(Gateway)


def _seconds_left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.05)


def _wait_seconds(deadline: float) -> float:
    """Ask the gateway to answer a little early, so that "pending" arrives before we hang up."""
    left = _seconds_left(deadline)
    return round(left - min(left / 5, 1), 2)


def _request_id(response: "Response") -> str:
    return response.headers.get("X-Request-Id", "")
