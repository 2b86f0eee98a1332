"""Runs a real Gitea on loopback, and plays its users."""
from __future__ import annotations

import base64
import itertools
import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from support.repo import Repo
from support.server import request, wait_for

PROGRAM = os.environ.get("GITEA") or shutil.which("gitea")
MISSING = "the Gitea suite needs the program: put `gitea` on PATH, or name it in GITEA"
PASSWORD = "a password for tests"
BOT_SCOPES = ["write:repository", "write:issue", "read:user", "read:organization"]

# Pages are short, so that every list of a few items is paged.
SETTINGS = """
RUN_MODE = prod
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
REQUIRE_SIGNIN_VIEW = true
[api]
MAX_RESPONSE_ITEMS = 2
[queue]
TYPE = channel
BATCH_LENGTH = 1
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[log]
LEVEL = Warn
"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Gitea:
    """Its users are `owner`, who administers everything, and `mergebot`."""

    def __init__(self, program: str) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="gitea-"))  # pytest's own folders are closed to other users
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self.url = f"http://{self.address}"
        self.tokens: dict[str, str] = {}
        self._numbers = itertools.count(1)
        self._process: subprocess.Popen[bytes] | None = None
        settings = self.directory / "app.ini"
        settings.write_text(SETTINGS.format(port=port))
        self._command = [os.path.abspath(program), "--work-path", str(self.directory), "--config", str(settings)]
        self._options: dict[str, Any] = {"cwd": self.directory, "stdin": subprocess.DEVNULL,
                                         "env": {"PATH": os.environ["PATH"], "HOME": str(self.directory)}}
        if os.geteuid() == 0:  # Gitea refuses root
            nobody = pwd.getpwnam("nobody")
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.directory, settings):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)

    def _run(self, *args: str) -> None:
        done = subprocess.run([*self._command, *args], capture_output=True, text=True, **self._options)
        assert done.returncode == 0, done.stdout + done.stderr

    def _is_up(self) -> bool:
        assert self._process and self._process.poll() is None, self.log()
        try:
            return request(self.address, "GET", "/api/healthz")[0] == 200
        except ConnectionError:
            return False

    def log(self) -> str:
        return (self.directory / "log.txt").read_text(errors="replace")[-4000:]

    def start(self) -> None:
        self._run("migrate")
        self._run("admin", "user", "create", "--admin", "--username", "owner", "--password", PASSWORD,
                  "--email", "maintainer@example.com", "--must-change-password=false")
        with (self.directory / "log.txt").open("wb") as log:
            self._process = subprocess.Popen([*self._command, "web"], stdout=log, stderr=log, **self._options)
        wait_for(self._is_up, self.log)
        self._add_token("owner", ["all"])
        self.add_user("mergebot")

    def add_user(self, login: str) -> None:
        self.call("POST", "/admin/users", {"username": login, "email": f"{login}@example.com",
                                           "password": PASSWORD, "must_change_password": False})
        self._add_token(login, BOT_SCOPES)

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self.directory, ignore_errors=True)

    def _add_token(self, user: str, scopes: list[str]) -> None:
        basic = "Basic " + base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        status, text = self.send("POST", f"/users/{user}/tokens", {"name": "tests", "scopes": scopes}, basic)
        assert status == 201, text
        self.tokens[user] = json.loads(text)["sha1"]

    def send(self, method: str, path: str, body: Any = None, authorization: str = "") -> tuple[int, str]:
        headers = {"Authorization": authorization or f"token {self.tokens['owner']}",
                   "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        return request(self.address, method, "/api/v1" + path, content, headers)

    def call(self, method: str, path: str, body: Any = None, user: str = "owner") -> Any:
        status, text = self.send(method, path, body, f"token {self.tokens[user]}")
        assert status // 100 == 2, f"{method} {path}: {status} {text}"
        return json.loads(text) if text else None

    def create_project(self, path: Path) -> Project:
        """A private repository in an organisation of its own, which the bot may write to."""
        owner = f"org{next(self._numbers)}"
        self.call("POST", "/orgs", {"username": owner})
        self.call("POST", f"/orgs/{owner}/repos", {"name": "app", "private": True, "default_branch": "main"})
        project = Project(self, owner, Repo.init(path))
        project.call("PUT", "/collaborators/mergebot", {"permission": "write"})
        return project


class Project:
    """A repository on Gitea, as its owner sees it. `git` is the owner's clone."""

    def __init__(self, gitea: Gitea, owner: str, git: Repo) -> None:
        self.gitea = gitea
        self.owner = owner
        self.name = f"{owner}/app"
        self.git = git
        git.git("remote", "add", "origin", f"{gitea.url}/{self.name}.git")
        git.git("config", "http.extraHeader", f"Authorization: token {gitea.tokens['owner']}")

    def call(self, method: str, path: str, body: Any = None, user: str = "owner") -> Any:
        return self.gitea.call(method, f"/repos/{self.name}{path}", body, user)

    def items(self, path: str) -> list[Any]:
        found: list[Any] = []
        for page in itertools.count(1):
            if not (more := self.call("GET", f"{path}{'&' if '?' in path else '?'}page={page}")):
                break
            found += more
        return found

    def push(self, *branches: str) -> None:
        self.git.git("push", "--quiet", "origin", *branches)
        wait_for(lambda: not self.call("GET", "")["empty"], self.gitea.log)

    def fetch(self) -> Repo:
        self.git.git("fetch", "--quiet", "--prune", "origin", "+refs/heads/*:refs/heads/*")
        return self.git

    def pulls(self) -> list[Any]:
        """Oldest first."""
        return sorted(self.items("/pulls?state=all"), key=lambda pull: int(pull["number"]))

    def comments(self, number: int) -> list[str]:
        """Their first lines."""
        return [comment["body"].splitlines()[0] for comment in self.call("GET", f"/issues/{number}/comments")]

    def merge(self, number: int, style: str) -> None:
        path = f"/repos/{self.name}/pulls/{number}/merge"
        wait_for(lambda: self.call("GET", f"/pulls/{number}")["mergeable"]
                 and self.gitea.send("POST", path, {"Do": style})[0] == 200, self.gitea.log)
