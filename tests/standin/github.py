"""The stand-in as a whole: its accounts, its repositories and the record of what it was asked."""

import os
import threading
import time
import traceback
from pathlib import Path

from . import api, smart_http
from .app import App
from .faults import Faults
from .model import BOT, PERMISSIONS, PERSON, User
from .repo import Repo
from .server import Server
from .validation import load_contract
from .webhooks import Courier, Delivery
from .wire import Reply, Request, error_reply


class GitHub(Faults):
    """Keeps its repositories under root. Checks its traffic if GITHUB_OPENAPI names the output of standin.contract."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root: Path = root.resolve()
        self.repos: list[Repo] = []
        self.requests: list[Request] = []
        self.git_requests: list[Request] = []
        self.violations: list[str] = []  # breaches of the contract, and exceptions raised while serving
        self.page_size = 100  # the most items on a page, whatever the client asks for
        description = os.environ.get("GITHUB_OPENAPI")
        self.contract = load_contract(description) if description else None
        self.app: App | None = None
        self.scopes: str | None = None  # as GitHub lists them for a classic token; nothing enforces them
        self.clock_offset = 0  # seconds that its clock is ahead, for the Date header, JWTs and tokens
        self.courier: Courier = Courier(self._check_delivery)
        self.logins: dict[str, str] = {}  # by mail address in lower case
        self.teams: dict[str, list[str]] = {}  # the logins in each ORGANISATION/TEAM
        self._users: dict[str, User] = {}
        self.token = self.user(BOT)
        self.lock: threading.RLock = threading.RLock()  # API requests, pushes and Repo's methods take turns
        self._server = Server(self._serve, self.time)
        self.url: str = self._server.url

    def __enter__(self) -> "GitHub":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._released.set()
        self._server.stop()
        self.courier.stop()

    def time(self) -> float:
        return time.time() + self.clock_offset

    @property
    def deliveries(self) -> list[Delivery]:
        """All so far, oldest first, once each has been answered or has failed."""
        with self.lock:
            deliveries = list(self.courier.deliveries)
        self.courier.wait()
        return deliveries

    def user(self, login: str, permission: str = "write", email: str | None = None) -> str:
        """Adds an account, or changes the permission of one that exists. Returns its token."""
        if permission not in PERMISSIONS:
            raise ValueError(f"the permission is one of {PERMISSIONS}, not {permission!r}")
        user = self._users.setdefault(login, User(login, permission))
        user.permission = permission
        if email:
            self.logins[email.lower()] = login
        return user.token

    def role_of(self, login: str) -> str:
        if user := self._users.get(login):
            return user.permission
        return "write" if login == PERSON else "none"

    def is_user(self, owner: str) -> bool:
        """Any other owner is an organisation."""
        return owner.lower() in map(str.lower, self._users)

    def create_app(self, key_file: Path) -> App:
        """Registers the one App, with the public half of a private key."""
        self.app = App(self, key_file)
        return self.app

    def create_repo(self, full_name: str, default_branch: str = "main") -> Repo:
        repo = Repo(self, full_name, default_branch)
        self.repos.append(repo)
        return repo

    def find_user(self, token: str) -> User | None:
        if self.app and (issued := self.app.find_token(token)):
            return issued.user
        return next((user for user in list(self._users.values()) if user.token == token), None)

    def find_repo(self, full_name: str) -> Repo | None:
        """By its name in any case, or failing that by a former name."""
        names = {name.lower(): repo for repo in self.repos for name in repo.former_names}
        names |= {repo.full_name.lower(): repo for repo in self.repos}
        return names.get(full_name.lower())

    def _check_delivery(self, delivery: Delivery) -> None:
        if self.contract:
            self.violations += self.contract.check_event(delivery.event, delivery.payload)

    def _serve(self, request: Request) -> Reply | None:
        (self.requests if request.is_api else self.git_requests).append(request)
        try:
            return self._serve_with_faults(request, self._dispatch)
        except Exception:  # on this thread it would fail no test
            self.violations.append(f"{request.method} {request.path}: {traceback.format_exc()}")
            return error_reply(500, "The stand-in failed")

    def _dispatch(self, request: Request) -> Reply:
        if not request.is_api:
            return smart_http.serve(self, request)
        with self.lock:
            return api.serve(self, request)
