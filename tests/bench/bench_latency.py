"""Times a fix's way into the next branch on a real Gitea: `bench_latency.py BUILD_DIR`.

Two like repositories get the same pushes. The server forwards one with `via: push`; in the other, Gitea opens a pull
request and merges it. Both clocks start when Gitea's delivery arrives, and stop when the target moves on disk.
"""
from __future__ import annotations

import json
import queue
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from bench.side_by_side import alternate, compare
from support.gitea import MISSING, PROGRAM, Gitea, Project
from support.server import Server

RUNS, FILES, FASTER = 5, 1000, 2
SOURCE, TARGET = "release/1.0", "main"
SETTINGS = "branches: {last: main}\nforward: {via: push}\n"


class Inbox(HTTPServer):
    """Takes Gitea's deliveries of pushes."""

    def __init__(self) -> None:
        pushes = self.pushes = queue.Queue[Any]()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                pushes.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response_only(204)
                self.end_headers()

        super().__init__(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def await_push(self, project: Project, commit: str) -> Any:
        while True:
            push = self.pushes.get(timeout=60)
            if (push["repository"]["full_name"], push["after"]) == (project.name, commit):
                return push


def create_project(gitea: Gitea, inbox: Inbox, path: Path) -> Project:
    project = gitea.create_project(path)
    project.git.commit(SOURCE, {f"src/{n % 20}/{n}.txt": f"{n}\n" for n in range(FILES)})
    project.git.commit(TARGET, {"mergebot.yml": SETTINGS}, start=SOURCE)
    project.push(TARGET, SOURCE)
    project.call("POST", "/hooks", {"type": "gitea", "active": True, "events": ["push"], "config": {
        "url": f"http://127.0.0.1:{inbox.server_port}/", "content_type": "json"}})
    return project


def time_landing(project: Project, inbox: Inbox, land: Callable[[Any], None]) -> float:
    """Pushes a fix, hands its delivery to `land`, and returns the ms from then until the target has moved."""
    git = project.git
    ref = project.gitea.directory / f"data/gitea-repositories/{project.name}.git/refs/heads/{TARGET}"
    before = git.tip(TARGET)
    fix = git.commit(SOURCE, {f"fixes/{before}.txt": "fixed\n"})
    project.push(SOURCE)
    push = inbox.await_push(project, fix)

    with ThreadPoolExecutor(1) as pool:
        start = time.perf_counter()
        landing = pool.submit(land, push)
        while ref.read_text().strip() == before and time.perf_counter() - start < 60:
            time.sleep(0.002)
        elapsed = time.perf_counter() - start
        landing.result()

    assert project.fetch().parents(TARGET) == [before, fix]
    inbox.await_push(project, git.tip(TARGET))  # Gitea is done with it, and does not slow the next run
    return elapsed * 1000


def main() -> int:
    if not PROGRAM:
        sys.exit(MISSING)
    with tempfile.TemporaryDirectory() as scratch, Inbox() as inbox, ExitStack() as stack:
        gitea = Gitea(PROGRAM)
        stack.callback(gitea.close)
        gitea.start()
        ours, theirs = (create_project(gitea, inbox, Path(scratch, name)) for name in ("ours", "theirs"))
        server = Server(Path(scratch, "server"), gitea.url, gitea.tokens["mergebot"], ours.name)
        server.binary = str(Path(sys.argv[1], "mergebot").resolve())
        stack.callback(server.stop)
        server.start(MERGEBOT_PAUSE_MS="").settle()

        def forward(push: Any) -> None:
            assert server.deliver("push", push) == 202
            server.settle()

        def create_and_merge(_: Any) -> None:
            pull = theirs.call("POST", "/pulls", {"title": "Forward", "head": SOURCE, "base": TARGET})
            theirs.merge(pull["number"], "merge")

        figure, other = alternate(lambda: time_landing(ours, inbox, forward),
                                  lambda: time_landing(theirs, inbox, create_and_merge), RUNS)
    return int(not compare("delivery to landed on Gitea, via push", figure,
                           "Gitea creating and merging a pull request", other, faster=FASTER))


if __name__ == "__main__":
    sys.exit(main())
