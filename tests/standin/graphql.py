"""The GraphQL that the stand-in serves: who is asking, and the way into and out of a merge queue."""

import json
import re
from typing import TYPE_CHECKING, Any

from .model import User, now
from .wire import Json, Reply, Request, json_reply

if TYPE_CHECKING:
    from .github import GitHub

# EnqueuePullRequestInput in @octokit/graphql-schema.
_INPUT_TYPES = {"pullRequestId": "ID!", "expectedHeadOid": "GitObjectID", "jump": "Boolean",
                "clientMutationId": "String"}
_MUTATION = re.compile(r"""\s* mutation \s* \w* \s* (?: \( (?P<variables> [^)]* ) \) )? \s*
                           \{ \s* enqueuePullRequest \s* \( \s* input \s* : \s* (?P<input> \$\w+ | \{ [^}]* \} ) \s* \)
                              \s* \{ (?P<selection> .* ) \} \s* \} \s*""", re.VERBOSE | re.DOTALL)


class _Invalid(Exception):
    """The query is wrong whatever state GitHub is in."""


class _Failed(Exception):
    """The mutation was understood and refused; the arguments are the error's type and message."""


def serve(hub: "GitHub", request: Request, user: User) -> Reply:
    """Like GitHub, reports every failure with status 200."""
    body = request.body if isinstance(request.body, dict) else {}
    if body.get("query") == "query { viewer { login } }":
        return json_reply(200, {"data": {"viewer": {"login": user.login}}})
    if "{ dequeuePullRequest(input: {id: $id})" in str(body.get("query")):
        for repo in hub.repos:
            repo.book.queue = [pull for pull in repo.book.queue if pull.node_id != body["variables"]["id"]]
        return json_reply(200, {"data": {"dequeuePullRequest": {"clientMutationId": None}}})
    try:
        match = _MUTATION.fullmatch(str(body.get("query")))
        if match is None:
            raise _Invalid("the stand-in serves no such operation")
        declared = dict(re.findall(r"\$(\w+)\s*:\s*(\w+!?)", match["variables"] or ""))
        fields = _input(match["input"], declared, body.get("variables") or {})
        selection = re.findall(r"[{}]|[^\s,{}]+", match["selection"])
        return json_reply(200, {"data": {"enqueuePullRequest": _select(_enqueue(hub, user, fields), selection)}})
    except _Invalid as error:
        hub.violations.append(f"POST /api/graphql: {error}")
        return json_reply(200, {"errors": [{"message": str(error)}]})
    except _Failed as error:
        kind, message = error.args
        return json_reply(200, {"data": {"enqueuePullRequest": None},
                                "errors": [{"type": kind, "path": ["enqueuePullRequest"], "message": message}]})


def _input(text: str, declared: dict[str, str], variables: Json) -> Json:
    def value(word: str, kind: str) -> Any:
        if not word.startswith("$"):
            return json.loads(word)
        if declared.get(word[1:]) not in (kind, kind + "!"):
            raise _Invalid(f"Variable {word} must be declared with type {kind}")
        return variables.get(word[1:])

    if text.startswith("$"):
        fields = dict(value(text, "EnqueuePullRequestInput!") or {})
    else:
        pairs = re.findall(r'(\w+)\s*:\s*(\$\w+|"[^"]*"|true|false|null)', text)
        fields = {name: value(word, _INPUT_TYPES[name]) if name in _INPUT_TYPES else None for name, word in pairs}
    if unknown := fields.keys() - _INPUT_TYPES.keys():
        raise _Invalid(f"InputObject 'EnqueuePullRequestInput' doesn't accept argument '{min(unknown)}'")
    if not fields.get("pullRequestId"):
        raise _Invalid("Argument 'pullRequestId' on InputObject 'EnqueuePullRequestInput' is required")
    return fields


def _select(source: Json, words: list[str]) -> Json:
    """Consumes words up to the brace that ends this selection."""
    result = {}
    while words and (name := words.pop(0)) != "}":
        nested = words[:1] == ["{"]
        if name not in source or nested != isinstance(source[name], dict):
            raise _Invalid(f"Field '{name}' cannot be selected like that")
        if nested:
            words.pop(0)
        result[name] = _select(source[name], words) if nested else source[name]
    return result


def _enqueue(hub: "GitHub", user: User, fields: Json) -> Json:
    found = [(repo, pull) for repo in hub.repos for pull in repo.book.all if pull.node_id == fields["pullRequestId"]]
    if not found or not user.may("read"):
        raise _Failed("NOT_FOUND", f"Could not resolve to a node with the global id of '{fields['pullRequestId']}'")
    if not user.may("write"):
        raise _Failed("FORBIDDEN", "Resource not accessible by integration")
    repo, pull = found[0]
    if problem := repo.book.why_not_enqueue(pull, fields.get("expectedHeadOid")):
        raise _Failed("UNPROCESSABLE", problem)
    position = 0 if fields.get("jump") else len(repo.book.queue)
    repo.book.queue.insert(position, pull)
    return {"clientMutationId": fields.get("clientMutationId"),
            "mergeQueueEntry": {"id": f"MQE_{pull.id:x}", "position": position + 1, "state": "QUEUED",
                                "enqueuedAt": now(), "jump": bool(fields.get("jump")), "solo": False,
                                "pullRequest": {"id": pull.node_id, "number": pull.number}}}
