"""A GitHub App: its key, its installations and their tokens."""

from __future__ import annotations

import base64
import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import shapes
from .model import BOT, PERSON, User, new_id, now
from .webhooks import Hook
from .wire import Json, Refusal

if TYPE_CHECKING:
    from .github import GitHub
    from .repo import Repo

LOGIN = f"{BOT}[bot]"
PERMISSIONS = {"metadata": "read", "checks": "read", "contents": "write", "pull_requests": "write",
               "statuses": "write", "workflows": "write"}
EVENTS = ["push", "pull_request", "pull_request_review", "status", "check_run", "check_suite", "repository"]


@dataclass(eq=False)
class Installation:
    owner: str
    repos: list[Repo]
    suspended: bool = False
    id: int = field(default_factory=new_id)


@dataclass
class Token:
    installation: Installation
    repos: list[Repo] | None  # None: all of the installation's
    expires: float  # by the stand-in's clock
    user: User


class App:
    """Tests install and remove it as an owner would; each change is delivered to its hook."""

    def __init__(self, hub: GitHub, key_file: Path) -> None:
        self.hub = hub
        self.id = 1234
        self.client_id = "Iv23li0123456789abcd"
        self.hook: Hook | None = None
        self.installations: list[Installation] = []
        self.tokens: list[Token] = []  # all that were issued, oldest first
        self.token_seconds = 3600
        self._public_key = subprocess.run(["openssl", "pkey", "-pubout", "-in", key_file], check=True,
                                          capture_output=True).stdout

    def set_hook(self, url: str, secret: str) -> None:
        with self.hub.lock:
            self.hook = Hook(url, secret)
            for repo in self.hub.repos:
                repo.events.start_afresh()

    def install(self, *repos: Repo) -> Installation:
        """On repositories of one owner, who may have an installation already."""
        with self.hub.lock:
            for repo in repos:
                repo.events.start_afresh()
            if installation := self.installation_for(repos[0].owner):
                installation.repos += repos
                self._tell_repos(installation, "added", list(repos), [])
                return installation
            installation = Installation(repos[0].owner, list(repos))
            self.installations.append(installation)
            self._tell_state(installation, "created")
            return installation

    def remove(self, installation: Installation, repo: Repo) -> None:
        with self.hub.lock:
            installation.repos.remove(repo)
            self._tell_repos(installation, "removed", [], [repo])

    def uninstall(self, installation: Installation) -> None:
        with self.hub.lock:
            self.installations.remove(installation)
            self._tell_state(installation, "deleted")

    def suspend(self, installation: Installation, suspended: bool = True) -> None:
        with self.hub.lock:
            installation.suspended = suspended
            self._tell_state(installation, "suspend" if suspended else "unsuspend")

    def installation_for(self, owner: str) -> Installation | None:
        return next((each for each in self.installations if each.owner.lower() == owner.lower()), None)

    def installation_of(self, repo: Repo) -> Installation | None:
        return next((each for each in self.installations if repo in each.repos), None)

    def issue(self, installation: Installation, repos: list[Repo] | None, metadata_only: bool) -> Token:
        def reaches(repo: Repo) -> bool:
            return repo in installation.repos and (repos is None or repo in repos)

        user = User(LOGIN, "none" if metadata_only else "write", reaches=reaches)
        self.tokens.append(Token(installation, repos, self.hub.time() + self.token_seconds, user))
        return self.tokens[-1]

    def find_token(self, text: str) -> Token | None:
        """Only while it holds."""
        return next((token for token in list(self.tokens)
                     if token.user.token == text and token.expires > self.hub.time()
                     and token.installation in self.installations and not token.installation.suspended), None)

    def verify(self, jwt: str) -> None:
        """Refuses a JWT as GitHub does, and in its words."""
        try:
            header, claims, signature = map(_decode, jwt.split("."))
            algorithm, fields = json.loads(header)["alg"], json.loads(claims)
        except (ValueError, KeyError):
            raise Refusal(401, "A JSON web token could not be decoded") from None
        if str(fields.get("iss")) not in (str(self.id), self.client_id):
            raise Refusal(404, "Integration not found")
        if algorithm != "RS256" or "=" in jwt or not self._has_signed(jwt.rpartition(".")[0], signature):
            raise Refusal(401, "A JSON web token could not be decoded")
        issued, expires, time = fields.get("iat"), fields.get("exp"), self.hub.time()
        if not isinstance(issued, int) or issued > time:
            raise Refusal(401, "'Issued at' claim ('iat') must be an Integer representing the time that the "
                               "assertion was issued")
        if not isinstance(expires, int) or expires <= time:
            raise Refusal(401, "'Expiration time' claim ('exp') must be a numeric value representing the future time "
                               "at which the assertion expires")
        if expires > time + 600:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")

    def describe(self, installation: Installation) -> Json:
        site, url = self.hub.url, f"{self.hub.url}/api/v3"
        kind = "User" if self.hub.is_user(installation.owner) else "Organization"
        return {
            "id": installation.id, "app_id": self.id, "app_slug": BOT, "permissions": PERMISSIONS, "events": EVENTS,
            "account": shapes.account(site, installation.owner, kind), "target_type": kind,
            "target_id": shapes.id_of(installation.owner), "repository_selection": "selected",
            "access_tokens_url": f"{url}/app/installations/{installation.id}/access_tokens",
            "repositories_url": f"{url}/installation/repositories", "single_file_name": None,
            "html_url": f"{site}/settings/installations/{installation.id}", "created_at": now(), "updated_at": now(),
            "suspended_at": now() if installation.suspended else None,
            "suspended_by": shapes.account(site, PERSON) if installation.suspended else None,
        }

    def _has_signed(self, text: str, signature: bytes) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "key").write_bytes(self._public_key)
            Path(folder, "signature").write_bytes(signature)
            return subprocess.run(["openssl", "dgst", "-sha256", "-verify", "key", "-signature", "signature"],
                                  cwd=folder, input=text.encode(), capture_output=True).returncode == 0

    def _tell_state(self, installation: Installation, action: str) -> None:
        listed = {"repositories": _briefly(installation.repos)} if action in ("created", "deleted") else {}
        self._tell("installation", installation, action=action, **listed)

    def _tell_repos(self, installation: Installation, action: str, added: list[Repo], removed: list[Repo]) -> None:
        self._tell("installation_repositories", installation, action=action, repository_selection="selected",
                   repositories_added=_briefly(added), repositories_removed=_briefly(removed), requester=None)

    def _tell(self, event: str, installation: Installation, **fields: Any) -> None:
        if self.hook:
            self.hub.courier.send(self.hook, event, fields | {"installation": self.describe(installation),
                                                              "sender": shapes.account(self.hub.url, PERSON)})


def _decode(part: str) -> bytes:
    if "+" in part or "/" in part:
        raise ValueError("not base64url")
    return base64.urlsafe_b64decode(part + "==")


def _briefly(repos: list[Repo]) -> list[Json]:
    return [{key: shapes.repository(repo)[key] for key in ("id", "node_id", "name", "full_name", "private")}
            for repo in repos]
