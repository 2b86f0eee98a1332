"""One repository, as tests see and change it."""

import functools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from .gitdir import GitDir
from .model import BOT, PERSON, Comment, Pull, User, new_id, now
from .protection import Protection, Statuses
from .pulls import Pulls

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


class Repo:
    """The methods act as a person whom no rule binds. What GitHub would refuse even so raises Refusal."""

    def __init__(self, root: Path, site: str, lock: threading.RLock, full_name: str, default_branch: str) -> None:
        self.id = new_id()
        self.site = site
        self.lock = lock
        self.full_name = full_name
        self.former_names: list[str] = []
        self.default_branch = default_branch
        self.created_at = now()
        self.git_dir = root / f"{self.id}.git"
        self.git = GitDir(self.git_dir, default_branch)
        self.book = Pulls(self)
        self.protections: list[Protection] = []
        self.statuses: Statuses = {}

        self.allow_merge_commit = True
        self.allow_drafts = True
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

    @_current
    def open_pull(self, head: str, base: str, title: str, body: str = "", author: str = PERSON) -> Pull:
        return self.book.open(head, base, title, body, author)

    @_current
    def close_pull(self, number: int) -> None:
        self.book.close(self.book.get(number))

    @_current
    def approve(self, number: int, login: str = PERSON) -> None:
        pull = self.book.get(number)
        if login == pull.author:
            raise ValueError("Can not approve your own pull request")
        pull.approvals.add(login)

    @_current
    def merge_pull(self, number: int, method: str = "merge") -> str:
        """Returns the base's new tip."""
        return self.book.merge(self.book.get(number), method, PERSON)

    @_current
    def add_comment(self, number: int, body: str, author: str = PERSON) -> Comment:
        comment = Comment(body, author)
        self.book.get(number).comments.append(comment)
        return comment

    @_current
    def set_status(self, sha: str, context: str, state: str) -> None:
        if state not in ("success", "pending", "failure", "error"):
            raise ValueError(f"a commit status cannot be {state!r}")
        self.statuses.setdefault(sha, {})[context.lower()] = state

    @_current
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
