"""Runs a real PostgreSQL on a socket of its own."""
from __future__ import annotations

import glob
import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import quote

from support.server import wait_for

INITDB = max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None) or shutil.which("initdb")
MISSING = "the tests of replicas need PostgreSQL 15 or later: install it, with `initdb` on PATH"
PASSWORD = "s3cr3t@/pw"
# Turkish orders text otherwise than its bytes, and its I is not the capital of i.
AWKWARD_LOCALE = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'tr'"


class Postgres:
    """It can be crashed and started again. Its one user, `mergebot`, needs PASSWORD."""

    def __init__(self, initdb: str) -> None:
        self._programs = Path(initdb).resolve().parent
        self.directory = Path(tempfile.mkdtemp(prefix="postgres-"))  # pytest's own folders are closed to other users
        self._numbers = itertools.count(1)
        self._process: subprocess.Popen[bytes] | None = None
        self._options: dict[str, Any] = {"cwd": self.directory, "stdin": subprocess.DEVNULL,
                                         "env": {"PGPASSWORD": PASSWORD, "LC_ALL": "C"}}
        (self.directory / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses root
            nobody = pwd.getpwnam("nobody")
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.directory, self.directory / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        self._run("initdb", "--no-sync", "--encoding=UTF8", "--username=mergebot", "--auth=md5", "--pwfile=password",
                  "data")

    def _run(self, program: str, *args: str) -> str:
        done = subprocess.run([self._programs / program, *args], capture_output=True, text=True, **self._options)
        assert done.returncode == 0, done.stdout + done.stderr
        return str(done.stdout).strip()

    def _is_up(self) -> bool:
        assert self._process and self._process.poll() is None, self.log()
        return subprocess.run([self._programs / "pg_isready", "--quiet", "--dbname", self.url("postgres", "")],
                              **self._options).returncode == 0

    def log(self) -> str:
        return (self.directory / "log.txt").read_text(errors="replace")

    def url(self, database: str, password: str = PASSWORD) -> str:
        secret = f":{quote(password, safe='')}" if password else ""
        return f"postgresql://mergebot{secret}@{quote(str(self.directory), safe='')}/{database}"

    def query(self, database: str, statement: str) -> str:
        return self._run("psql", "-XAtq", "--dbname", self.url(database, ""), "--command", statement)

    def create_database(self, options: str = AWKWARD_LOCALE) -> str:
        name = f"store{next(self._numbers)}"
        self.query("postgres", f"CREATE DATABASE {name} {options}")
        return name

    def start(self) -> None:
        """Does nothing if it runs. Without fsync, its data outlast a crash of its own but not of the machine."""
        if self._process:
            return
        with (self.directory / "log.txt").open("ab") as log:
            self._process = subprocess.Popen(
                [self._programs / "postgres", "-D", "data", "-k", self.directory, "-c", "listen_addresses=",
                 "-c", "fsync=off", "-c", "shared_buffers=16MB"], stdout=log, stderr=log, **self._options)
        wait_for(self._is_up, self.log)

    def crash(self) -> None:
        """Stops it without a checkpoint, so that the next start has to recover."""
        if process := self._process:
            self._process = None
            process.send_signal(signal.SIGQUIT)
            process.wait(60)

    def close(self) -> None:
        self.crash()
        shutil.rmtree(self.directory)
