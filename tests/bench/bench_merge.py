"""Times a 3-file merge beside `git merge-tree`, in trees of growing size: `bench_merge.py BUILD_DIR`.

mergebot is timed from opening the repository to the written tree. The target sets that against git's whole process. A
second line sets it against git's own clock, which likewise leaves out the start of the process.
"""
from __future__ import annotations

import hashlib
import inspect
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.projects import borrow, cached, fast_import, refs_of
from bench.side_by_side import alternate, compare
from support.repo import Repo, git_environment

RUNS = 9
TREES = [(1_000, 50), (100_000, 50), (1_000_000, 50), (100_000, 100_000)]  # files, and entries in a directory
TEXT = "".join(f"line {number}\n" for number in range(50))
# Where both sides changed a file, mergebot has `git merge-tree` repeat the merge, and so cannot be quicker than it.
CHECKED = ("overlapping", os.environ["PATH"])
CASES = [("apart", os.environ["PATH"], "different files"),
         ("overlapping", "/nonexistent", "one file in common, before git's second opinion"),
         (*CHECKED, "one file in common, with git's second opinion")]


def fill(count: int, width: int, repo: Repo) -> None:
    """Trees come from `git mktree`, since fast-import takes minutes over a wide one."""
    contents = [f"{number}\n" for number in range(count)]
    fast_import(repo, (f"blob\ndata {len(text)}\n{text}" for text in contents))
    ids = [hashlib.sha1(f"blob {len(text)}\0{text}".encode()).hexdigest() for text in contents]
    kind = "100644 blob"
    while len(ids) > 1:
        listing = "".join(f"{kind} {each}\tentry{index % width}\n" + "\n" * (index % width == width - 1)
                          for index, each in enumerate(ids))
        ids, kind = repo.git("mktree", "--batch", stdin=listing.encode()).split(), "040000 tree"
    repo.branch("base", repo.git("commit-tree", "-m", "Begin", ids[0]))

    paths = repo.git("ls-tree", "-r", "--name-only", "base").split()
    first, middle, last = paths[0], paths[count // 2], paths[-1]
    repo.commit("base", {middle: TEXT})
    repo.commit("source", {first: "changed\n", middle: TEXT + "end\n"}, start="base")
    repo.commit("apart", {last: "changed\n"}, start="base")
    repo.commit("overlapping", {last: "changed\n", middle: "top\n" + TEXT}, start="base")
    repo.git("repack", "-adq", "--no-write-bitmap-index")


def measure(tool: Path, lender: Repo, target: str, path: str) -> tuple[float, float, float, float]:
    """Returns the medians in ms of mergebot, of git and of git by its own clock, and our peak of memory in MB.

    Each run has to write the result anew.
    """
    trees: set[str] = set()
    peaks, by_own_clock = [], []

    def fresh() -> Repo:
        return borrow(Path(tempfile.mkdtemp(dir=directory)), lender, "base", refs, packed=False)

    def with_bot() -> float:
        run = json.loads(subprocess.check_output([tool, fresh().path, target, "source"], env={"PATH": path}))
        trees.add(run["tree"])
        peaks.append(run["peak_kb"] / 1024)
        return float(run["microseconds"]) / 1000

    def with_git() -> float:
        command = ["git", "-C", str(fresh().path), "merge-tree", "--write-tree", target, "source"]
        environment = git_environment() | {"GIT_TRACE_PERFORMANCE": "1"}
        start = time.perf_counter()
        run = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
        elapsed = time.perf_counter() - start
        trees.add(run.stdout.strip())
        [seconds] = re.findall(r"performance: ([0-9.]+) s: git command", run.stderr)
        by_own_clock.append(float(seconds) * 1000)
        return elapsed * 1000

    refs = refs_of(lender)
    with tempfile.TemporaryDirectory() as directory:
        ours, theirs = alternate(with_bot, with_git, RUNS)
    assert len(trees) == 1, f"the merges differ: {trees}"
    return ours, theirs, statistics.median(by_own_clock), max(peaks)


def main() -> int:
    build = Path(sys.argv[1])
    met = []
    for count, width in TREES:
        repo = cached(build, "tree", f"{count} {width} {inspect.getsource(fill)}", partial(fill, count, width))
        for target, path, work in CASES:
            ours, theirs, inside, megabytes = measure(build / "tests/bench/time_merge", repo, target, path)
            met.append(compare(f"a merge in {count:,} files, {width:,} to a directory, {work} ({megabytes:.0f} MB)",
                               ours, "git merge-tree", theirs, at_most=None if (target, path) == CHECKED else 1))
            compare("  the same", ours, "git without its start-up", inside)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
