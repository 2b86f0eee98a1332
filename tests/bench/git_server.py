"""A plain git server on loopback. The stand-in for GitHub would add its own bookkeeping to every time.

It sends a reply only when that is whole, so a client cannot index a pack while it is being made. That costs a clone the
time of `git pack-objects`, which is short only in a repository with a bitmap (`git repack -adb`).
"""
from __future__ import annotations

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from standin.server import Server
from standin.wire import Reply, Request
from support.repo import Repo, git_environment


@contextmanager
def serving(repo: Repo) -> Iterator[str]:
    """Yields the URL at which `git http-backend` serves `repo`."""
    def serve(request: Request) -> Reply:
        environment = git_environment() | {
            "GIT_PROJECT_ROOT": str(repo.path.parent), "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "anyone",
            "PATH_INFO": request.path, "REQUEST_METHOD": request.method,
            "QUERY_STRING": request.target.partition("?")[2], "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(request.content)), "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        }
        answer = subprocess.check_output(["git", "http-backend"], input=request.content, env=environment)
        head, _, content = answer.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), content, headers)

    repo.git("config", "receive.autoGc", "false")
    repo.git("config", "core.alternateRefsCommand", "true")  # or it would list the refs of its objects' lender too
    server = Server(serve, time.time)
    try:
        yield f"{server.url}/{repo.path.name}"
    finally:
        server.stop()
