"""Connects Claude Code to a gateway, and disconnects it."""

import shutil
from argparse import Namespace

from cvh_client import config
from cvh_client.claude import paths, registration, relay
from cvh_client.claude.registration import Plan
from cvh_client.commands import login
from cvh_client.commands.checks import probe_backend
from cvh_client.commands.terminal import Report, ask, confirm, say
from cvh_client.errors import CvhError


def install(args: Namespace) -> Report:
    plan, projects = Plan.for_this_machine(with_mcp=not args.no_mcp), _projects(args.scope)
    files = registration.hook_files(projects)
    registration.prepare(plan, files)  # A file that cannot be edited stops us before anyone has signed in.
    settings, me = login.sign_in(args, reuse_token=True)
    login.store(settings)
    config.update(enabled=True, mcp=plan.with_mcp, projects=projects)
    changed = registration.save(registration.prepare(plan, files))
    say(login.greeting(settings, me))
    if registration.rival_edits():
        say("Warning: cc-vision-hook is still registered. `cvh doctor --fix` removes its entries.")
    checks = [] if args.no_probe else probe_backend(config.load())
    lines = [
        *(check.message for check in checks),
        *(f"Updated {file}." for file in changed),
        "cvh is installed. Restart Claude Code to use it." if changed else "cvh was installed already.",
    ]
    data = {
        "gateway": settings.gateway,
        "user": me["user"],
        "team": me["team"],
        "mcp": plan.with_mcp,
        "changed": list(map(str, changed)),
        "probe": [check.as_json() for check in checks],
    }
    return Report(data, "\n".join(lines))


def init(_args: Namespace) -> Report:
    try:
        answers = Namespace(
            gateway=ask("Gateway URL", config.stored().gateway or "http://127.0.0.1:8780"),
            scope="user" if confirm("Use cvh in all your projects, not just this one?", default=True) else "project",
            no_mcp=not confirm("Let the model ask follow-up questions about images?", default=True),
            no_probe=not confirm("Send your model a small test picture, to see what it needs?", default=True),
            token=None,
            ca_bundle=None,
        )
    except EOFError:
        raise CvhError("invalid_request", "`cvh init` asks questions. In a script, use `cvh install`.") from None
    return install(answers)


def uninstall(args: Namespace) -> Report:
    was_relayed = relay.turn_off()
    changed = registration.save(registration.prepare(Plan(with_mcp=False, is_old_release=False), []))
    lines = [f"Removed cvh from {file}." for file in changed] or ["cvh was not installed."]
    if was_relayed:
        lines.append("Claude Code talks to its backend directly again.")
    if args.purge and paths.own_folder().exists():
        shutil.rmtree(paths.own_folder())
        lines.append(f"Deleted {paths.own_folder()}.")
    elif config.path().exists():
        lines.append(f"Your token and settings stay in {paths.own_folder()}; --purge deletes them.")
    return Report({"changed": list(map(str, changed)), "purged": args.purge}, "\n".join(lines))


def switch_mcp(args: Namespace) -> Report:
    """Add or remove the MCP server, and move the tool hooks to the transport that is then there."""
    with_mcp = args.action == "install"
    edits = registration.prepare(Plan.for_this_machine(with_mcp), registration.files_with_hooks())
    config.update(mcp=with_mcp)
    changed = registration.save(edits)
    state = "registered" if with_mcp else "not registered, and hooks run as commands"
    text = f"The MCP server is {state}." + (" Restart Claude Code." if changed else "")
    return Report({"installed": with_mcp, "changed": list(map(str, changed))}, text)


def mcp_status(_args: Namespace) -> Report:
    server = registration.installed_server()
    text = f"The MCP server is registered in {paths.state_file()}." if server else "The MCP server is not registered."
    return Report({"installed": bool(server), "server": server}, text)


def _projects(scope: str) -> list[str]:
    """Choose the folders so that none gets the hooks twice."""
    if scope == "user":
        return []
    hooked = registration.files_with_hooks()
    if paths.user_settings() in hooked:
        raise CvhError("invalid_request", "cvh is installed for all your projects. Run `cvh uninstall` first.")
    return sorted({str(paths.project()), *(str(file.parents[1]) for file in hooked)})
