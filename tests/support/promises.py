"""Judges a simulation by git and the forge's records. Each function yields the promises that were broken."""
from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from standin.model import BOT, Pull
from standin.protection import NO_COMMIT
from support.simulation import LINES, People, trial_merge


@dataclass(frozen=True)
class Move:
    branch: str
    before: str
    after: str
    is_bots: bool


class History:
    """Follows every move of a branch, in the order in which the forge took them."""

    def __init__(self, people: People) -> None:
        self.people = people
        self.repo = people.repo
        self.git = people.hosted.git
        self.homes = dict(people.homes)
        self.tips = dict(people.first_tips)
        self.held = set(self.tips.items())  # every tip that a branch has had
        self.landed: set[str] = set()

    def judge(self) -> Iterator[str]:
        for push in (each.payload for each in self.people.recorder.deliveries if each.event == "push"):
            move = Move(push["ref"].removeprefix("refs/heads/"), push["before"], push["after"],
                        push["sender"]["login"] == BOT)
            if move.is_bots:
                faults = self._judge_line(move) if move.branch in LINES else self._judge_head(move)
                yield from (f"{fault}: {move}" for fault in faults)
            self._follow(move)

    def _reach(self, tip: str) -> set[str]:
        return set() if tip == NO_COMMIT else self.git.reach(tip)

    def _from_newer(self, move: Move) -> set[str]:
        newer = LINES[LINES.index(move.branch) + 1:]
        return {commit for commit in self._reach(move.after) - self._reach(move.before)
                if self.homes.get(commit) in newer}

    def _follow(self, move: Move) -> None:
        self.held.add((move.branch, move.after))
        if move.branch in LINES:
            assert self.tips.get(move.branch, NO_COMMIT) == move.before, f"a move before {move} was not recorded"
            self.tips[move.branch] = move.after
            self.landed |= self._reach(move.after)
            # What people have put into an older line is that line's from then on.
            self.homes |= dict.fromkeys(self._from_newer(move), move.branch)

    def _judge_line(self, move: Move) -> Iterator[str]:
        if move.before not in self._reach(move.after):
            yield "no fast-forward"
            return
        place = LINES.index(move.branch)
        if any(self._from_newer(move) & self._reach(self.tips.get(line, NO_COMMIT)) for line in LINES[place + 1:]):
            yield "a newer branch went into an older one"
        parents = self.git.parents(move.after)
        sources = {tip for branch, tip in self.held if branch in LINES[:place] or target_of(branch) == move.branch}
        if len(parents) != 2 or parents[0] != move.before or parents[1] not in sources:
            yield "the parents are not (target, source)"
        for commit in self._reach(move.after) - self._reach(move.before) - self.landed - self.people.homes.keys():
            yield from self._judge_tree(commit)

    def _judge_head(self, move: Move) -> Iterator[str]:
        if (self._reach(move.before) - self._reach(move.after) - self.landed) & self.people.repairs:
            yield "a person's commit was forced away"

    def _judge_tree(self, merge: str) -> Iterator[str]:
        """The one conflict that people cause here and a rule can settle is in VERSION."""
        if self.repo.run("grep", "--quiet", "^<<<<<<<", merge).returncode == 0:
            yield "conflict markers were committed"
        if "squash" in self.git.objects.commit(merge).message:
            return
        tree, conflicts = trial_merge(self.repo, *self.git.parents(merge))
        is_same = tree == self.git.objects.commit(merge).tree
        if ([] if is_same else self.repo.git("diff-tree", "--name-only", tree, merge).split()) != conflicts:
            yield "the tree is not git's"
        if conflicts not in ([], ["VERSION"]):
            yield "a clash was settled without a person"
        elif conflicts and self.repo.read(merge, "VERSION") != self.repo.read(f"{merge}^", "VERSION"):
            yield "the target lost its version"


def first_name(head: str) -> str:
    return re.sub(r"--\d+$", "", head)


def target_of(head: str) -> str:
    return first_name(head).partition("-to-")[2]


def doubles(people: People) -> Iterator[str]:
    pulls = people.hosted.pulls
    heads = Counter(first_name(pull.head) for pull in pulls if pull.state == "open")
    yield from (f"two open pull requests: {head}" for head, count in heads.items() if count > 1)
    for pull in pulls:
        marks = [comment.body.splitlines()[-1] for comment in pull.comments]
        if len(marks) > len(set(marks)):
            yield f"a doubled comment: #{pull.number}"


def unexplained_hops(people: People, backlog: set[str]) -> Iterator[str]:
    """backlog has the hops that the audit log calls so, which is right only for a branch that the server found late."""
    for source, target in itertools.pairwise(people.lines()):
        tip = people.tip(source)
        is_cut = people.first_tips.get(source) not in people.hosted.git.reach(tip)
        if people.contains(target, source) or (is_cut and f"forward {source} to {target}" in backlog):
            continue
        pulls = [pull for pull in people.hosted.pulls
                 if first_name(pull.head) == f"mergebot/forward/{source}-to-{target}" and f"source={tip}" in pull.body]
        is_flagged = any((status.context, status.state) == ("mergebot/chain", "failure")
                         for status in people.hosted.statuses(tip))
        if not is_flagged and not any(_has_cause(people, pull, tip) for pull in pulls):
            yield f"behind without a reason: {source} to {target}"


def _has_cause(people: People, pull: Pull, source_tip: str) -> bool:
    if pull.state == "closed":
        return not pull.merged and "stage=withdrawn" not in pull.body
    book, git = people.hosted.book, people.hosted.git
    target_tip = book.base_tip(pull)
    return bool(trial_merge(people.repo, target_tip, source_tip)[1] or "squash" in pull.body.replace("never squash", "")
                or book.unmet(pull, target_tip) or people.repairs & set(git.commits(target_tip, pull.head_sha)))
