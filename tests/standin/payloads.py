"""The JSON of GitHub's webhook events."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from . import shapes
from .model import Comment, Issue, Pull, Review, Status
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
    commit = repo.git.objects.commit(sha)
    return {"id": commit.id, "tree_id": commit.tree, "distinct": True, "message": commit.message,
            "timestamp": commit.committer.time.isoformat(), "url": f"{shapes.html_url(repo)}/commit/{commit.id}",
            "author": {"name": commit.author.name, "email": commit.author.email},
            "committer": {"name": commit.committer.name, "email": commit.committer.email}}


def pull_request(repo: Repo, pull: Pull) -> Json:
    return {"number": pull.number, "pull_request": shapes.full_pull(repo, pull, "unknown")}


def review(repo: Repo, pull: Pull, item: Review) -> Json:
    return {"action": "submitted", "pull_request": shapes.listed_pull(repo, pull),
            "review": shapes.review(repo, pull, item) | {"state": item.state.lower()}}


def comment(repo: Repo, pull: Pull, item: Comment) -> Json:
    issue = shapes.issue(repo, Issue(pull.number, pull.title, pull.body, pull.author, pull.state, id=pull.id))
    url = f"{shapes.api_url(repo)}/pulls/{pull.number}"
    reactions: Json = dict.fromkeys("total_count +1 -1 laugh confused heart hooray eyes rocket".split(), 0)
    reactions["url"] = f"{issue['url']}/reactions"
    return {"action": "created",
            "issue": issue | {"pull_request": {"url": url}, "assignees": [], "active_lock_reason": None,
                              "reactions": reactions},
            "comment": shapes.comment(repo, pull, item) | {"performed_via_github_app": None, "reactions": reactions}}


def status(repo: Repo, sha: str, item: Status) -> Json:
    url = f"{shapes.api_url(repo)}/commits/{sha}"
    branches = [{"name": name, "commit": {"sha": sha, "url": url}, "protected": bool(repo.protections_of(name))}
                for name, tip in repo.git.branches().items() if tip == sha]
    return {"id": item.id, "sha": sha, "name": repo.full_name, "context": item.context, "state": item.state,
            "description": item.description, "target_url": None, "commit": shapes.commit(repo, sha),
            "branches": branches, "created_at": item.created_at, "updated_at": item.created_at}
