"""Counts what the server's everyday work costs as an App, against the stand-in: requests, disk and CPU."""
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from standin import GitHub
from support.repo import Repo
from support.server import Server

REPOSITORIES = 40
SOURCE, TARGET = "branch-25.10", "branch-25.12"


@contextmanager
def counting(what: str, github: GitHub, server: Server) -> Iterator[None]:
    github.requests.clear()
    github.git_requests.clear()
    yield
    server.settle()
    sign_ins = [call for call in github.requests if call.path.endswith(("/access_tokens", "/installation"))]
    calls = [call for call in github.requests if call not in sign_ins]
    creations = [call for call in calls if call.method == "POST"]
    greetings = [call for call in github.git_requests if call.method == "GET" and "Authorization" in call.headers]
    print(f"{what}: {len(sign_ins)} to sign in, {len(calls)} API calls, of which {len(creations)} create; "
          f"{len(greetings)} fetches and pushes")


def cpu_seconds(server: Server) -> float:
    assert server.process
    ticks = Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:17]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(root: Path, github: GitHub, server: Server) -> None:
    key = root / "app.pem"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    app = github.create_app(key)
    del server.env["GH_TOKEN"]
    server.env |= {"MERGEBOT_APP_ID": app.client_id, "MERGEBOT_APP_KEY_FILE": str(key), "MERGEBOT_FORGE": "github",
                   "MERGEBOT_RECONCILE": "off", "MERGEBOT_CACHE_DIR": str(root / "cache")}
    hosted = [github.create_repo(f"acme/app{number}", default_branch=TARGET) for number in range(REPOSITORIES)]
    for each in hosted:
        origin = Repo(each.git_dir)
        origin.commit(SOURCE, {"app.txt": "one\n"})
        origin.commit(TARGET, {"mergebot.yml": ""}, start=SOURCE)
    app.install(*hosted)

    with counting(f"the first look at {REPOSITORIES} repositories", github, server):
        server.start()
    disk = sum(path.stat().st_blocks * 512 for path in (root / "cache").rglob("*"))
    print(f"  {disk / REPOSITORIES / 1000:.0f} kB of disk for each")
    server.stop()
    with counting("a reconcile of them, with no token at hand", github, server):
        server.start()
    print(f"  {cpu_seconds(server) / REPOSITORIES * 1000:.0f} ms of CPU for each; "
          f"{server.metrics()['process_resident_memory_bytes'] / 1e6:.0f} MB resident")

    def push(what: str, files: dict[str, str]) -> None:
        with counting(what, github, server):
            if files:
                origin.commit(SOURCE, files)
            server.deliver_push(SOURCE, f"acme/app{REPOSITORIES - 1}")

    push("the first clean forward", {"first.txt": "fixed\n"})
    push("a later clean forward", {"second.txt": "fixed\n"})
    push("a look at a chain that is in step", {})
    origin.commit(TARGET, {"app.txt": "theirs\n"})
    push("a conflict", {"app.txt": "ours\n"})
    push("a look at that conflict", {})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, GitHub(Path(folder, "github")) as github:
        server = Server(Path(folder, "server"), github.url, github.token)
        server.binary = str(Path(sys.argv[1], "mergebot").resolve())
        try:
            measure(Path(folder), github, server)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
