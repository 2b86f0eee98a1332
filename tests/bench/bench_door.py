"""Floods the server with signed deliveries through wrk, while its forge is down: `bench_door.py BUILD_DIR`.

The store lies in BUILD_DIR, since /tmp may be in memory, where a sync costs nothing.
"""
from __future__ import annotations

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.server import Server, sign

SECONDS, CONNECTIONS, BYTES = 10, 32, 8192
RATE, MILLISECONDS, MEGABYTES = 2000, 50, 30

SCRIPT = """
local sent = 0
function init(args)
    wrk.method, wrk.body = "POST", io.open(args[1]):read("*a")
    wrk.headers["Content-Type"] = "application/json"
    wrk.headers["X-GitHub-Event"] = "push"
    wrk.headers["X-Hub-Signature-256"] = args[2]
end
function request()
    sent = sent + 1
    wrk.headers["X-GitHub-Delivery"] = string.format("%08x-%d", math.random(2 ^ 30), sent)
    return wrk.format()
end
function done(summary, latency)
    local e = summary.errors
    print(summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
          e.connect + e.read + e.write + e.status + e.timeout)
end
"""


def push(size: int) -> dict[str, object]:
    """A push of about `size` bytes, in fields as small as a forge's."""
    person = {"name": "A Developer", "email": "developer@example.com", "username": "developer"}
    commit = {"id": "2" * 40, "tree_id": "3" * 40, "message": "Fix the parser\n\nIt read one byte too many.",
              "timestamp": "2025-01-01T00:00:00Z", "author": person, "committer": person, "distinct": True,
              "added": [], "removed": [], "modified": ["src/parser.c", "tests/test_parser.c"]}
    return {"ref": "refs/heads/branch-25.10", "before": "1" * 40, "after": "2" * 40, "head_commit": commit,
            "repository": {"full_name": "acme/app"}, "commits": [commit] * (size // len(json.dumps(commit)))}


def idle_megabytes(server: Server) -> float:
    time.sleep(3)
    assert server.process
    resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    return int(resident[0]) / 1024


def cpu_seconds(server: Server) -> float:
    assert server.process
    user, system = Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def flood(server: Server, home: Path) -> tuple[float, float, float]:
    """Returns deliveries a second, and the median and the 99th percentile in ms."""
    body = json.dumps(push(BYTES)).encode()
    (home / "body").write_bytes(body)
    (home / "flood.lua").write_text(SCRIPT)
    output = subprocess.check_output(["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", "-s", "flood.lua",
                                      server.webhook_url, "body", sign(body)], cwd=home, text=True, timeout=SECONDS * 3)
    answered, microseconds, median, p99, errors = map(float, output.splitlines()[-1].split())
    assert errors == 0, output
    assert server.metrics()['mergebot_deliveries_total{outcome="accepted"}'] >= answered, "not all were stored"
    return answered / microseconds * 1e6, median / 1000, p99 / 1000


def send_large(server: Server) -> None:
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(server.deliver, ["push"] * 6, [push(5 << 20)] * 6)) == {202}


def main() -> int:
    if not shutil.which("wrk"):
        sys.exit("this benchmark needs wrk; install the package of that name")
    build = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=build) as directory, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = Server(Path(directory), f"http://127.0.0.1:{closed.getsockname()[1]}", "a-token")
        server.binary = str(build / "mergebot")
        del server.env["G_SLICE"]
        try:
            server.start(MERGEBOT_FORGE="github", MERGEBOT_PAUSE_MS="")
            memory = [idle_megabytes(server)]
            rate, median, p99 = flood(server, Path(directory))
            cpu = cpu_seconds(server) * 1000 / (rate * SECONDS)
            memory.append(idle_megabytes(server))
            send_large(server)
            memory.append(idle_megabytes(server))
        finally:
            server.stop()

    slow, large = rate < RATE or p99 > MILLISECONDS, max(memory) > MEGABYTES
    print(f"door, {CONNECTIONS} connections, {BYTES // 1024} KB: {rate:,.0f} deliveries a second, median {median:.1f} "
          f"ms, p99 {p99:.1f} ms, {cpu:.2f} ms of CPU each"
          f"{f' (under {RATE:,} or over {MILLISECONDS} ms)' if slow else ''}")
    print(f"door, idle: {memory[0]:.0f} MB at the start, {memory[1]:.0f} MB after those, {memory[2]:.0f} MB after six "
          f"of 5 MB{f' (over {MEGABYTES} MB)' if large else ''}")
    return int(slow or large)


if __name__ == "__main__":
    sys.exit(main())
