"""REST handlers for pull requests."""

from . import shapes
from .call import Call
from .model import Pull, now
from .protection import MERGE_METHODS, workflow_refusal
from .wire import Refusal, Reply, json_reply, validation_failed

_LENGTHS = {"title": 256, "body": 65536}


def list_pulls(call: Call) -> Reply:
    repo, query = call.repo, call.request.query
    pulls = [pull for pull in repo.book.all
             if query.get("state", "open") in ("all", pull.state) and query.get("base", pull.base) == pull.base]
    owner, colon, head = query.get("head", "").partition(":")
    if colon:  # without "OWNER:" GitHub ignores the filter
        pulls = [pull for pull in pulls if owner.lower() == repo.owner.lower() and pull.head == head]
    order = query.get("sort", "created")
    if order == "updated":
        pulls.sort(key=lambda pull: pull.updated_at)
    if query.get("direction", "desc" if order == "created" else "asc") == "desc":
        pulls.reverse()
    return call.page(pulls, lambda pull: shapes.listed_pull(repo, pull))


def create_pull(call: Call) -> Reply:
    repo = call.repo
    owner, _, head = call.required("head", str).rpartition(":")
    base, draft = call.required("base", str), call.optional("draft", bool)
    title, body = _text(call, "title"), _text(call, "body")
    if not title:
        raise validation_failed("PullRequest", "missing_field", field="title")
    if owner.lower() not in ("", repo.owner.lower()):
        raise validation_failed("PullRequest", "invalid", field="head")
    if draft and not repo.allow_drafts:
        raise validation_failed("PullRequest", message="Draft pull requests are not supported in this repository.")
    pull = repo.book.open(head, base, title, body or "", call.user.login)
    pull.draft = bool(draft)
    shape = shapes.full_pull(repo, pull, "unknown")
    return json_reply(201, shape, {"Location": shape["url"]})


def get_pull(call: Call) -> Reply:
    return json_reply(200, shapes.full_pull(call.repo, call.pull, _read_state(call, call.pull)))


def list_commits(call: Call) -> Reply:
    repo, pull = call.repo, call.pull
    return call.page(repo.git.commits(pull.base_sha, pull.head_sha), lambda sha: shapes.commit(repo, sha))


def list_reviews(call: Call) -> Reply:
    return call.page(call.pull.reviews, lambda review: shapes.review(call.repo, call.pull, review))


def list_pulls_of_commit(call: Call) -> Reply:
    repo, sha = call.repo, call.parameters["commit_sha"]
    pulls = [pull for pull in repo.book.all
             if sha in (pull.merge_commit_sha, *pull.brought, *repo.git.commits(pull.base_sha, pull.head_sha))]
    return call.page(pulls, lambda pull: shapes.listed_pull(repo, pull))


def update_branch(call: Call) -> Reply:
    if call.optional("expected_head_sha", str) not in (None, call.pull.head_sha):
        raise Refusal(422, "expected head sha didn't match current head ref.")
    call.repo.book.update(call.pull, call.user.login)
    return json_reply(202, {"message": "Updating pull request branch."})


def update_pull(call: Call) -> Reply:
    book, pull = call.repo.book, call.pull
    title, body = _text(call, "title"), _text(call, "body")
    state, base = call.optional("state", str, ("open", "closed")), call.optional("base", str)
    if base is not None and base != pull.base:
        if pull.state == "closed":
            raise validation_failed("PullRequest", "invalid", field="base",
                                    message="Cannot change the base branch of a closed pull request.")
        book.retarget(pull, base, call.user.login)
    if state == "closed":
        book.close(pull)
    elif state == "open" and pull.state == "closed":
        book.reopen(pull)
    pull.title = title or pull.title
    pull.body = pull.body if body is None else body
    pull.updated_at = now()
    return get_pull(call)


def merge_pull(call: Call) -> Reply:
    repo, pull = call.repo, call.pull
    method = call.optional("merge_method", str, MERGE_METHODS) or "merge"
    title, message = call.optional("commit_title", str), call.optional("commit_message", str)
    if pull.state == "open" and call.optional("sha", str) not in (None, pull.head_sha):
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    base, tree = repo.book.merged_tree(pull)
    if pull.draft:
        raise Refusal(405, "Pull Request is still a draft")
    if method == "merge" and not repo.allow_merge_commit:
        raise Refusal(405, "Merge commits are not allowed on this repository.")
    if method == "squash" and not repo.allow_squash_merge:
        raise Refusal(405, "Squash merges are not allowed on this repository.")
    if not repo.may_write_workflows(call.user) and (paths := repo.git.changed_workflows(base, tree)):
        raise Refusal(403, workflow_refusal(paths[0]))
    for rules in repo.protections_of(pull.base):
        reasons = rules.unmet_by_pull(repo.git, repo.states, pull, base) + rules.unmet_by_method(method)
        if reasons and not rules.exempts(call.user, pushing=False):
            raise Refusal(405, " ".join(reasons) if rules.classic
                          else "\n\n".join(["Repository rule violations found", *reasons, ""]))
    sha = repo.book.merge(pull, method, call.user.login, title, message)
    return json_reply(200, {"sha": sha, "merged": True, "message": "Pull Request successfully merged"})


def _text(call: Call, field: str) -> str | None:
    text = call.optional(field, str)
    if text is not None and len(text) > _LENGTHS[field]:
        raise validation_failed("Issue", field=field,
                                message=f"{field} is too long (maximum is {_LENGTHS[field]} characters)")
    return text


def _read_state(call: Call, pull: Pull) -> str:
    if pull.state == "closed":
        return "unknown"
    base = call.repo.book.base_tip(pull)
    reads = pull.reads[base, pull.head_sha] = pull.reads.get((base, pull.head_sha), 0) + 1
    return "unknown" if reads <= call.repo.mergeable_delay else call.repo.book.mergeable_state(pull, base)
