"""Counts the requests that the server's everyday work takes as an App, against the stand-in."""
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.served import serving
from standin import GitHub
from support.queue import NEW, OLD, create_project
from support.reconcile import order_reconcile
from support.server import Server


@contextmanager
def counting(what: str, github: GitHub, server: Server) -> Iterator[None]:
    github.requests.clear()
    github.git_requests.clear()
    yield
    server.settle()
    sign_ins = [call for call in github.requests if call.path.endswith(("/access_tokens", "/installation"))]
    calls = [call for call in github.requests if call not in sign_ins and call.status != 304]
    creations = [call for call in calls if call.method == "POST"]
    greetings = [call for call in github.git_requests if call.method == "GET" and "Authorization" in call.headers]
    print(f"{what}: {len(sign_ins)} to sign in, {len(calls)} charged API calls, of which {len(creations)} create; "
          f"{len(greetings)} fetches and pushes")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, GitHub(Path(folder, "github")) as github, \
            serving(github, Path(folder)) as (app, server):
        origin = create_project(github, "acme/app")
        app.install(*github.repos)

        def push(what: str, files: dict[str, str]) -> None:
            with counting(what, github, server):
                if files:
                    origin.commit(OLD, files)
                server.deliver_push(OLD)

        def reconcile(what: str) -> None:
            with counting(what, github, server):
                order_reconcile(server)

        with counting("the start, with a first look", github, server):
            server.start()
        reconcile("a reconcile of a repository at rest")
        push("the first clean forward", {"first.txt": "fixed\n"})
        push("a later clean forward", {"second.txt": "fixed\n"})
        push("a look at a chain that is in step", {})
        origin.commit(NEW, {"app.txt": "theirs\n"})
        push("a conflict", {"app.txt": "ours\n"})
        push("a look at that conflict", {})
        reconcile("the first reconcile of it")
        reconcile("a later one")


if __name__ == "__main__":
    main()
