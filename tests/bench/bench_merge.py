"""Times a 3-file merge beside `git merge-tree`, in trees of growing size: `bench_merge.py BUILD_DIR`."""
from __future__ import annotations

import hashlib
import inspect
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.projects import borrow, cached, fast_import, refs_of
from bench.side_by_side import alternate, compare, milliseconds
from support.repo import Repo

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


def measure(tool: Path, lender: Repo, target: str, path: str) -> tuple[float, float, float]:
    """Returns both medians in ms, and our peak of memory in MB. Each run has to write the result anew."""
    trees: set[str | None] = set()
    peaks = []

    def fresh() -> Repo:
        return borrow(Path(tempfile.mkdtemp(dir=directory)), lender, "base", refs, packed=False)

    def with_bot() -> float:
        run = json.loads(subprocess.check_output([tool, fresh().path, target, "source"], env={"PATH": path}))
        trees.add(run["tree"])
        peaks.append(run["peak_kb"] / 1024)
        return float(run["microseconds"]) / 1000

    def with_git() -> float:
        repo = fresh()
        return milliseconds(lambda: trees.add(repo.merged_tree(target, "source")))

    refs = refs_of(lender)
    with tempfile.TemporaryDirectory() as directory:
        ours, theirs = alternate(with_bot, with_git, RUNS)
    assert len(trees) == 1, f"the merges differ: {trees}"
    return ours, theirs, max(peaks)


def main() -> int:
    build = Path(sys.argv[1])
    met = []
    for count, width in TREES:
        repo = cached(build, "tree", f"{count} {width} {inspect.getsource(fill)}", partial(fill, count, width))
        for target, path, work in CASES:
            ours, theirs, megabytes = measure(build / "tests/bench/time_merge", repo, target, path)
            met.append(compare(f"a merge in {count:,} files, {width:,} to a directory, {work} ({megabytes:.0f} MB)",
                               ours, "git merge-tree", theirs, at_most=None if (target, path) == CHECKED else 1))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
