"""Times a 3-file merge in a small tree and in a large one: `bench_merge.py BUILD_DIR`."""
from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from support.repo import Repo

RUNS = 15
MILLISECONDS, MEGABYTES = 20, 30
TEXT = "".join(f"line {number}\n" for number in range(50))


def measure(tool: Path, repo: Repo, target: str, source: str) -> tuple[float, float]:
    """Returns the median time in ms and the highest peak of memory in MB."""
    runs = [json.loads(subprocess.check_output([tool, repo.path, target, source])) for _ in range(RUNS)]
    assert {run["tree"] for run in runs} == {repo.merged_tree(target, source)}
    return statistics.median(run["microseconds"] for run in runs) / 1000, max(run["peak_kb"] for run in runs) / 1024


def build(path: Path, paths: list[str]) -> Repo:
    repo = Repo.init(path)
    first, middle, last = paths[0], paths[len(paths) // 2], paths[-1]
    repo.commit("base", {**{name: name for name in paths}, middle: TEXT})
    repo.commit("source", {first: "changed\n", middle: TEXT + "end\n"}, start="base")
    repo.commit("apart", {last: "changed\n"}, start="base")
    repo.commit("overlapping", {last: "changed\n", middle: "top\n" + TEXT}, start="base")
    repo.git("repack", "-adq")
    return repo


def main() -> int:
    tool = Path(sys.argv[1], "tests/bench/time_merge")
    missed = False
    for count, flat in [(1_000, False), (100_000, False), (100_000, True)]:
        paths = [f"file{n}" if flat else f"d{n // 2500}/d{n // 50 % 50}/file{n}" for n in range(count)]
        with tempfile.TemporaryDirectory() as directory:
            repo = build(Path(directory), paths)
            for target in ("apart", "overlapping"):
                milliseconds, megabytes = measure(tool, repo, target, "source")
                over = not flat and (milliseconds > MILLISECONDS or megabytes > MEGABYTES)
                missed |= over
                print(f"merge, {count:,} files{' in one directory' if flat else ''}, {target}: {milliseconds:.1f} ms, "
                      f"{megabytes:.0f} MB{f' (over {MILLISECONDS} ms or {MEGABYTES} MB)' if over else ''}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
