"""The JSON of GitHub's webhook events."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from . import shapes
from .model import Pull, Status, new_id, now
from .protection import NO_COMMIT
from .wire import Json

if TYPE_CHECKING:
    from .repo import Repo

MOST_COMMITS = 20  # GitHub lists up to 2048


def common(repo: Repo, sender: str) -> Json:
    return {"repository": shapes.repository(repo), "sender": shapes.account(repo.site, sender)}


def push(repo: Repo, ref: str, old: str, new: str, sender: str) -> Json:
    moved = NO_COMMIT not in (old, new)
    created_at = int(datetime.fromisoformat(repo.created_at).timestamp())
    return {
        "ref": ref, "before": old, "after": new, "created": old == NO_COMMIT, "deleted": new == NO_COMMIT,
        "forced": moved and not repo.git.contains(new, old), "base_ref": None,
        "compare": f"{shapes.html_url(repo)}/compare/{old[:12]}...{new[:12]}",
        "commits": [_pushed(repo, sha) for sha in repo.git.commits(old, new)[-MOST_COMMITS:]] if moved else [],
        "head_commit": None if new == NO_COMMIT else _pushed(repo, new), "pusher": {"name": sender, "email": None},
        "repository": shapes.repository(repo) | {"created_at": created_at, "pushed_at": created_at},
    }


def _pushed(repo: Repo, sha: str) -> Json:
    fields = repo.git.show(f"{sha}^{{commit}}", "%H%n%T%n%cI%n%an%n%ae%n%cn%n%ce%n%B").split("\n", 7)
    commit, tree, timestamp, author, author_email, committer, committer_email, *message = fields
    return {"id": commit, "tree_id": tree, "distinct": True, "message": "".join(message), "timestamp": timestamp,
            "url": f"{shapes.html_url(repo)}/commit/{commit}", "author": {"name": author, "email": author_email},
            "committer": {"name": committer, "email": committer_email}}


def pull_request(repo: Repo, pull: Pull) -> Json:
    return {"number": pull.number, "pull_request": shapes.full_pull(repo, pull, "unknown")}


def approval(repo: Repo, pull: Pull, login: str) -> Json:
    shape, review = shapes.listed_pull(repo, pull), new_id()
    page = f"{shape['html_url']}#pullrequestreview-{review}"
    return {"action": "submitted", "pull_request": shape, "review": {
        "id": review, "node_id": f"PRR_{review:x}", "user": shapes.account(repo.site, login), "body": None,
        "state": "approved", "commit_id": pull.head_sha, "submitted_at": now(), "author_association": "MEMBER",
        "html_url": page, "pull_request_url": shape["url"],
        "_links": {"html": {"href": page}, "pull_request": {"href": shape["url"]}}}}


def status(repo: Repo, sha: str, item: Status) -> Json:
    url = f"{shapes.api_url(repo)}/commits/{sha}"
    branches = [{"name": name, "commit": {"sha": sha, "url": url}, "protected": bool(repo.protections_of(name))}
                for name, tip in repo.git.branches().items() if tip == sha]
    return {"id": item.id, "sha": sha, "name": repo.full_name, "context": item.context, "state": item.state,
            "description": item.description, "target_url": None, "commit": shapes.commit(repo, sha),
            "branches": branches, "created_at": item.created_at, "updated_at": item.created_at}
