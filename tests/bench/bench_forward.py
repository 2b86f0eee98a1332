"""Times a forward beside git's, in place and with a warm mirror: `bench_forward.py BUILD_DIR [local|remote]`.

BENCH_REPOSITORY names a repository to use in place of the generated one. BENCH_LIST names a table of its forward
merges, with the tab-separated columns of `Forward`; without it, `mergebot replay` finds them. BENCH_FORWARDS is the
most that are taken, at even steps.
"""
from __future__ import annotations

import csv
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass, fields
from pathlib import Path

from bench.git_server import serving
from bench.projects import Shape, borrow, generate, refs_of
from bench.side_by_side import alternate, compare, milliseconds
from support.bot import Bot
from support.repo import Repo

FORWARDS = int(os.environ.get("BENCH_FORWARDS", "100"))
CLONES = 7


@dataclass(frozen=True)
class Forward:
    target: str
    target_tip: str
    source: str
    source_tip: str

    @property
    def refs(self) -> dict[str, str]:
        return {f"refs/heads/{self.target}": self.target_tip, f"refs/heads/{self.source}": self.source_tip}


def stage(bot: Bot, project: Repo, forward: Forward) -> Repo:
    shutil.rmtree(bot.home / "local.git", ignore_errors=True)
    return borrow(bot.home / "local.git", project, forward.target, forward.refs, packed=False)


def list_forwards(bot: Bot, project: Repo) -> list[Forward]:
    """Returns those that git merges cleanly and mergebot lands: in any other, one of them does less than the other."""
    if listing := os.environ.get("BENCH_LIST"):
        rows = list(csv.DictReader(Path(listing).read_text().splitlines(), delimiter="\t"))
    else:
        rows = bot.run("-C", str(project.path), "replay", "--json", "--limit", str(FORWARDS)).results[::-1]
    count = min(FORWARDS, len(rows))
    forwards = [Forward(*(rows[step * len(rows) // count][field.name] for field in fields(Forward)))
                for step in range(count)]

    def both_land(forward: Forward) -> bool:
        repo = stage(bot, project, forward)
        plan = bot.run("-C", str(repo.path), "forward", forward.source, "--to", forward.target, "--dry-run", "--json")
        return plan.code == 0 and bool(repo.merged_tree(forward.target_tip, forward.source_tip))

    return [each for each in forwards if both_land(each)]


def time_bot(bot: Bot, repo: Repo, forward: Forward, *place: str) -> float:
    tips = [repo.tip(forward.target), repo.tip(forward.source)]
    elapsed = milliseconds(lambda: bot.run(*place, "forward", forward.source, "--to", forward.target))
    assert repo.parents(forward.target) == tips, f"mergebot did not land {forward}"
    return elapsed


def measure_local(bot: Bot, project: Repo, forwards: list[Forward]) -> bool:
    def with_bot() -> float:
        repo = stage(bot, project, forward := next(for_bot))
        return time_bot(bot, repo, forward, "-C", str(repo.path))

    def with_git() -> float:
        repo = stage(bot, project, forward := next(for_git))
        return milliseconds(lambda: repo.merge(forward.target, forward.source))

    for_bot, for_git = iter(forwards), iter(forwards)
    ours, theirs = alternate(with_bot, with_git, len(forwards))
    return compare(f"a local forward, median of {len(forwards)}", ours,
                   "git merge-tree, commit-tree and update-ref", theirs, at_most=4)


def measure_remote(bot: Bot, project: Repo, forward: Forward) -> bool:
    """Before each run, a fix is pushed to the source."""
    remote = borrow(bot.home / "remote.git", project, forward.target, refs_of(project) | forward.refs)
    remote.git("config", "receive.hideRefs", "refs/pull")  # nobody may push to these on a forge

    def push_fix() -> None:
        remote.commit(forward.source, {"benchmark.txt": f"after {remote.tip(forward.source)}\n"})

    def with_bot() -> float:
        push_fix()
        return time_bot(bot, remote, forward, "--repo", url)

    def workflow(clone: Repo) -> None:
        Repo(bot.home).git("clone", "--quiet", f"--branch={forward.target}", url, str(clone.path))
        clone.git("merge", "--no-ff", "--no-edit", f"origin/{forward.source}")
        clone.git("push", "origin", forward.target)

    def with_git() -> float:
        push_fix()
        shutil.rmtree(bot.home / "clone", ignore_errors=True)
        return milliseconds(lambda: workflow(Repo(bot.home / "clone")))

    with serving(remote) as url:
        cold = with_bot()
        ours, theirs = alternate(with_bot, with_git, CLONES)
    compare("the first forward over HTTP, which fills the mirror", cold, "git clone, merge and push", theirs)
    return compare("a forward over HTTP with a warm mirror", ours, "git clone, merge and push", theirs, faster=20)


def main() -> int:
    build, parts = Path(sys.argv[1]).resolve(), sys.argv[2:] or ["local", "remote"]
    given = os.environ.get("BENCH_REPOSITORY")
    project = Repo(Path(given).resolve()) if given else generate(build, Shape())
    with tempfile.TemporaryDirectory(dir=build) as directory:
        bot = Bot(Path(directory), Path(directory), str(build / "mergebot"))
        del bot.env["G_SLICE"]
        own = borrow(bot.home / "own.git", project, project.git("branch", "--show-current"), refs_of(project))
        forwards = list_forwards(bot, own)
        if not forwards:
            sys.exit(f"{project.path} has no clean forward merge; list some in BENCH_LIST")
        met = ["local" not in parts or measure_local(bot, project, forwards),
               "remote" not in parts or measure_remote(bot, project, forwards[-1])]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
