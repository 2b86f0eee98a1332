"""Times `status` and `where` on a generated history, or on a real one: `bench_status.py BUILD_DIR [REPOSITORY]`."""
from __future__ import annotations

import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from support.bot import Bot
from support.repo import Repo

RUNS = 5
SECONDS = 1.0
COMMITS, LINES, FILES = 11_000, 40, 500


def generate(path: Path) -> Repo:
    """A main branch from which a line is cut and released at even steps; the newest has a fix that has yet to go on."""
    stream = []
    for number in range(1, COMMITS + 1):
        message, text = f"Change {number} (#{number})", "".join(f"{number} {line}\n" for line in range(40))
        stream.append(f"commit refs/heads/main\nmark :{number}\n"
                      f"committer M <m@example.com> {1_500_000_000 + number * 18_000} +0000\n"
                      f"data {len(message)}\n{message}\n"
                      f"M 100644 inline d{number % 20}/file{number % FILES}\ndata {len(text)}\n{text}\n")
    for line in range(1, LINES + 1):
        for ref in (f"heads/release/1.{line}", f"tags/v1.{line}.0"):
            stream.append(f"reset refs/{ref}\nfrom :{line * COMMITS // (LINES + 1)}\n\n")
    repo = Repo.init(path)
    repo.git("fast-import", "--quiet", stdin="".join(stream).encode())
    repo.commit(f"release/1.{LINES}", {"fix.txt": "fix\n"})
    return repo


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(bot: Bot, *args: str) -> tuple[float, float]:
    """Returns the medians of the time on the clock and of the time on a processor."""
    times = []
    for _ in range(RUNS):
        start, used = time.monotonic(), cpu_seconds()
        run = bot.run(*args, "--json", env={"G_SLICE": ""})
        times.append((time.monotonic() - start, cpu_seconds() - used))
        assert run.code in (0, 1) and run.json["branches"], run
    return statistics.median(wall for wall, _ in times), statistics.median(cpu for _, cpu in times)


def main() -> int:
    missed = False
    with tempfile.TemporaryDirectory() as directory:
        repo = Repo(Path(sys.argv[2])) if len(sys.argv) > 2 else generate(Path(directory, "repo.git"))
        bot = Bot(Path(directory, "home"), repo.path, str(Path(sys.argv[1], "mergebot").resolve()))
        commits = repo.git("rev-list", "--min-parents=1", "--max-parents=1", "HEAD").split()
        questions = {"status": ["status"]}
        for age, share in [("recent", 0.001), ("middle-aged", 0.5), ("very old", 0.98)]:
            questions[f"where, a {age} change"] = ["where", commits[int(len(commits) * share)]]
        for name, args in questions.items():
            wall, cpu = measure(bot, *args)
            missed |= wall > SECONDS
            print(f"{name}: {wall:.2f} s, {cpu:.2f} s of CPU{f' (over {SECONDS} s)' if wall > SECONDS else ''}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
