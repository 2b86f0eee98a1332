"""Plays a seeded story of people at work on one repository, with a server that hears of it unreliably."""
from __future__ import annotations

import random
from collections.abc import Callable

from standin import GitHub
from standin.model import PERSON, Pull
from standin.webhooks import Courier, Delivery, Hook
from standin.wire import Json
from support.repo import Repo
from support.server import SECRET, Server

VERSIONS = {"branch-25.08": "25.08", "branch-25.10": "25.10", "branch-25.12": "25.12", "branch-26.02": "26.02",
            "main": "26.04"}
LINES = list(VERSIONS)  # oldest first
FIRST_LINES = ("branch-25.08", "branch-25.12", "main")
CHECK = "build"
GUARDS: list[Json] = [{"checks": [CHECK]}, {"reviews": 1}]


class Recorder(Courier):
    """Keeps the deliveries and sends none."""

    def send(self, hook: Hook, event: str, payload: Json) -> None:
        self.deliveries.append(Delivery(event, payload))


class People:
    """A project and its maintainers. A deed returns what was done, or None if there was no occasion for it."""

    def __init__(self, github: GitHub, dice: random.Random) -> None:
        self.dice = dice
        self.hosted = github.create_repo("acme/app")
        self.repo = Repo(self.hosted.git_dir)
        self.deeds = 0
        self.homes: dict[str, str] = {}  # the line that each of their commits was made for
        self.repairs: set[str] = set()  # their commits on the bot's branches
        self.bumps: set[str] = set()  # each line's first commit, which no force push takes back

        via = dice.choice(["push", "pull-request", "pull-request"])
        start = self.repo.commit(LINES[0], {
            "mergebot.yml": f"branches: {{flow: chain, last: main}}\nforward: {{via: {via}}}\n",
            "app.txt": "".join(f"line {number}\n" for number in range(9))})
        for line in FIRST_LINES:
            start = self._open_line(line, start)
        self.first_tips = self.repo.branches()
        self.hosted.delete_branch_on_merge = dice.random() < 0.3
        self.guarded = dice.choice([None, None, *FIRST_LINES[1:]])
        if self.guarded:
            self.hosted.protect(self.guarded, **dice.choice(GUARDS))
        self.recorder = github.courier = Recorder(lambda delivery: None)
        self.hosted.add_hook("http://127.0.0.1:1", SECRET)

    def lines(self) -> list[str]:
        tips = self.hosted.git.branches()
        return [line for line in LINES if line in tips]

    def act(self) -> None:
        deeds: dict[Callable[[], str | None], int] = {
            self.push_fix: 4, self.push_version: 2, self.push_clash: 6, self.force_push: 2, self.forward_by_hand: 1,
            self.cut_line: 1, self.delete_line: 1, self.repair: 6, self.add_to_head: 2, self.pour_into_head: 1,
            self.delete_head: 1, self.merge_pull: 6, self.close_pull: 2, self.pass_pull: 4}

        def first_possible() -> str:
            while not (done := self.dice.choices(list(deeds), list(deeds.values()))[0]()):
                pass
            return done

        print(self.hosted.push_as(PERSON, first_possible))
        self.deeds += 1

    def push_fix(self) -> str:
        line = self.dice.choice(self.lines()[:-1])
        return f"push fix {self._commit(line, line, {f'fix-{self.deeds}.txt': line})} to {line}"

    def push_version(self) -> str:
        line = self.dice.choice(self.lines())
        files = {"VERSION": f"{VERSIONS[line]}.{self.deeds + 1}\n"}
        return f"push version {self._commit(line, line, files)} to {line}"

    def push_clash(self) -> str:
        """Two neighbours edit one file: mostly the same line of it, else lines that are far apart."""
        lines = self.lines()
        first = self.dice.randrange(len(lines) - 1)
        for line in lines[first:first + 2]:
            text = (self.repo.read(line, "app.txt") or "").splitlines(keepends=True)
            text[self.dice.choice([0, 0, 0, -1])] = f"edit-{self.deeds}-{LINES.index(line)}\n"
            self._commit(line, line, {"app.txt": "".join(text)})
        return f"edit app.txt on {lines[first]} and {lines[first + 1]}"

    def force_push(self) -> str | None:
        line = self.dice.choice(self.lines())
        if self.repo.tip(line) in self.bumps:
            return None
        self.repo.branch(line, self.repo.tip(f"{line}^"))
        if self.dice.random() < 0.5:
            self._commit(line, line, {f"amended-{self.deeds}.txt": line})
        return f"force {line} to {self.repo.tip(line)}"

    def forward_by_hand(self) -> str | None:
        lines = self.lines()
        first = self.dice.randrange(len(lines) - 1)
        source, target = lines[first:first + 2]
        if self.repo.contains(target, source):
            return None
        return f"merge {source} into {target} as {self._merge(target, target, [target, source])}"

    def cut_line(self) -> str | None:
        lines = self.lines()
        line = self.dice.choice(LINES)
        older = [other for other in lines if LINES.index(other) < LINES.index(line)]
        if line in lines or not older:
            return None
        return f"cut {line} from {older[-1]} at {self._open_line(line, older[-1])}"

    def delete_line(self) -> str | None:
        lines = self.lines()
        return self._delete(self.dice.choice(lines[:-1])) if len(lines) > 2 else None

    def repair(self) -> str | None:
        if not (pull := self._open_pull()) or self.repo.contains(pull.head, pull.base):
            return None
        commit = self._merge(pull.head, pull.base, self.dice.sample([pull.base, pull.head], 2))
        self.repairs.add(commit)
        return f"repair #{pull.number} with {commit}"

    def add_to_head(self) -> str | None:
        if not (pull := self._open_pull()):
            return None
        commit = self._commit(pull.head, pull.base, {f"extra-{self.deeds}.txt": pull.base})
        self.repairs.add(commit)
        return f"add {commit} to #{pull.number}"

    def pour_into_head(self) -> str | None:
        """By mistake, a repair merges main in the place of the target."""
        if not (pull := self._open_pull()) or pull.base == "main" or self.repo.contains(pull.head, "main"):
            return None
        commit = self._merge(pull.head, pull.base, [pull.head, "main"])
        self.repairs.add(commit)
        return f"merge main into #{pull.number} as {commit}"

    def delete_head(self) -> str | None:
        heads = [name for name in self.repo.branches() if name not in LINES]
        return self._delete(self.dice.choice(heads)) if heads else None

    def merge_pull(self) -> str | None:
        if not (pull := self._open_pull()) or not self.repo.merged_tree(pull.base, pull.head):
            return None
        method = self.dice.choice(["merge", "squash"])
        commit = self.hosted.book.merge(pull, method, PERSON)
        self.homes[commit] = pull.base
        return f"{method} #{pull.number} as {commit}"

    def close_pull(self) -> str | None:
        if not (pull := self._open_pull()):
            return None
        self.hosted.book.close(pull)
        return f"close #{pull.number}"

    def pass_pull(self) -> str | None:
        if not (pull := self._open_pull()) or pull.base != self.guarded:
            return None
        self.hosted.set_status(pull.head_sha, CHECK, "success")
        self.hosted.approve(pull.number)
        return f"approve #{pull.number}, whose check passes"

    def _open_pull(self) -> Pull | None:
        pulls = self.hosted.book.still_open()
        return self.dice.choice(pulls) if pulls else None

    def _open_line(self, line: str, start: str) -> str:
        commit = self._commit(line, line, {"VERSION": f"{VERSIONS[line]}.0\n"}, start)
        self.bumps.add(commit)
        return commit

    def _delete(self, branch: str) -> str:
        self.hosted.git.delete_branch(branch)
        return f"delete {branch}"

    def _commit(self, branch: str, home: str, files: dict[str, str], start: str | None = None) -> str:
        commit = self.repo.commit(branch, files, f"Change {len(self.homes)}", start=start)
        self.homes[commit] = home
        return commit

    def _merge(self, branch: str, home: str, parents: list[str]) -> str:
        """A file that conflicts is taken from home."""
        def entries(treeish: str) -> dict[str, str]:
            return {row.partition("\t")[2]: row for row in self.repo.git("ls-tree", treeish).splitlines()}

        tree, conflicts = trial_merge(self.repo, *parents)
        files = entries(tree) | {path: row for path, row in entries(home).items() if path in conflicts}
        tree = self.repo.git("mktree", stdin="\n".join(files.values()).encode())
        commit = self.repo.git("commit-tree", tree, "-p", parents[0], "-p", parents[1], "-m", f"Join {len(self.homes)}")
        self.repo.branch(branch, commit)
        self.homes[commit] = home
        return commit


