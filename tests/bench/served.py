"""What the server's benchmarks share: a server that signs in as an App, and what its process uses."""
import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from standin import GitHub
from standin.app import App
from support.server import Server


@contextlib.contextmanager
def serving(github: GitHub, root: Path) -> Iterator[tuple[App, Server]]:
    """The server, from the build folder that is the first argument, has yet to be started."""
    key = root / "app.pem"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    app = github.create_app(key)
    server = Server(root / "server", github.url, github.token)
    server.binary = str(Path(sys.argv[1], "mergebot").resolve())
    (root / "tmp").mkdir()
    del server.env["GH_TOKEN"]
    server.env |= {"MERGEBOT_APP_ID": app.client_id, "MERGEBOT_APP_KEY_FILE": str(key), "MERGEBOT_FORGE": "github",
                   "MERGEBOT_RECONCILE": "off", "MERGEBOT_CACHE_DIR": str(root / "cache"), "TMPDIR": str(root / "tmp")}
    try:
        yield app, server
    finally:
        server.stop()


def proc(server: Server) -> Path:
    assert server.process
    return Path(f"/proc/{server.process.pid}")


def cpu_ms(server: Server) -> float:
    """Its own, and that of the programs that it ran."""
    ticks = (proc(server) / "stat").read_text().split()[13:17]
    return sum(map(int, ticks)) * 1000 / os.sysconf("SC_CLK_TCK")


def megabytes(server: Server, field: str = "VmRSS") -> float:
    """VmRSS is the resident memory, and VmHWM its peak."""
    found = re.search(rf"{field}:\s*(\d+) kB", (proc(server) / "status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def disk_bytes(path: Path) -> int:
    return int(subprocess.check_output(["du", "-s", "--block-size=1", path]).split()[0])
