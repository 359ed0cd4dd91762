"""Turns the relay on and off."""

import sys
from argparse import Namespace

from cvh_client import config, jsonfile
from cvh_client.claude import backend as backends
from cvh_client.claude import paths, relay
from cvh_client.commands.terminal import Report, confirm, connect
from cvh_client.errors import CvhError
from cvh_client.jsonfile import object_at


def on(args: Namespace) -> Report:
    settings = config.load()
    upstreams = {item["slug"]: _base_url(item["url"]) for item in connect(settings).me()["upstreams"]}
    if args.slug not in upstreams:
        offered = f"It has: {', '.join(upstreams)}." if upstreams else "An admin adds one with `add_upstream`."
        raise CvhError("invalid_request", f"The gateway has no upstream {args.slug!r} for your team. {offered}")
    present, upstream_url = relay.behind(backends.configured()), upstreams[args.slug]
    _check_that_it_would_apply(present)
    if _base_url(present.url) != upstream_url and not args.yes:
        warning = f"Your backend is {present.url}, but {args.slug} is {upstream_url}, and your key would go there."
        if not sys.stdin.isatty() or not confirm(f"{warning} Go on?", default=False):
            raise CvhError("not_confirmed", f"{warning} Nothing was changed; --yes confirms.")
    url = relay.turn_on(settings.gateway, settings.token, args.slug, upstream_url).url
    text = f"Claude Code now reaches {upstream_url} through {url}.\nRestart it, with --continue to go on."
    return Report({"relay": url, "upstream": upstream_url}, text)


def off(_args: Namespace) -> Report:
    was_on = relay.turn_off()
    text = "Claude Code talks to its backend directly again. Restart it." if was_on else "The relay was not on."
    return Report({"relay": None, "changed": was_on}, text)


def slug_for(backend: backends.Backend, upstreams: list[jsonfile.Json]) -> str | None:
    return next((item["slug"] for item in upstreams if _base_url(item["url"]) == _base_url(backend.url)), None)


def _check_that_it_would_apply(backend: backends.Backend) -> None:
    """Otherwise the relay would do nothing, and the header with our token would go to another host."""
    if backend.is_cloud:
        raise CvhError("invalid_request", "The relay does not work with Bedrock, Vertex or Foundry.")
    for file in paths.settings_files(paths.project()):
        names = object_at(jsonfile.read(file), "env").keys() & {backends.BASE_URL, backends.CUSTOM_HEADERS}
        if names and file != paths.user_settings():
            advice = f"Move it to {paths.user_settings()} first."
            raise CvhError("bad_settings", f"{file} sets {min(names)}, which would override the relay. {advice}")


def _base_url(url: str) -> str:
    return url.rstrip("/").removesuffix("/v1")
