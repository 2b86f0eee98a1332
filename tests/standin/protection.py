"""Branch protection, classic or by ruleset: what it demands of a push or a pull request."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .gitdir import GitDir
from .model import Pull, User, new_id

MERGE_METHODS = ("merge", "squash", "rebase")
NO_COMMIT = "0" * 40

Statuses = dict[str, dict[str, str]]  # commit, then context in lower case, to state


@dataclass
class Protection:
    branch: str
    classic: bool = False
    reviews: int = 0
    pull_request: bool = False  # implied by reviews and merge_methods
    checks: Sequence[str] = ()
    strict: bool = False
    linear: bool = False
    signatures: bool = False
    queue: bool = False
    merge_methods: Sequence[str] | None = None
    by_pattern: bool = False  # the ruleset covers the branch without naming it
    update: bool = False  # only those who bypass may move the branch
    force_pushes: bool = False
    bypass: Sequence[str] = ()  # logins
    bypass_mode: str = "always"  # or "pull_request"
    enforce_admins: bool = False  # classic only: rulesets exempt nobody by role
    id: int = field(default_factory=new_id)

    @property
    def needs_pull(self) -> bool:
        return self.pull_request or self.reviews > 0 or self.merge_methods is not None

    @property
    def queue_method(self) -> str:
        return self.merge_methods[0] if self.merge_methods else "squash" if self.linear else "merge"

    def exempts(self, user: User, *, pushing: bool) -> bool:
        if self.classic and user.may("admin") and not self.enforce_admins:
            return True
        return user.login in self.bypass and not (pushing and self.bypass_mode == "pull_request")

    def is_behind(self, git: GitDir, base: str, head: str) -> bool:
        return self.strict and bool(self.checks) and not git.contains(head, base)

    def unmet_by_pull(self, git: GitDir, statuses: Statuses, pull: Pull, base: str) -> list[str]:
        """Why the pull request is not ready, however it is to be merged."""
        reasons = []
        if len(pull.approvals) < self.reviews:
            subject = "review is" if self.reviews == 1 else "reviews are"
            reasons.append(f"At least {self.reviews} approving {subject} required by reviewers with write access.")
        # Results from before the base moved do not count under the strict policy.
        stale = self.is_behind(git, base, pull.head_sha)
        reasons += self._unmet_checks({} if stale else statuses.get(pull.head_sha, {}))
        return reasons + self._unmet_by_commits(git, base, pull.head_sha)

    def unmet_by_method(self, method: str) -> list[str]:
        """Why the merge call may not be used with this method."""
        reasons = []
        if self.queue:
            reasons.append("Changes must be made through the merge queue")
        if self.linear and method == "merge":
            reasons.append("This branch must not contain merge commits.")
        if method not in (self.merge_methods or MERGE_METHODS):
            reasons.append(f"The selected merge method ({method}) is not allowed.")
        return reasons

    def unmet_by_rewrite(self, git: GitDir, old: str, new: str) -> list[str]:
        if new == NO_COMMIT:
            return ["Cannot delete this branch"]
        if old != NO_COMMIT and not self.force_pushes and not git.contains(new, old):
            return ["Cannot force-push to this branch"]
        return []

    def unmet_by_push(self, git: GitDir, statuses: Statuses, pull: Pull | None, old: str, new: str) -> list[str]:
        """Why the branch may not move from old to new; pull is the up-to-date pull request that new merges."""
        if NO_COMMIT in (old, new):
            return []
        reasons = []
        if pull is None or self.unmet_by_pull(git, statuses, pull, old):
            if self.needs_pull:
                reasons.append("Changes must be made through a pull request.")
            reasons += self._unmet_checks(statuses.get(new, {}))
        if self.queue:
            reasons.append("Changes must be made through the merge queue")
        if self.linear and any(map(git.is_merge, git.commits(old, new))):
            reasons.append("This branch must not contain merge commits.")
        return reasons + self._unmet_by_commits(git, old, new)

    def _unmet_checks(self, states: dict[str, str]) -> list[str]:
        words = {None: "expected", "pending": "pending", "failure": "failing", "error": "errored"}
        return [f'Required status check "{context}" is {words[state]}.'
                for context in self.checks if (state := states.get(context.lower())) != "success"]

    def _unmet_by_commits(self, git: GitDir, old: str, new: str) -> list[str]:
        reasons = []
        if self.signatures and not all(git.is_signed(commit) for commit in git.commits(old, new)):
            reasons.append("Commits must have verified signatures.")
        if self.update:
            reasons.append("You're not authorized to push to this branch." if self.classic
                           else "Cannot update this protected ref.")
        return reasons


def workflow_refusal(path: str) -> str:
    return f"refusing to allow a GitHub App to create or update workflow `{path}` without `workflows` permission"
