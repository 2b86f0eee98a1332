"""REST handlers for commits, their statuses and their check runs."""

import json

from . import shapes
from .call import Call
from .model import STATES, Status
from .wire import Refusal, Reply, json_reply, not_found, validation_failed


def list_commits(call: Call) -> Reply:
    repo = call.repo
    tip = repo.git.find_commit(call.request.query.get("sha", repo.default_branch))
    if tip is None:
        raise not_found()
    return call.page(repo.git.history(tip), lambda sha: shapes.commit(repo, sha))


def list_statuses(call: Call) -> Reply:
    repo = call.repo
    sha = repo.git.find_commit(call.parameters["ref"]) or ""
    if not sha:
        raise not_found()
    return call.page(repo.statuses(sha)[::-1], lambda status: shapes.status(repo, sha, status))


def list_check_runs(call: Call) -> Reply:
    repo = call.repo
    sha = repo.git.find_commit(call.parameters["ref"]) or ""
    if not sha:
        raise Refusal(422, f"No commit found for SHA: {call.parameters['ref']}")
    runs = list(repo.check_runs.get(sha, {}).values())
    page = call.page(runs, lambda run: shapes.check_run(repo, sha, run))
    return json_reply(200, {"total_count": len(runs), "check_runs": json.loads(page.content)}, page.headers)


def create_status(call: Call) -> Reply:
    repo, sha = call.repo, call.parameters["sha"]
    state, description = call.required("state", str), call.optional("description", str)
    if repo.git.find_commit(sha) != sha:
        raise Refusal(422, f"No commit found for SHA: {sha}")
    if state not in STATES:
        raise validation_failed("Status", field="state", message="state is not included in the list")
    if description and len(description) > 140:
        raise validation_failed("Status", field="description",
                                message="description is too long (maximum is 140 characters)")
    if description and max(description) > "\uffff":
        raise validation_failed("Status", field="description", message="description doesn't accept 4-byte Unicode")
    status = Status(call.optional("context", str) or "default", state, description, call.user.login)
    repo.add_status(sha, status)
    return json_reply(201, shapes.status(repo, sha, status))
