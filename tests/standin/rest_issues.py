"""REST handlers for issues, and for the issue side of a pull request: its comments and labels."""

from . import shapes
from .call import Call
from .model import Comment, Pull
from .wire import Refusal, Reply, json_reply, not_found, validation_failed


def list_issues(call: Call) -> Reply:
    state = call.request.query.get("state", "open")
    issues = [issue for issue in reversed(call.repo.issues) if state in (issue.state, "all")]
    return call.page(issues, lambda issue: shapes.issue(call.repo, issue))


def create_issue(call: Call) -> Reply:
    issue = call.repo.open_issue(call.required("title", str), call.optional("body", str) or "", call.user.login)
    return json_reply(201, shapes.issue(call.repo, issue))


def update_issue(call: Call) -> Reply:
    issue = next((issue for issue in call.repo.issues if issue.number == int(call.parameters["issue_number"])), None)
    if issue is None:
        raise not_found()
    issue.body = call.optional("body", str) or issue.body
    issue.state = call.optional("state", str, ("open", "closed")) or issue.state
    return json_reply(200, shapes.issue(call.repo, issue))


def list_comments(call: Call) -> Reply:
    since = call.request.query.get("since", "")
    comments = [comment for comment in call.pull.comments if comment.updated_at >= since]
    return call.page(comments, lambda comment: shapes.comment(call.repo, call.pull, comment))


def create_comment(call: Call) -> Reply:
    comment = call.repo.add_comment(call.pull.number, _comment_body(call), call.user.login)
    return json_reply(201, shapes.comment(call.repo, call.pull, comment))


def update_comment(call: Call) -> Reply:
    pull, comment = _find_comment(call)
    call.repo.edit_comment(comment, _comment_body(call))
    return json_reply(200, shapes.comment(call.repo, pull, comment))


def delete_comment(call: Call) -> Reply:
    pull, comment = _find_comment(call)
    pull.comments.remove(comment)
    return Reply(204)


def add_reaction(call: Call) -> Reply:
    comment, content = _find_comment(call)[1], call.required("content", str)
    is_new = content not in comment.reactions
    comment.reactions += [content] * is_new
    return json_reply(201 if is_new else 200, {
        "id": comment.id, "node_id": f"REA_{comment.id:x}", "content": content, "created_at": comment.created_at,
        "user": shapes.account(call.hub.url, call.user.login)})


def list_events(call: Call) -> Reply:
    return call.page(call.pull.events, lambda item: {
        "id": item.id, "node_id": f"E_{item.id:x}", "url": f"{shapes.api_url(call.repo)}/issues/events/{item.id}",
        "event": item.event, "actor": shapes.account(call.hub.url, item.actor), "created_at": item.created_at,
        **dict.fromkeys(("commit_id", "commit_url", "performed_via_github_app")),
        **({"label": {"name": item.label, "color": "ededed"}} if item.label else {})})


def list_labels(call: Call) -> Reply:
    return call.page(call.pull.labels, lambda name: shapes.label(call.repo, name))


def add_labels(call: Call) -> Reply:
    names = [item.get("name") if isinstance(item, dict) else item for item in call.required("labels", list)]
    if not names or not all(isinstance(name, str) and 0 < len(name) <= 50 for name in names):
        raise validation_failed("Label", "invalid", field="name")
    for name in map(str, names):
        if _find_label(call.pull, name) is None:
            call.repo.book.label(call.pull, name, call.user.login)
    return _labels(call)


def remove_label(call: Call) -> Reply:
    name = _find_label(call.pull, call.parameters["name"])
    if name is None:
        raise Refusal(404, "Label does not exist")
    call.pull.labels.remove(name)
    return _labels(call)


def _labels(call: Call) -> Reply:
    return json_reply(200, [shapes.label(call.repo, name) for name in call.pull.labels])


def _find_label(pull: Pull, name: str) -> str | None:
    return next((label for label in pull.labels if label.lower() == name.lower()), None)


def _comment_body(call: Call) -> str:
    body = call.required("body", str)
    if not body.strip() or len(body) > 65536:
        problem = "is too long (maximum is 65536 characters)" if body.strip() else "cannot be blank"
        raise validation_failed("IssueComment", "unprocessable", field="data", message=f"Body {problem}")
    return body


def _find_comment(call: Call) -> tuple[Pull, Comment]:
    for pull in call.repo.book.all:
        for comment in pull.comments:
            if comment.id == int(call.parameters["comment_id"]):
                return pull, comment
    raise not_found()
