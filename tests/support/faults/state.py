"""What a run leaves on the forge, as lines that are the same whenever the same was done."""
from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator

from standin.actions import Actions
from standin.repo import Repo as Hosted
from support.repo import Repo


class _Shapes:
    """Names each commit by its tree, its message and its parents' names: by all but its dates."""

    def __init__(self, origin: Repo) -> None:
        self.names: dict[str, str] = {}
        self.lines: dict[str, str] = {}
        log = origin.git("log", "--all", "--topo-order", "--reverse", "-z", "--format=%H tree %T parents %P by %an%n%B")
        for record in filter(None, log.split("\0")):
            commit, _, rest = record.partition(" ")
            line = self.lines[commit] = self.mask(rest)
            self.names[commit] = f"<{hashlib.sha1(line.encode()).hexdigest()[:6]}>"

    def mask(self, text: str) -> str:
        def name(found: re.Match[str]) -> str:
            return next((name for commit, name in self.names.items() if commit.startswith(found[0])), found[0])

        text = re.sub(r"\b[0-9a-f]{7,40}\b", name, text)
        return re.sub(r"\b5000\d{6}\b", "ID", text)  # the stand-in numbers its records across runs


def _describe_git(origin: Repo, shapes: _Shapes) -> Iterator[str]:
    yield from origin.git("for-each-ref", "refs/heads", "refs/tags", "--format=%(refname) %(objecttype) "
                          "%(if)%(tag)%(then)%(*objectname)%0a%(contents)%(else)%(objectname)%(end)").split("\n")
    yield from sorted(f"commit {shapes.names[commit]} {line}" for commit, line in shapes.lines.items())


def _describe_records(hosted: Hosted, shapes: _Shapes) -> Iterator[str]:
    yield f"default branch {hosted.default_branch}, latest release {hosted.latest_release}"
    for pull in sorted(hosted.pulls, key=lambda pull: pull.head):
        yield (f"pull {pull.number} by {pull.author}, {pull.head} at {pull.head_sha} into {pull.base}: {pull.state}, "
               f"merged as {pull.merge_commit_sha}, draft {pull.draft}, queued {pull in hosted.book.queue}, "
               f"labels {sorted(pull.labels)}\n{pull.title}\n{pull.body}")
        for comment in pull.comments:
            yield f"comment on {pull.number} by {comment.author}, reactions {comment.reactions}\n{comment.body}"
    for issue in hosted.issues:
        yield f"issue {issue.number}: {issue.state}, labels {issue.labels}\n{issue.title}\n{issue.body}"
    for release in hosted.releases:
        yield (f"release {release.tag}: draft {release.draft}, pre-release {release.prerelease}, assets "
               f"{[(each.name, each.content, each.state) for each in release.assets]}\n{release.name}\n{release.body}")
    for commit in sorted(shapes.names, key=shapes.names.__getitem__):
        for status in hosted.statuses(commit):
            yield f"status of {commit}: {status.context} {status.state} {status.description}"


def describe(hosted: Hosted, actions: Actions) -> list[str]:
    origin = Repo(hosted.git_dir)
    shapes = _Shapes(origin)
    runs = [f"run of {run.sha}: attempt {run.attempt}, {run.conclusion}" for run in actions.runs]
    lines = [*_describe_git(origin, shapes), *_describe_records(hosted, shapes), *runs]
    return shapes.mask("\n".join(lines)).split("\n")
