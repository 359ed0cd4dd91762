"""A PostgreSQL and a Redis server of the tests' own, on loopback."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support import needs, processes


class Postgres:
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.bin = needs.program("initdb", *debian).resolve().parent
        self.port = processes.free_port()
        self.owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    def __enter__(self):
        self.folder = tempfile.mkdtemp(prefix="cvh-postgres-")
        if self.owner:
            shutil.chown(self.folder, self.owner)
        self._run("initdb", "--username=cvh", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c max_connections=200"
        self._run("pg_ctl", "start", "-o", options, "-l", f"{self.folder}/log")

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "fast")

    @property
    def pid(self):
        return int(Path(self.folder, "data/postmaster.pid").read_text().split()[0])

    def new_database(self):
        """Its URL."""
        server, name = f"postgresql://cvh@127.0.0.1:{self.port}", f"cvh_{secrets.token_hex(4)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [self.bin / program, "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, user=self.owner, cwd=self.folder, env={}, check=True, stdout=subprocess.DEVNULL)


class Redis:
    def __init__(self):
        self.program = needs.program("redis-server")
        self.port = processes.free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        processes.wait_for(lambda: processes.is_listening(self.port))

    def stop(self):
        processes.stop(self.process)
