"""GitHub's side of the manifest flow: the page that takes a manifest, and the trade of its code for credentials."""

import json
import re
import secrets
import subprocess
from pathlib import Path
from urllib.parse import parse_qs, urlencode

from . import shapes
from .github import GitHub
from .model import BOT, PERSON, now
from .routes import CONVERSION
from .wire import Json, Reply, Request, error_reply, json_reply


class Registrar(GitHub):
    """A stand-in on which a signed-in person confirms every App at once."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.pending: dict[str, tuple[str, Json]] = {}  # the owner and the manifest, by code
        self.key = ""
        self.webhook_secret: str | None = secrets.token_hex(20)
        self.client_secret = secrets.token_hex(20)

    def _dispatch(self, request: Request) -> Reply:
        form = re.fullmatch(r"(?:/organizations/([^/]+))?/settings/apps/new", request.path)
        trade = re.fullmatch(r"/api/v3/app-manifests/([^/]+)/conversions", request.path)
        if request.method == "POST" and form:
            return self._confirm(form[1] or PERSON, request)
        if request.method == "POST" and trade:
            reply = self._convert(trade[1])
            if self.contract:
                self.violations += self.contract.check_request(CONVERSION, request.query, request.body)
                self.violations += self.contract.check_reply(CONVERSION, reply.status, reply.content)
            return reply
        return super()._dispatch(request)

    def _confirm(self, owner: str, request: Request) -> Reply:
        manifest, code = json.loads(parse_qs(request.content.decode())["manifest"][0]), secrets.token_hex(20)
        if "url" not in manifest:
            return error_reply(422, "Invalid GitHub App configuration")
        self.pending[code] = owner, manifest
        reply = Reply(302)
        reply.headers["Location"] = (manifest["redirect_url"] + "?"
                                     + urlencode({"code": code, "state": request.query["state"]}))
        return reply

    def _convert(self, code: str) -> Reply:
        if code not in self.pending:
            return error_reply(404, "Not Found")
        owner, manifest = self.pending.pop(code)
        key_file = self.root / "app.pem"
        self.root.mkdir(parents=True, exist_ok=True)
        subprocess.run(["openssl", "genrsa", "-traditional", "-out", key_file, "2048"], check=True, capture_output=True)
        self.key = key_file.read_text()
        app = self.create_app(key_file)
        return json_reply(201, {
            "id": app.id, "node_id": "A_1", "slug": BOT, "name": manifest["name"], "description": None,
            "owner": shapes.account(self.url, owner), "external_url": manifest["url"],
            "html_url": f"{self.url}/github-apps/{BOT}", "created_at": now(), "updated_at": now(),
            "permissions": manifest["default_permissions"], "events": manifest["default_events"],
            "client_id": app.client_id, "client_secret": self.client_secret, "pem": self.key,
            "webhook_secret": self.webhook_secret})
