"""What can be checked of the image and the systemd units without Docker or a running systemd."""

import subprocess
import tomllib
from configparser import ConfigParser

import httpx

from tests.support import needs, processes
from tests.support.gateway import COMMAND

DEPLOY = needs.ROOT / "deploy"
UNITS = sorted((DEPLOY / "systemd").glob("*.service"))


def test_the_image_is_built_from_what_the_wheel_needs_and_nothing_else():
    project = tomllib.loads((needs.ROOT / "pyproject.toml").read_text())
    rules = [line for line in (needs.ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]

    assert rules[0] == "*"
    allowed = {rule[1:] for rule in rules if rule.startswith("!")}
    assert allowed == {*packages, project["project"]["readme"], "LICENSE", "pyproject.toml", "uv.lock"}


def test_the_image_does_not_run_as_root():
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    [user] = [line.split()[1] for line in last_stage.splitlines() if line.startswith("USER ")]

    assert int(user) >= 1000


def installed(unit):
    return unit.read_text().replace("/opt/cvh/bin/cvh-gateway", str(COMMAND))


def test_systemd_accepts_the_units(tmp_path):
    for unit in UNITS:
        (tmp_path / unit.name).write_text(installed(unit))
    command = [needs.program("systemd-analyze"), "verify", *(tmp_path / unit.name for unit in UNITS)]

    result = subprocess.run(command, env={}, capture_output=True, text=True)

    assert len(UNITS) == 2
    assert result.returncode == 0, result.stderr
    assert "cvh" not in result.stderr  # A misspelt key is only a warning.


def test_the_commands_of_the_units_make_a_ready_gateway(tmp_path, redis_server):
    lines = (DEPLOY / "systemd" / "gateway.env").read_text().splitlines()
    env = dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))
    env |= {"GATEWAY_DATA_DIR": str(tmp_path), "GATEWAY_REDIS_URL": redis_server.url, "HOME": str(tmp_path)}
    port, running, log = processes.free_port(), [], tmp_path / "log"

    def start(name, *arguments):
        unit = ConfigParser()
        unit.read_string(installed(DEPLOY / "systemd" / name))
        with log.open("a") as output:
            running.append(
                subprocess.Popen([*unit["Service"]["ExecStart"].split(), *arguments], env=env, stderr=output)
            )

    try:
        start("cvh-web.service", "--port", str(port))
        processes.wait_for(lambda: processes.is_listening(port) and (tmp_path / "admin-password").exists())
        start("cvh-worker.service")
        processes.wait_for(lambda: "worker ready" in log.read_text())
        assert httpx.get(f"http://127.0.0.1:{port}/readyz").status_code == 200
        for process in running:
            process.terminate()
        assert [process.wait(30) for process in running] == [0, 0]
    finally:
        for process in running:
            processes.kill(process)
