"""REST handlers for an App's installations and their tokens."""

import json
import time

from . import shapes
from .app import PERMISSIONS, App, Installation
from .call import Call
from .wire import Json, Refusal, Reply, json_reply, not_found


def get_repo_installation(call: Call) -> Reply:
    repo = call.hub.find_repo(f"{call.parameters['owner']}/{call.parameters['repo']}")
    return _describe(call, _app(call).installation_of(repo) if repo else None)


def get_owner_installation(call: Call) -> Reply:
    owner = call.parameters.get("org") or call.parameters["username"]
    fits = call.hub.is_user(owner) == ("username" in call.parameters)
    return _describe(call, _app(call).installation_for(owner) if fits else None)


def create_token(call: Call) -> Reply:
    app, wanted = _app(call), int(call.parameters["installation_id"])
    installation = next((each for each in app.installations if each.id == wanted), None)
    if installation is None:
        raise not_found()
    if installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    names, permissions = call.optional("repositories", list), call.optional("permissions", dict) or PERMISSIONS
    covered = {repo.full_name.partition("/")[2].lower(): repo for repo in installation.repos}
    if any(name.lower() not in covered for name in names or []):
        raise Refusal(422, "There is at least one repository that does not exist or is not accessible to the parent "
                           "installation.")
    repos = [covered[name.lower()] for name in names] if names else None
    token = app.issue(installation, repos, metadata_only=set(permissions) == {"metadata"})
    body: Json = {"token": token.user.token, "permissions": permissions, "repository_selection": "selected",
                  "expires_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(token.expires))}
    if repos:
        body["repositories"] = [shapes.repository(repo) for repo in repos]
    return json_reply(201, body)


def list_repos(call: Call) -> Reply:
    if not (call.hub.app and call.hub.app.find_token(call.user.token)):
        raise Refusal(403, "You must authenticate with an installation access token in order to list repositories "
                           "for an installation.")
    repos = [repo for repo in call.hub.repos if call.user.reaches(repo)]
    no_role = {"permissions": dict.fromkeys(("admin", "push", "pull"), False)}
    page = call.page(repos, lambda repo: shapes.repository(repo) | no_role)
    return json_reply(200, {"total_count": len(repos), "repositories": json.loads(page.content)}, page.headers)


def _app(call: Call) -> App:
    assert call.hub.app, "a JWT was verified"
    return call.hub.app


def _describe(call: Call, installation: Installation | None) -> Reply:
    if installation is None:
        raise not_found()
    return json_reply(200, _app(call).describe(installation))
