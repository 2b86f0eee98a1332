"""One repository, as tests see and change it."""

import functools
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from .events import Events
from .gitdir import GitDir
from .model import BOT, PERSON, STATES, CheckRun, Comment, Issue, Pull, Push, Release, Review, Status, User, new_id, now
from .protection import Protection, Statuses
from .pulls import Pulls
from .webhooks import Hook

if TYPE_CHECKING:
    from .github import GitHub

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _current(method: Callable[Concatenate["Repo", Arguments], Result]
             ) -> Callable[Concatenate["Repo", Arguments], Result]:
    """Runs a method between requests, after catching up with whatever was done to git directly."""
    @functools.wraps(method)
    def wrapper(repo: "Repo", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with repo.lock:
            repo.book.catch_up()
            return method(repo, *args, **kwargs)
    return wrapper


def _told(method: Callable[Concatenate["Repo", Arguments], Result]) -> Callable[Concatenate["Repo", Arguments], Result]:
    """As _current, and delivers the events for what the method changes."""
    @functools.wraps(method)
    def wrapper(repo: "Repo", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with repo.events.watching(PERSON):
            return method(repo, *args, **kwargs)
    return _current(wrapper)


class Repo:
    """The methods act as a person whom no rule binds. What GitHub would refuse even so raises Refusal."""

    def __init__(self, hub: "GitHub", full_name: str, default_branch: str) -> None:
        self.id = new_id()
        self.hub = hub
        self.site: str = hub.url
        self.lock: threading.RLock = hub.lock
        self.full_name = full_name
        self.former_names: list[str] = []
        self.default_branch = default_branch
        self.created_at = now()
        self.git_dir = hub.root / f"{self.id}.git"
        self.git: GitDir = GitDir(self.git_dir, default_branch)
        self.capabilities: dict[tuple[str, bytes, bytes], bytes] = {}  # git's, by service, HEAD and configuration
        self.book: Pulls = Pulls(self)
        self.protections: list[Protection] = []
        self.events: Events = Events(self)
        self.states: Statuses = {}
        self._statuses: dict[str, list[Status]] = {}
        self.check_runs: dict[str, dict[str, CheckRun]] = {}  # by commit, the latest of each name
        self.issues: list[Issue] = []
        self.releases: list[Release] = []
        self.latest_release: str | None = None  # its tag
        self.pushes: list[Push] = []  # to the heads of pull requests
        self._clock = 0

        self.archived = False
        self.allow_merge_commit = True
        self.allow_squash_merge = True
        self.seconds_per_deed = 1  # with 0, all that follows happens in the same second
        self.allow_drafts = True
        self.immutable_releases = False
        self.delete_branch_on_merge = False
        self.bot_may_write_workflows = True
        # How many API requests still see a pull request open once its base contains its head. None: all of them.
        self.indirect_merge_delay: int | None = 0
        # How many reads of a pull request answer "unknown" after it is opened or either branch moves.
        self.mergeable_delay = 0

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0]

    @property
    def clone_url(self) -> str:
        return f"{self.site}/{self.full_name}.git"

    @property
    @_current
    def pulls(self) -> list[Pull]:
        """Oldest first."""
        return list(self.book.all)

    @_told
    def open_pull(self, head: str, base: str, title: str, body: str = "", author: str = PERSON,
                  fork: str | None = None) -> Pull:
        return self.book.open(head, base, title, body, author, fork)

    @_told
    def close_pull(self, number: int) -> None:
        self.book.close(self.book.get(number))

    def approve(self, number: int, login: str = PERSON) -> None:
        self.review(number, login, "APPROVED")

    @_told
    def review(self, number: int, login: str, state: str) -> None:
        pull = self.book.get(number)
        if login == pull.author:
            raise ValueError("Can not approve your own pull request")
        pull.reviews.append(Review(login, state, pull.head_sha, self.tick()))

    @_told
    def add_label(self, number: int, name: str, login: str = PERSON) -> None:
        self.book.label(self.book.get(number), name, login)

    @_told
    def remove_label(self, number: int, name: str) -> None:
        self.book.get(number).labels.remove(name)

    @_told
    def retarget(self, number: int, base: str) -> None:
        self.book.retarget(self.book.get(number), base, PERSON)

    def push_as(self, login: str, write: Callable[[], Result]) -> Result:
        """Calls write, which changes git_dir directly, and records and delivers that as this person's push."""
        with self.lock:
            self.book.catch_up()
            with self.events.watching(login):
                result = write()
                self.book.catch_up(pusher=login)
            return result

    def tick(self) -> str:
        """The time of one more comment, review, label or push. A test plays in a moment what takes people minutes."""
        self._clock = self._clock + self.seconds_per_deed if self._clock else int(time.time())
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._clock))

    @_told
    def merge_pull(self, number: int, method: str = "merge") -> str:
        """Returns the base's new tip."""
        return self.book.merge(self.book.get(number), method, PERSON)

    @_current
    def add_comment(self, number: int, body: str, author: str = PERSON, delivered: bool = True) -> Comment:
        pull = self.book.get(number)
        comment = self.book.comment(pull, body, author)
        if delivered:
            self.events.tell_comment(pull, comment)
        return comment

    @_current
    def edit_comment(self, comment: Comment, body: str) -> None:
        """It delivers no event."""
        comment.body, comment.updated_at = body, self.tick()

    @_current
    def set_status(self, sha: str, context: str, state: str) -> None:
        if state not in STATES:
            raise ValueError(f"a commit status cannot be {state!r}")
        self.add_status(sha, Status(context, state, None, PERSON))

    @_current
    def set_check_run(self, sha: str, name: str, conclusion: str | None) -> None:
        """It delivers no event, and meets no rule of a branch."""
        self.check_runs.setdefault(sha, {})[name] = CheckRun(name, conclusion)

    @_current
    def open_issue(self, title: str, body: str, author: str = PERSON) -> Issue:
        """Issues count from 1001, so that pull requests keep their numbers."""
        self.issues.append(Issue(1001 + len(self.issues), title, body, author))
        return self.issues[-1]

    def add_status(self, sha: str, status: Status) -> None:
        self._statuses.setdefault(sha, []).append(status)
        self.states.setdefault(sha, {})[status.context.lower()] = status.state
        self.events.tell_status(sha, status)

    def statuses(self, sha: str) -> list[Status]:
        """All that were ever set, oldest first."""
        return list(self._statuses.get(sha, []))

    @_current
    def add_hook(self, url: str, secret: str) -> None:
        """From now on pushes over HTTP, pull requests, comments, reviews and statuses are delivered there."""
        self.events.start_afresh()
        self.events.hooks.append(Hook(url, secret))

    @_current
    def notice(self, sender: str = PERSON) -> None:
        """Delivers the events for whatever was written to git_dir directly."""
        self.events.notice(sender)

    @_told
    def run_queue(self) -> None:
        """Merges what is in the merge queue, in order; an entry that conflicts drops out."""
        self.book.run_queue()

    @_current
    def protect(self, /, branch: str, **rules: Any) -> None:
        """Takes the fields of Protection. Rulesets add up; a branch has one classic protection."""
        protection = Protection(branch, **rules)
        if protection.classic and (former := self.classic_protection(branch)):
            self.protections.remove(former)
        self.protections.append(protection)

    @_current
    def unprotect(self, branch: str) -> None:
        self.protections = [protection for protection in self.protections if protection.branch != branch]

    @_current
    def rename(self, full_name: str) -> None:
        """The old name redirects; git_dir stays where it is."""
        self.former_names.append(self.full_name)
        self.full_name = full_name

    def protections_of(self, branch: str) -> list[Protection]:
        return [protection for protection in self.protections if protection.branch == branch]

    def classic_protection(self, branch: str) -> Protection | None:
        return next((protection for protection in self.protections_of(branch) if protection.classic), None)

    def may_write_workflows(self, user: User) -> bool:
        return self.bot_may_write_workflows or user.login != BOT
