"""What the tests of the server's queue share."""
from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from standin import GitHub
from support.repo import Repo
from support.server import Server, wait_for

OLD, NEW = "branch-25.10", "branch-25.12"
ALWAYS = 10 ** 9


def create_project(github: GitHub, name: str) -> Repo:
    """Two branches in step, and a configuration file, so that the server acts."""
    repo = Repo(github.create_repo(name, default_branch=NEW).git_dir)
    repo.commit(OLD, {"app.txt": "one\n"}, "Start")
    repo.commit(NEW, {"mergebot.yml": ""}, "Turn forwarding on", start=OLD)
    return repo


def jobs(server: Server, state: str | None = None) -> list[dict[str, Any]]:
    listed = server.bot.run("jobs", "--json", "--limit", "1000").json["jobs"]
    return [job for job in listed if state in (None, job["state"])]


def audit(server: Server, *options: str) -> list[dict[str, Any]]:
    """Oldest first."""
    return list(reversed(server.bot.run("jobs", "--audit", "--json", *options).json["audit"]))


@contextlib.contextmanager
def held_job(github: GitHub, server: Server, name: str, delivery: str = "held") -> Iterator[None]:
    """Delivers a push, and keeps its job at the start of its fetch."""
    has_come, may_go = threading.Event(), threading.Event()

    def hold() -> None:
        has_come.set()
        may_go.wait()

    github.before("GET", f"^/{name}.git/", hold)
    try:
        assert server.deliver_push(OLD, name, delivery) == 202
        wait_for(has_come.is_set, server.tail)
        yield
    finally:
        may_go.set()
