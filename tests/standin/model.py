"""The records GitHub keeps beside git: accounts, pull requests, issues, comments, statuses and check runs."""

import itertools
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .repo import Repo

BOT = "mergebot"
PERSON = "maintainer"  # who acts when a test names nobody
PERMISSIONS = ("none", "read", "triage", "write", "admin")
STATES = ("success", "pending", "failure", "error")

_ids = itertools.count(5_000_000_001)  # past 32 bits, as GitHub's are


def new_id() -> int:
    return next(_ids)


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def new_token() -> str:
    """About 520 characters with dots, dashes and underscores, the longest form that GitHub issues."""
    return "ghs_1234_" + ".".join(secrets.token_urlsafe(size) for size in (27, 100, 256))


@dataclass
class User:
    login: str
    permission: str  # one of PERMISSIONS, on every repository that it reaches
    token: str = field(default_factory=new_token, repr=False)
    reaches: Callable[["Repo"], bool] = field(default=lambda repo: True, repr=False)

    def may(self, permission: str) -> bool:
        return PERMISSIONS.index(self.permission) >= PERMISSIONS.index(permission)


@dataclass
class Comment:
    body: str
    author: str
    id: int = field(default_factory=new_id)
    created_at: str = field(default_factory=now, repr=False)
    updated_at: str = field(default_factory=now, repr=False)
    reactions: list[str] = field(default_factory=list)


@dataclass
class Review:
    author: str
    state: str  # APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED
    commit: str
    submitted_at: str = field(repr=False)
    id: int = field(default_factory=new_id, repr=False)
    run: int | None = None  # the workflow run that it is a job of


@dataclass
class IssueEvent:
    event: str
    actor: str
    created_at: str
    label: str | None = None
    id: int = field(default_factory=new_id, repr=False)


@dataclass
class Push:
    branch: str
    before: str
    after: str
    actor: str
    timestamp: str
    id: int = field(default_factory=new_id, repr=False)


@dataclass
class Status:
    context: str
    state: str  # one of STATES
    description: str | None
    creator: str
    id: int = field(default_factory=new_id, repr=False)
    created_at: str = field(default_factory=now, repr=False)


@dataclass
class CheckRun:
    name: str
    conclusion: str | None  # None while it runs
    id: int = field(default_factory=new_id, repr=False)
    run: int | None = None  # the workflow run that it is a job of


@dataclass
class Issue:
    number: int
    title: str
    body: str
    author: str
    state: str = "open"
    labels: list[str] = field(default_factory=list)
    id: int = field(default_factory=new_id, repr=False)
    created_at: str = field(default_factory=now, repr=False)


@dataclass
class Asset:
    name: str
    content: bytes
    state: str = "uploaded"  # "open" after an upload that broke off
    id: int = field(default_factory=new_id, repr=False)


@dataclass
class Release:
    tag: str
    author: str
    name: str = ""
    body: str = ""
    draft: bool = True
    prerelease: bool = False
    assets: list[Asset] = field(default_factory=list)
    id: int = field(default_factory=new_id, repr=False)


@dataclass
class Pull:
    number: int
    title: str
    body: str
    head: str
    base: str
    head_sha: str  # follows the branch while the pull request is open
    base_sha: str  # the base when the head last moved, not its live tip
    author: str
    draft: bool = False
    state: str = "open"
    merged: bool = False
    merged_by: str | None = None
    merge_commit_sha: str | None = None  # set once merged
    brought: list[str] = field(default_factory=list, repr=False)  # the commits that merging gave the base
    labels: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    events: list[IssueEvent] = field(default_factory=list, repr=False)
    fork: str | None = None  # the OWNER/NAME that its head is said to be in; the branch itself is in the base's git
    id: int = field(default_factory=new_id, repr=False)
    created_at: str = field(default_factory=now, repr=False)
    updated_at: str = field(default_factory=now, repr=False)
    closed_at: str | None = field(default=None, repr=False)
    requests_since_landing: int = field(default=0, repr=False)  # counts up to Repo.indirect_merge_delay
    reads: dict[tuple[str, str], int] = field(default_factory=dict, repr=False)  # by base and head commit

    @property
    def node_id(self) -> str:
        return f"PR_kwDO{self.id:x}"

    @property
    def approvals(self) -> set[str]:
        latest = {review.author: review.state for review in self.reviews if review.state != "COMMENTED"}
        return {login for login, state in latest.items() if state == "APPROVED"}
