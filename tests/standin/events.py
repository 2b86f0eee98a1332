"""Works out a repository's events from what has changed in it."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from . import payloads, shapes
from .model import Comment, Pull, Status
from .protection import NO_COMMIT
from .webhooks import Hook
from .wire import Json

if TYPE_CHECKING:
    from .repo import Repo


class Events:
    """Callers hold the repository's lock. While nobody listens, it costs nothing."""

    def __init__(self, repo: "Repo") -> None:
        self.repo = repo
        self.hooks: list[Hook] = []
        # What the listeners know.
        self._refs: dict[str, str] = {}
        self._pulls: dict[int, Pull] = {}

    def start_afresh(self) -> None:
        """Nothing that has happened so far will be told."""
        self._refs = self.repo.git.refs()
        self._pulls = {pull.number: _copy(pull) for pull in self.repo.book.all}

    @contextlib.contextmanager
    def watching(self, sender: str) -> Iterator[None]:
        """Tells what happens inside. Refs that were written directly before it stay untold."""
        if not self._listeners():
            yield
            return
        before = self.repo.git.refs()
        yield
        self._tell_changes(before, sender)

    def notice(self, sender: str) -> None:
        self._tell_changes(dict(self._refs), sender)

    def tell_status(self, sha: str, status: Status) -> None:
        if self._listeners():
            self._tell("status", payloads.status(self.repo, sha, status), status.creator)

    def tell_comment(self, pull: Pull, comment: Comment) -> None:
        if self._listeners():
            self._tell("issue_comment", payloads.comment(self.repo, pull, comment), comment.author)

    def _listeners(self) -> list[tuple[Hook, Json]]:
        """Each with the fields that only it gets."""
        listeners: list[tuple[Hook, Json]] = [(hook, {}) for hook in self.hooks]
        app = self.repo.hub.app
        installation = app.installation_of(self.repo) if app else None
        if app and app.hook and installation and not installation.suspended:
            listeners.append((app.hook, {"installation": {"id": installation.id, "node_id": f"I_{installation.id}"}}))
        return listeners

    def _tell(self, event: str, payload: Json, sender: str) -> None:
        for hook, own in self._listeners():
            self.repo.hub.courier.send(hook, event, payloads.common(self.repo, sender) | payload | own)

    def _tell_changes(self, before: dict[str, str], sender: str) -> None:
        after = self.repo.git.refs()
        for ref in sorted(before.keys() | after.keys()):
            old, new = before.get(ref, NO_COMMIT), after.get(ref, NO_COMMIT)
            if old != new:
                self._refs[ref] = new
                self._tell("push", payloads.push(self.repo, ref, old, new, sender), sender)
        for pull in self.repo.book.all:
            known, self._pulls[pull.number] = self._pulls.get(pull.number), _copy(pull)
            for change in _changes(self.repo, known, pull):
                self._tell("pull_request", payloads.pull_request(self.repo, pull) | change, sender)
            for review in pull.reviews[len(known.reviews) if known else 0:]:
                self._tell("pull_request_review", payloads.review(self.repo, pull, review), review.author)


def _copy(pull: Pull) -> Pull:
    return replace(pull, reviews=list(pull.reviews), labels=list(pull.labels))


def _changes(repo: "Repo", known: Pull | None, pull: Pull) -> Iterator[Json]:
    if known is None:
        yield {"action": "opened"}
        return
    if known.head_sha != pull.head_sha:
        yield {"action": "synchronize", "before": known.head_sha, "after": pull.head_sha}
    edits: Json = {name: {"from": getattr(known, name)} for name in ("title", "body")
                   if getattr(known, name) != getattr(pull, name)}
    if known.base != pull.base:
        edits["base"] = {"ref": {"from": known.base}, "sha": {"from": known.base_sha}}
    if edits:
        yield {"action": "edited", "changes": edits}
    for name in sorted(set(known.labels) ^ set(pull.labels)):
        yield {"action": "labeled" if name in pull.labels else "unlabeled", "label": shapes.label(repo, name)}
    if known.state != pull.state:
        yield {"action": "closed" if pull.state == "closed" else "reopened"}
