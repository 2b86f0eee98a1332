"""Times a forward and `status` at ten times the usual branches, refs and history: `bench_history.py BUILD_DIR [WORD]`.

WORD picks the rows that have it in their name. The times are of the processor, mergebot's own and its children's, so
they leave out the server's part.
"""
from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.git_server import serving
from bench.projects import Shape, borrow, branch_name, generate, refs_of
from bench.side_by_side import Measure, alternate, compare
from support.bot import Bot

RUNS = 3
USUAL = Shape(files=200, lines=10, commits=5_000, branches=20, pulls=0)
WITH_PULLS = replace(USUAL, pulls=5_000)
ROWS = [  # the name, the usual shape, the larger one, and whether the refs are packed
    ("20 to 200 version branches", USUAL, replace(USUAL, branches=200), True),
    ("5,000 to 50,000 commits", USUAL, replace(USUAL, commits=50_000), True),
    ("5,000 to 50,000 refs of pull requests, packed", WITH_PULLS, replace(USUAL, pulls=50_000), True),
    ("5,000 to 50,000 refs of pull requests, loose", WITH_PULLS, replace(USUAL, pulls=50_000), False),
]


def cpu_milliseconds(bot: Bot, *args: str) -> float:
    with subprocess.Popen([bot.binary, "--quiet", *args], env=bot.env, stdout=subprocess.DEVNULL) as run:
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0, args
    return float(usage.ru_utime + usage.ru_stime) * 1000


@contextmanager
def staged(build: Path, shape: Shape, packed: bool, is_remote: bool) -> Iterator[dict[str, Measure]]:
    """Yields the measures of both commands. Each forward has a new fix to take to the newest branch."""
    project = generate(build, shape)
    source, target = branch_name(shape.branches - 2), branch_name(shape.branches - 1)

    def forward() -> float:
        fix = repo.commit(source, {"benchmark.txt": f"after {repo.tip(source)}\n"})
        elapsed = cpu_milliseconds(bot, *place, "forward", source)
        assert repo.parents(target)[1:] == [fix]
        return elapsed

    with tempfile.TemporaryDirectory(dir=build) as directory:
        bot = Bot(Path(directory), Path(directory), str(build / "mergebot"))
        del bot.env["G_SLICE"]
        repo = borrow(bot.home / "project.git", project, target, refs_of(project), packed)
        with serving(repo) if is_remote else nullcontext("") as url:
            place = ["--repo", url] if is_remote else ["-C", str(repo.path)]
            forward()  # warms the mirror
            yield {"forward": forward, "status": partial(cpu_milliseconds, bot, *place, "status")}


def main() -> int:
    build, word = Path(sys.argv[1]).resolve(), "".join(sys.argv[2:])
    met = []
    for name, usual, large, packed in ROWS:
        # Only the server would notice that its refs are loose.
        for place in ["in place", "over HTTP"] if packed else ["in place"]:
            if word not in f"{name}, {place}":
                continue
            is_remote = place == "over HTTP"
            with staged(build, large, packed, is_remote) as more, staged(build, usual, packed, is_remote) as less:
                for command in more:
                    grown, before = alternate(more[command], less[command], RUNS)
                    met.append(compare(f"{command}, {name}, {place}", grown, "before", before, at_most=10))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
