"""What every API request passes through: sign-in, routing, redirects, caching and the contract check."""

import hashlib
import re
import time
from typing import TYPE_CHECKING

from . import graphql
from .app import LOGIN
from .call import Call
from .model import User
from .routes import Route, find_route
from .wire import Refusal, Reply, Request, error_reply, not_found

if TYPE_CHECKING:
    from .github import GitHub

API_VERSION = "2022-11-28"


def serve(hub: "GitHub", request: Request) -> Reply:
    for repo in hub.repos:
        repo.book.catch_up(api_request=True)
    try:
        if request.path.startswith("/api/v1/"):  # a client finds out whether this is Gitea
            raise not_found()
        user = _sign_in(hub, request)
        if request.body is None and not request.is_upload and request.content.strip() not in (b"", b"null"):
            raise Refusal(400, "Problems parsing JSON")
        if (request.method, request.path) == ("POST", "/api/graphql"):
            reply = graphql.serve(hub, request, user)
        else:
            reply = _serve_rest(hub, request, user)
    except Refusal as refusal:
        reply = refusal.reply
    reply.headers["x-github-request-id"] = str(len(hub.requests))
    if hub.scopes is not None:
        reply.headers["x-oauth-scopes"] = hub.scopes
    # The quota never runs out by itself: GitHub.rate_limit() does that.
    reply.headers |= {"x-ratelimit-limit": "5000", "x-ratelimit-remaining": "4999", "x-ratelimit-used": "1",
                      "x-ratelimit-reset": str(int(time.time()) + 3600), "x-ratelimit-resource": "core"}
    return reply


def _sign_in(hub: "GitHub", request: Request) -> User:
    if not request.headers["User-Agent"]:
        raise Refusal(403, "Request forbidden by administrative rules. "
                           "Please make sure your request has a User-Agent header")
    if request.headers.get("X-GitHub-Api-Version", API_VERSION) != API_VERSION:
        raise Refusal(400, "The version you specified in the X-GitHub-Api-Version header is not supported")
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if not scheme:
        raise Refusal(401, "Requires authentication")
    found = find_route(request.method, request.path.removeprefix("/api/v3"))
    if found and found[0].takes_jwt:
        if hub.app is None or scheme.lower() != "bearer":
            raise Refusal(401, "A JSON web token could not be decoded")
        hub.app.verify(token)
        return User(LOGIN, "none")
    user = hub.find_user(token) if scheme.lower() in ("bearer", "token") else None
    if user is None:
        raise Refusal(401, "Bad credentials")
    return user


def _serve_rest(hub: "GitHub", request: Request, user: User) -> Reply:
    path = request.path.removeprefix("/api/uploads" if request.is_upload else "/api/v3")
    if by_id := re.fullmatch(r"/repositories/([0-9]+)(/.*)?", path):
        repo = next((repo for repo in hub.repos if repo.id == int(by_id[1])), None)
        if repo is None:
            raise not_found()
        path = f"/repos/{repo.full_name}{by_id[2] or ''}"
    found = find_route(request.method, path)
    if found is None:
        hub.violations.append(f"{request.method} {request.path}: the stand-in serves no such operation")
        raise not_found()
    route, parameters = found
    call = Call(hub, request, user, parameters | {"tail": re.sub(r"^/repos/[^/]+/[^/]+", "", path)})
    try:
        reply = _run(route, call)
    except Refusal as refusal:
        reply = refusal.reply
    if hub.contract:
        hub.violations += hub.contract.check_request(route.name, request.query, request.body)
        hub.violations += hub.contract.check_reply(route.name, reply.status, reply.content)
    return _conditional(request, reply)


def _run(route: Route, call: Call) -> Reply:
    if "repo" in call.parameters and not route.takes_jwt:
        if f"{call.parameters['owner']}/{call.parameters['repo']}".lower() != call.repo.full_name.lower():
            url = call.url_by_id(call.request.query)
            reply = error_reply(301 if route.method == "GET" else 307, "Moved Permanently", url=url)
            reply.headers["Location"] = url
            return reply
        if route.method != "GET":
            if not call.user.may("write"):
                raise Refusal(403, "Resource not accessible by integration")
            with call.repo.events.watching(call.user.login):
                return route.handler(call)
    return route.handler(call)


def _conditional(request: Request, reply: Reply) -> Reply:
    if request.method != "GET" or reply.status != 200:
        return reply
    tag = f'W/"{hashlib.sha256(reply.content).hexdigest()}"'
    if request.headers["If-None-Match"] == tag:
        reply = Reply(304)
    reply.headers["ETag"] = tag
    return reply
