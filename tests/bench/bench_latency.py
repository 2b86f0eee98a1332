"""Times a push's delivery to its merge having landed: `via: push`, against the stand-in, with a warm mirror."""
from __future__ import annotations

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

os.environ["MERGEBOT"] = str(Path(sys.argv[1], "mergebot").resolve())

from standin import GitHub  # noqa: E402
from support.repo import Repo  # noqa: E402
from support.server import Server  # noqa: E402

PUSHES = 40
TARGET_MS = 250


def time_push(repo: Repo, server: Server, number: int) -> float:
    ref = repo.path / "refs/heads/branch-25.12"
    before = ref.read_text()
    fix = repo.commit("branch-25.10", {f"fix{number}.txt": "fixed\n"})
    start = time.monotonic()
    assert server.deliver_push("branch-25.10") == 202
    while ref.read_text() == before:
        assert time.monotonic() - start < 30, server.tail()
        time.sleep(0.001)
    elapsed = time.monotonic() - start
    assert repo.contains("branch-25.12", fix)
    server.settle()
    return 1000 * elapsed


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch, GitHub(Path(scratch, "github")) as github:
        repo = Repo(github.create_repo("acme/app", default_branch="branch-25.12").git_dir)
        repo.commit("branch-25.10", {f"src/{n % 20}/{n}.txt": f"{n}\n" for n in range(1000)})
        repo.commit("branch-25.12", {"mergebot.yml": "forward: {via: push}"}, start="branch-25.10")
        server = Server(Path(scratch, "server"), github.url, github.token)
        try:
            server.start(MERGEBOT_RECONCILE="off", MERGEBOT_PAUSE_MS="1000").settle()
            times = [time_push(repo, server, number) for number in range(PUSHES)]
            megabytes = server.metrics()["process_resident_memory_bytes"] / 1e6
        finally:
            server.stop()
    median = statistics.median(times)
    print(f"delivery to landed: median {median:.0f} ms, worst {max(times):.0f} ms of {PUSHES} "
          f"(target: a median under {TARGET_MS} ms); then idle at {megabytes:.1f} MB")
    return int(median >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
