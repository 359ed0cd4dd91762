"""The command line: its grammar, and how results and errors are printed."""

import io
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from cvh_client import __version__
from cvh_client.commands import configure, doctor, images, install, login, relay, status, usage
from cvh_client.commands.terminal import Report, printable, say
from cvh_client.errors import CvhError

_INTERRUPTED = 130


def run(arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # On Windows, a pipe would get cp1252.
    args = build().parse_args(arguments)
    try:
        report: Report = args.run(args)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        report = _failure(CvhError("system", str(error)))
    except CvhError as error:
        report = _failure(error)
    if args.json:
        print(json.dumps(report.data, indent=2))
    elif report.text:
        print(printable(report.text))
    return report.exit_status


def build() -> ArgumentParser:
    parser = ArgumentParser(prog="cvh", description="Gives Claude Code's text-only models every image as text.")
    parser.add_argument("--version", action="version", version=f"cvh {__version__}")
    parser.set_defaults(json=False)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_setup(commands)
    _add_images(commands)
    _add_settings(commands)
    _add_transports(commands)
    return parser


def _failure(error: CvhError) -> Report:
    say(f"cvh: {error}")
    details = {"code": error.code, "message": error.message, "request_id": error.request_id or None}
    return Report({"error": details}, "", error.exit_status)


def _add(commands: Any, name: str, run: Callable[[Namespace], Report], summary: str, *aliases: str) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=summary, description=summary, aliases=aliases)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)
    return parser


def _add_group(commands: Any, name: str, summary: str) -> Any:
    return commands.add_parser(name, help=summary, description=summary).add_subparsers(dest="action", required=True)


def _add_setup(commands: Any) -> None:
    installer = _add(commands, "install", install.install, "connect Claude Code to a gateway")
    commands.add_parser("init", help="install, by answering questions").set_defaults(run=install.init)
    for parser in (installer, _add(commands, "login", login.login, "get a new token")):
        parser.add_argument("--gateway", metavar="URL")
        parser.add_argument("--token", help="use this token instead of a browser; - reads it from standard input")
        parser.add_argument("--ca-bundle", metavar="FILE", help="also trust the certificates in this PEM file")
    installer.add_argument("--scope", choices=("user", "project"), default="user", help="all projects, or this one")
    installer.add_argument("--no-mcp", action="store_true", help="no follow-up tools; all hooks run as commands")
    parser = _add(commands, "uninstall", install.uninstall, "remove what cvh added to Claude Code")
    parser.add_argument("--purge", action="store_true", help="also delete the token and cvh's settings")
    _add(commands, "status", status.status, "show the set-up and what is left of your quota")
    checker = _add(commands, "doctor", doctor.doctor, "test every hop with a real picture")
    checker.add_argument("--fix", action="store_true", help="repair missing and stale entries")
    checker.add_argument("--model", action="append", default=[], help="also probe this model")
    for parser in (installer, checker):
        parser.add_argument("--no-probe", action="store_true", help="send no test picture to your own backend")


def _add_images(commands: Any) -> None:
    describer = _add(commands, "describe", images.describe, "describe an image or a PDF", "test-image")
    describer.add_argument("-q", "--question", default="", help="ask this instead")
    describer.add_argument("--prompt", "--template", default="", metavar="NAME", help="a prompt template")
    describer.add_argument("--provider", default="", metavar="NAME", help="one of the gateway's providers")
    describer.add_argument("--pages", default="", help="pages of a PDF, such as 1-3,7")
    describer.add_argument("--region", default="", metavar="X,Y,W,H", help="only this part, in pixels or percent")
    describer.add_argument("--redo", action="store_true", help="replace the team's cached description")
    for parser in (describer, _add(commands, "delete", images.delete, "delete an image from the gateway")):
        parser.add_argument("file", metavar="FILE", help="a file, or an image id")
    parser = _add(commands, "usage", usage.usage, "show requests, tokens and cost")
    parser.add_argument("--group-by", "--by", choices=("user", "team", "provider", "day"), default="user")
    parser.add_argument("--from", dest="start", metavar="YYYY-MM-DD", help="default: the first of this month")
    parser.add_argument("--to", dest="end", metavar="YYYY-MM-DD")
    parser.add_argument("--csv", action="store_true", help="print CSV for a spreadsheet")


def _add_settings(commands: Any) -> None:
    _add(commands, "enable", configure.switch, "turn the hooks on")
    _add(commands, "disable", configure.switch, "turn the hooks off")
    actions = _add_group(commands, "config", "show or change settings")
    _add(actions, "get", configure.get, "show one setting, or all").add_argument("key", nargs="?")
    parser = _add(actions, "set", configure.set_value, "change a setting")
    parser.add_argument("key")
    parser.add_argument("value")
    parser.add_argument("--model", help="set the mode for this model of the present backend only; * means all")


def _add_transports(commands: Any) -> None:
    actions = _add_group(commands, "relay", "send Claude Code's requests through the gateway")
    parser = _add(actions, "on", relay.on, "use the relay")
    parser.add_argument("slug", nargs="?", help="the gateway's name for a backend; by default, for your present one")
    parser.add_argument("-y", "--yes", action="store_true", help="even if that is not your present backend")
    _add(actions, "off", relay.off, "go back to the backend's own address")
    actions = _add_group(commands, "mcp", "manage the MCP server")
    _add(actions, "install", install.switch_mcp, "register it")
    _add(actions, "uninstall", install.switch_mcp, "remove it, and run the hooks as commands")
    _add(actions, "status", install.mcp_status, "show whether it is registered")
    # These two take no options, so `__main__` runs them before any parser is built. They are here for the help.
    actions.add_parser("serve", help="run it on standard input and output")
    commands.add_parser("hook", help="answer one hook event from standard input")
