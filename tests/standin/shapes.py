"""The JSON in which GitHub describes accounts, repositories, pull requests and comments."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING
from urllib.parse import quote

from .model import PERSON, CheckRun, Comment, Issue, Pull, Review, Status
from .wire import Json

if TYPE_CHECKING:
    from .repo import Repo

_USER_LINKS = "followers following gists starred subscriptions organizations repos events received_events".split()
_REPO_LINKS = """archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
    languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams
    trees""".split()
_REPO_COUNTS = "forks forks_count stargazers_count watchers watchers_count size subscribers_count network_count".split()


def id_of(name: str) -> int:
    return zlib.crc32(name.encode())


def api_url(repo: Repo) -> str:
    return f"{repo.site}/api/v3/repos/{repo.full_name}"


def html_url(repo: Repo) -> str:
    return f"{repo.site}/{repo.full_name}"


def account(site: str, login: str, kind: str = "User") -> Json:
    url = f"{site}/api/v3/users/{login}"
    return {
        "login": login, "id": id_of(login), "node_id": f"U_{id_of(login):x}", "site_admin": False,
        "type": "Bot" if login.endswith("[bot]") else kind,
        "url": url, "html_url": f"{site}/{login}", "avatar_url": f"{site}/avatars/{login}", "gravatar_id": "",
        **{f"{name}_url": f"{url}/{name}" for name in _USER_LINKS},
    }


def repository(repo: Repo) -> Json:
    url, host = api_url(repo), repo.site.partition("//")[2]
    open_issues = len(repo.book.still_open())
    return {
        "id": repo.id, "node_id": f"R_{repo.id:x}", "name": repo.full_name.partition("/")[2],
        "full_name": repo.full_name, "owner": account(repo.site, repo.owner, "Organization"),
        "default_branch": repo.default_branch, "private": True, "url": url, "html_url": html_url(repo),
        "clone_url": repo.clone_url, "svn_url": html_url(repo), "git_url": f"git://{host}/{repo.full_name}.git",
        "ssh_url": f"ssh://git@{host}/{repo.full_name}.git",
        "open_issues": open_issues, "open_issues_count": open_issues, "has_issues": True,
        "archived": repo.archived, "topics": [], "visibility": "private",
        **{f"{name}_url": f"{url}/{name}" for name in _REPO_LINKS},
        **dict.fromkeys(_REPO_COUNTS, 0),
        **dict.fromkeys(("description", "mirror_url", "homepage", "language", "license")),
        **dict.fromkeys(("created_at", "updated_at", "pushed_at"), repo.created_at),
        **dict.fromkeys(("fork", "disabled", "has_projects", "has_wiki", "has_pages", "has_downloads",
                         "has_discussions"), False),
    }


def commit(repo: Repo, sha: str) -> Json:
    url = f"{api_url(repo)}/commits"
    item = repo.git.objects.commit(sha)
    tree, message = item.tree, item.message
    people = {role: {"name": who.name, "email": who.email, "date": who.time.isoformat()}
              for role, who in (("author", item.author), ("committer", item.committer))}
    logins = {role: repo.hub.logins.get(person["email"].lower()) for role, person in people.items()}
    return {
        "sha": sha, "node_id": f"C_{sha}", "url": f"{url}/{sha}", "html_url": f"{html_url(repo)}/commit/{sha}",
        "comments_url": f"{url}/{sha}/comments",
        **{role: account(repo.site, login) if login else None for role, login in logins.items()},
        "parents": [{"sha": parent, "url": f"{url}/{parent}", "html_url": f"{html_url(repo)}/commit/{parent}"}
                    for parent in repo.git.parents(sha)],
        "commit": {"url": f"{api_url(repo)}/git/commits/{sha}", "message": message, "comment_count": 0, **people,
                   "verification": {"verified": False, "reason": "unsigned",
                                    **dict.fromkeys(("signature", "payload", "verified_at"))},
                   "tree": {"sha": tree, "url": f"{api_url(repo)}/git/trees/{tree}"}},
    }


def status(repo: Repo, sha: str, item: Status) -> Json:
    return {"id": item.id, "node_id": f"SC_{item.id:x}", "url": f"{api_url(repo)}/statuses/{sha}", "avatar_url": None,
            "context": item.context, "state": item.state, "description": item.description, "target_url": None,
            "creator": account(repo.site, item.creator), "created_at": item.created_at, "updated_at": item.created_at}


def check_run(repo: Repo, sha: str, item: CheckRun) -> Json:
    url = f"{api_url(repo)}/check-runs/{item.id}"
    return {"id": item.id, "node_id": f"CR_{item.id:x}", "url": url, "name": item.name, "head_sha": sha,
            "status": "completed" if item.conclusion else "in_progress", "conclusion": item.conclusion,
            "output": {"annotations_count": 0, "annotations_url": f"{url}/annotations",
                       **dict.fromkeys(("title", "summary", "text"))},
            "pull_requests": [],
            "html_url": f"{html_url(repo)}/actions/runs/{item.run}/job/{item.id}" if item.run else None,
            **dict.fromkeys(("external_id", "details_url", "started_at", "completed_at", "check_suite", "app"))}


def issue(repo: Repo, item: Issue) -> Json:
    url = f"{api_url(repo)}/issues/{item.number}"
    return {"id": item.id, "node_id": f"I_{item.id:x}", "number": item.number, "url": url,
            "html_url": f"{html_url(repo)}/issues/{item.number}", "repository_url": api_url(repo),
            **{f"{name}_url": f"{url}/{name}" for name in ("labels", "comments", "events")},
            "title": item.title, "body": item.body or None, "state": item.state,
            "user": account(repo.site, item.author),
            "author_association": "MEMBER" if item.author == PERSON else "NONE",
            "labels": [label(repo, name) for name in item.labels], "locked": False, "comments": 0,
            "created_at": item.created_at, "updated_at": item.created_at,
            **dict.fromkeys(("assignee", "milestone", "closed_at"))}


def label(repo: Repo, name: str) -> Json:
    return {"id": id_of(name), "node_id": f"LA_{id_of(name):x}", "url": f"{api_url(repo)}/labels/{quote(name)}",
            "name": name, "description": "", "color": "ededed", "default": False, "archived_at": None,
            "archived_by": None}


def comment(repo: Repo, pull: Pull, item: Comment) -> Json:
    return {
        "id": item.id, "node_id": f"IC_{item.id:x}", "body": item.body, "user": account(repo.site, item.author),
        "url": f"{api_url(repo)}/issues/comments/{item.id}", "issue_url": f"{api_url(repo)}/issues/{pull.number}",
        "html_url": f"{html_url(repo)}/pull/{pull.number}#issuecomment-{item.id}",
        "created_at": item.created_at, "updated_at": item.updated_at, "author_association": "MEMBER",
    }


def review(repo: Repo, pull: Pull, item: Review) -> Json:
    url = f"{api_url(repo)}/pulls/{pull.number}"
    page = f"{html_url(repo)}/pull/{pull.number}#pullrequestreview-{item.id}"
    return {"id": item.id, "node_id": f"PRR_{item.id:x}", "user": account(repo.site, item.author), "body": "",
            "state": item.state, "commit_id": item.commit, "submitted_at": item.submitted_at, "html_url": page,
            "author_association": "MEMBER", "pull_request_url": url,
            "_links": {"html": {"href": page}, "pull_request": {"href": url}}}


def listed_pull(repo: Repo, pull: Pull) -> Json:
    """A pull request as lists show it, without merged, mergeable or the counts."""
    url, page = f"{api_url(repo)}/pulls/{pull.number}", f"{html_url(repo)}/pull/{pull.number}"
    issue = f"{api_url(repo)}/issues/{pull.number}"
    links = {"html": page, "issue": issue, "comments": f"{issue}/comments", "commits": f"{url}/commits",
             "statuses": f"{api_url(repo)}/statuses/{pull.head_sha}", "review_comments": f"{url}/comments",
             "review_comment": f"{api_url(repo)}/pulls/comments{{/number}}"}
    home = repository(repo)

    def side(ref: str, sha: str, fork: str | None = None) -> Json:
        place = home | {"id": id_of(fork), "full_name": fork, "fork": True} if fork else home
        return {"label": f"{place['full_name'].partition('/')[0]}:{ref}", "ref": ref, "sha": sha, "repo": place,
                "user": home["owner"]}

    return {
        "id": pull.id, "node_id": pull.node_id, "number": pull.number, "state": pull.state, "draft": pull.draft,
        "title": pull.title, "body": pull.body or None, "user": account(repo.site, pull.author),
        "head": side(pull.head, pull.head_sha, pull.fork), "base": side(pull.base, pull.base_sha),
        "labels": [label(repo, name) for name in pull.labels],
        "created_at": pull.created_at, "updated_at": pull.updated_at, "closed_at": pull.closed_at,
        "merged_at": pull.closed_at if pull.merged else None,
        "merge_commit_sha": pull.merge_commit_sha or repo.git.trial_merge(pull.base_sha, pull.head_sha),
        "locked": False, "milestone": None, "assignee": None, "auto_merge": None, "author_association": "MEMBER",
        "active_lock_reason": None, "assignees": [], "requested_reviewers": [], "requested_teams": [],
        "url": url, "diff_url": f"{page}.diff", "patch_url": f"{page}.patch",
        **{f"{name}_url": href for name, href in links.items()},
        "_links": {name: {"href": href} for name, href in {"self": url, **links}.items()},
    }


def full_pull(repo: Repo, pull: Pull, mergeable_state: str) -> Json:
    additions, deletions, files = repo.git.diffstat(pull.base_sha, pull.head_sha)
    return listed_pull(repo, pull) | {
        "merged": pull.merged, "merged_by": account(repo.site, pull.merged_by) if pull.merged_by else None,
        "mergeable": None if mergeable_state == "unknown" else mergeable_state != "dirty",
        "mergeable_state": mergeable_state, "maintainer_can_modify": False,
        "comments": len(pull.comments), "review_comments": 0,
        "commits": len(repo.git.commits(pull.base_sha, pull.head_sha)),
        "additions": additions, "deletions": deletions, "changed_files": files,
    }
