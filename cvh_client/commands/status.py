"""Shows how the client is set up, changing nothing."""

from argparse import Namespace
from dataclasses import asdict

from cvh_client import __version__, config, modes, quota
from cvh_client.claude import backend as backends
from cvh_client.claude import registration, relay
from cvh_client.commands.terminal import Report, connect, progress, table
from cvh_client.errors import CvhError


def status(_args: Namespace) -> Report:
    settings, backend = config.load(), backends.configured()
    upstream, files = relay.behind(backend), registration.files_with_hooks()
    model = next(iter(backend.models), "")
    me, problem = None, None
    try:
        gateway = connect(settings)
        with progress("Asking the gateway"):
            me = gateway.me()
    except CvhError as error:
        problem = str(error)
    data = {
        "version": __version__,
        **settings.masked(),
        "installed": bool(files),
        "hooks": {str(file): list(registration.installed_hooks(file)) for file in files},
        "mcp": bool(registration.installed_server()),
        "backend": upstream.host,
        "relay": backend.url if relay.carries(backend) else None,
        "effective_mode": modes.choose(settings, backend, model),
        "verdicts": {name: asdict(verdict) for name, verdict in modes.verdicts(upstream).items()},
        "me": me,
        "gateway_error": problem,
    }
    rows = [
        ("Client", f"{__version__}, {'enabled' if settings.enabled else 'disabled'}"),
        ("Gateway", settings.gateway or "none"),
        ("Token", data["token"] or "none"),
        ("Account", f"{me['user']} (team {me['team']})" if me else str(problem)),
        *(("Quota", line) for line in quota.lines(me["limits"] if me else [])),
        ("Hooks", ", ".join(map(str, files)) or "not installed"),
        ("MCP server", "registered" if data["mcp"] else "not registered"),
        ("Backend", upstream.host + (f", through {backend.url}" if data["relay"] else "")),
        ("Mode", f"{settings.mode}: {data['effective_mode']} for {model or 'the default model'}"),
        *(("Probe", f"{name} {verdict['images']} images") for name, verdict in data["verdicts"].items()),
    ]
    return Report(data, table(rows))