def trial_merge(repo: Repo, *parents: str) -> tuple[str, list[str]]:
    """The tree of git's merge, and the paths that conflict."""
    tree, *conflicts = repo.run("merge-tree", "--write-tree", "--name-only", "--no-messages", *parents).stdout.split()
    return tree.decode(), [path.decode() for path in conflicts]


class Simulation:
    """With an even seed, people also act between two requests of a running job. With an odd one they wait for it."""

    def __init__(self, github: GitHub, server: Server, seed: int) -> None:
        self.github = github
        self.server = server
        self.people = People(github, random.Random(f"people {seed}"))
        self._dice = random.Random(f"network {seed}")
        self._races = seed % 2 == 0
        self._on_the_way: list[Delivery] = []
        self._taken = 0

    def reconcile(self) -> None:
        self.server.stop()
        self.server.start(MERGEBOT_RECONCILE="off", MERGEBOT_WORKERS="1").settle()

    def step(self) -> None:
        """Someone acts, some deliveries arrive, and the server does all that they lead to."""
        self.people.act()
        racers = [self.people.act] if self._races and self._dice.random() < 0.6 else []

        def race() -> None:
            if racers:
                print("during a job:", end=" ")
                racers.pop()()

        self.github.before("*", "/acme/app", race, skip=self._dice.randrange(1, 16))
        self._deliver_some()
        racers.clear()

    def _deliver_some(self) -> None:
        news = self.people.recorder.deliveries[self._taken:]
        self._taken += len(news)
        due, self._on_the_way = self._on_the_way + news, []
        self._dice.shuffle(due)
        for delivery in due:
            fate = self._dice.choices(["arrives", "dropped", "late", "doubled"], [4, 3, 2, 1])[0]
            if fate == "late":
                self._on_the_way.append(delivery)
            elif fate == "doubled":  # by the forge under the same id, or by a second hook under another
                self._on_the_way.append(self._dice.choice([delivery, Delivery(delivery.event, delivery.payload)]))
            if fate in ("arrives", "doubled"):
                assert self.server.deliver(delivery.event, delivery.payload, delivery.guid) == 202
                self.server.settle()
