"""Plays a seeded story of people at work on one repository, with a server that hears of it unreliably."""
from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timezone

from standin import GitHub
from standin.model import PERSON, Pull
from standin.objects import Signature
from standin.webhooks import Courier, Delivery, Hook
from standin.wire import Json
from support.repo import CLOCK, Repo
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
        self.git = self.hosted.git
        self.deeds = 0
        self.tally: Counter[str] = Counter()
        self.homes: dict[str, str] = {}  # the line that each of their commits was made for
        self.repairs: set[str] = set()  # their commits on the bot's branches
        self.bumps: set[str] = set()  # each line's first commit, which no force push takes back

        via = dice.choice(["push", "pull-request", "pull-request"])
        start = self._write(LINES[0], [], self._blobs({
            "mergebot.yml": f"branches: {{flow: chain, last: main}}\nforward: {{via: {via}}}\n",
            "app.txt": "".join(f"line {number}\n" for number in range(9))}))
        for line in FIRST_LINES:
            start = self._open_line(line, start)
        self.first_tips = self.git.branches()
        self.hosted.delete_branch_on_merge = dice.random() < 0.3
        self.guarded = dice.choice([None, None, *FIRST_LINES[1:]])
        if self.guarded:
            self.hosted.protect(self.guarded, **dice.choice(GUARDS))
        self.recorder = github.courier = Recorder(lambda delivery: None)
        self.hosted.add_hook("http://127.0.0.1:1", SECRET)

    def lines(self) -> list[str]:
        tips = self.git.branches()
        return [line for line in LINES if line in tips]

    def tip(self, branch: str) -> str:
        return self.git.branches()[branch]

    def contains(self, branch: str, other: str) -> bool:
        return self.git.contains(self.tip(branch), self.tip(other))

    def files(self, commit: str) -> dict[str, str]:
        return self.git.objects.files(self.git.objects.commit(commit).tree)

    def act(self) -> str:
        deeds: dict[Callable[[], str | None], int] = {
            self.push_fix: 4, self.push_version: 2, self.push_clash: 6, self.force_push: 2, self.forward_by_hand: 1,
            self.cut_line: 1, self.delete_line: 1, self.repair: 6, self.add_to_head: 2, self.pour_into_head: 1,
            self.delete_head: 1, self.merge_pull: 6, self.close_pull: 2, self.pass_pull: 4}

        def first_possible() -> str:
            while not (done := (deed := self.dice.choices(list(deeds), list(deeds.values()))[0])()):
                pass
            self.tally[deed.__name__.replace("_", " ")] += 1
            return done

        done = self.hosted.push_as(PERSON, first_possible)
        self.deeds += 1
        return done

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
            blob = self.files(self.tip(line))["app.txt"]
            text = self.git.objects.read(blob, "blob").decode().splitlines(keepends=True)
            text[self.dice.choice([0, 0, 0, -1])] = f"edit-{self.deeds}-{LINES.index(line)}\n"
            self._commit(line, line, {"app.txt": "".join(text)})
        return f"edit app.txt on {lines[first]} and {lines[first + 1]}"

    def force_push(self) -> str | None:
        line = self.dice.choice(self.lines())
        if self.tip(line) in self.bumps:
            return None
        self.git.write_ref(f"refs/heads/{line}", self.git.parents(self.tip(line))[0])
        if self.dice.random() < 0.5:
            self._commit(line, line, {f"amended-{self.deeds}.txt": line})
        return f"force {line} to {self.tip(line)}"

    def forward_by_hand(self) -> str | None:
        lines = self.lines()
        first = self.dice.randrange(len(lines) - 1)
        source, target = lines[first:first + 2]
        if self.contains(target, source):
            return None
        return f"merge {source} into {target} as {self._merge(target, target, [target, source])}"

    def cut_line(self) -> str | None:
        lines = self.lines()
        line = self.dice.choice(LINES)
        older = [other for other in lines if LINES.index(other) < LINES.index(line)]
        if line in lines or not older:
            return None
        return f"cut {line} from {older[-1]} at {self._open_line(line, self.tip(older[-1]))}"

    def delete_line(self) -> str | None:
        lines = self.lines()
        return self._delete(self.dice.choice(lines[:-1])) if len(lines) > 2 else None

    def repair(self) -> str | None:
        if not (pull := self._open_pull()) or self.contains(pull.head, pull.base):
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
        if not (pull := self._open_pull()) or pull.base == "main" or self.contains(pull.head, "main"):
            return None
        commit = self._merge(pull.head, pull.base, [pull.head, "main"])
        self.repairs.add(commit)
        return f"merge main into #{pull.number} as {commit}"

    def delete_head(self) -> str | None:
        heads = [name for name in self.git.branches() if name not in LINES]
        return self._delete(self.dice.choice(heads)) if heads else None

    def merge_pull(self) -> str | None:
        if not (pull := self._open_pull()) or not self.git.merged_tree(self.tip(pull.base), pull.head_sha):
            return None
        method = self.dice.choice(["merge", "squash"])
        commit = self.hosted.book.merge(pull, method, PERSON)
        self.homes[commit] = pull.base
        self.tally[f"merge pull, by {method}"] += 1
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
        self.git.delete_branch(branch)
        return f"delete {branch}"

    def _commit(self, branch: str, home: str, files: dict[str, str], start: str | None = None) -> str:
        parent = start or self.tip(branch)
        commit = self._write(branch, [parent], self.files(parent) | self._blobs(files))
        self.homes[commit] = home
        return commit

    def _merge(self, branch: str, home: str, branches: list[str]) -> str:
        """A file that conflicts is taken from home."""
        parents = [self.tip(each) for each in branches]
        tree, conflicts = trial_merge(self.repo, *parents)
        kept = {path: blob for path, blob in self.files(self.tip(home)).items() if path in conflicts}
        commit = self._write(branch, parents, self.git.objects.files(tree) | kept)
        self.homes[commit] = home
        return commit

    def _blobs(self, files: dict[str, str]) -> dict[str, str]:
        return {path: self.git.objects.write("blob", text.encode()) for path, text in files.items()}

    def _write(self, branch: str, parents: list[str], blobs: dict[str, str]) -> str:
        who = Signature("Maintainer", "maintainer@example.com", datetime.fromtimestamp(next(CLOCK), timezone.utc))
        tree = self.git.objects.write_files(blobs)
        commit = self.git.objects.write_commit(tree, parents, who, who, f"Change {len(self.homes)}")
        self.git.write_ref(f"refs/heads/{branch}", commit)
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
        self._on_the_way: list[tuple[int, Delivery]] = []  # each with its place in the order of events
        self._taken = 0
        self._latest = 0  # the highest place that has arrived
        self._fates: Counter[str] = Counter()
        self._story: list[tuple[int, str]] = []  # each line with the size that the server's log had by then
        server.log_path.touch()

    def reconcile(self) -> None:
        self.server.stop()
        self._tell("the server starts")
        self.server.start(MERGEBOT_WORKERS="1", TMPDIR=str(self.server.bot.home))
        self.server.settle(patience=0.1)

    def step(self) -> None:
        """Someone acts, some deliveries arrive, and the server does all that they lead to."""
        self._tell(self.people.act())
        racers = [self.people.act] if self._races and self._dice.random() < 0.6 else []

        def race() -> None:
            if racers:
                self._tell(f"during a job: {racers.pop()()}")
                self.people.tally["any, during a job"] += 1

        self.github.before("*", "/acme/app", race, skip=self._dice.randrange(1, 16))
        self._deliver_some()
        racers.clear()

    def tally(self, audit: list[Json]) -> Counter[str]:
        """How often each deed was done, each fate met a delivery, and each outcome stands in the audit log."""
        groups = {"people": self.people.tally, "delivery": self._fates,
                  "bot": Counter(f"{entry['what'].split()[0]} {entry['outcome']}" for entry in audit),
                  "log": Counter(line["level"] for line in self.server.log)}
        return Counter({f"{group}: {name}": counts[name] for group, counts in groups.items() for name in counts})

    def story(self) -> str:
        """What happened, with the server's log in between, and the state that it left."""
        log, lines, told = self.server.log_path.read_bytes(), [], 0
        for size, line in [*self._story, (len(log), "the end")]:
            lines += [f"    {entry}" for entry in log[told:size].decode(errors="replace").splitlines()] + [line]
            told = size
        for pull in self.people.hosted.pulls:
            lines += [f"\n#{pull.number}, {'merged' if pull.merged else pull.state}: {pull.head} at {pull.head_sha}",
                      pull.body, *(f"a comment by {comment.author}: {comment.body}" for comment in pull.comments)]
        graph = self.people.repo.git("log", "--all", "--graph", "--format=%h %an: %s%d")
        return "\n".join([*lines, "", graph, ""])

    def _tell(self, line: str) -> None:
        self._story.append((self.server.log_path.stat().st_size, line))

    def _deliver_some(self) -> None:
        news = list(enumerate(self.people.recorder.deliveries[self._taken:], self._taken))
        self._taken += len(news)
        due, self._on_the_way = self._on_the_way + news, []
        self._dice.shuffle(due)
        for place, delivery in due:
            fate = self._dice.choices(["arrives", "dropped", "late", "doubled"], [4, 3, 2, 1])[0]
            self._fates[fate] += 1
            self._tell(f"  delivery {place}, {delivery.event}: {fate}")
            if fate == "late":
                self._on_the_way.append((place, delivery))
            elif fate == "doubled":  # by the forge under the same id, or by a second hook under another
                twin = self._dice.choice([delivery, Delivery(delivery.event, delivery.payload)])
                self._on_the_way.append((place, twin))
            if fate in ("arrives", "doubled"):
                self._fates["after a later one"] += place < self._latest
                self._latest = max(self._latest, place)
                assert self.server.deliver(delivery.event, delivery.payload, delivery.guid) == 202
                self.server.settle(patience=0.5)
