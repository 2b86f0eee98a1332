"""Floods the server, and Debian's `webhook` beside it, with the same signed deliveries: `bench_door.py BUILD_DIR`.

The store lies in BUILD_DIR, since /tmp may be in memory, where a sync costs nothing. The forge is down meanwhile.
"""
from __future__ import annotations

import json
import os
import re
import resource
import shutil
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.side_by_side import alternate, compare
from support.gitea import free_port
from support.server import SECRET, Server, request, sign, wait_for

RUNS, SECONDS, CONNECTIONS, BYTES = 3, 3, 32, 8192
RATIO, MEGABYTES = 1.5, 30

# Each delivery has a new id, which is as scattered as a forge's.
SCRIPT = """
local sent, before, after = 0
function init(args)
    local headers = {["Content-Type"] = "application/json", ["X-GitHub-Event"] = "push",
                     ["X-Hub-Signature-256"] = args[2], ["X-GitHub-Delivery"] = "<id>"}
    before, after = wrk.format("POST", nil, headers, io.open(args[1]):read("*a")):match("^(.-)<id>(.*)$")
end
function request()
    sent = sent + 1
    return before .. string.format("%08x-%027d", math.random(2 ^ 30), sent) .. after
end
function done(summary, latency)
    local e = summary.errors
    print(summary.requests, summary.duration, latency:percentile(99), e.connect + e.read + e.write + e.status)
end
"""

# It answers before the command has run, which is its default and its faster way.
HOOK = {"id": "push", "execute-command": "/bin/true", "trigger-rule-mismatch-http-response-code": 401,
        "trigger-rule": {"match": {"type": "payload-hmac-sha256", "secret": SECRET,
                                   "parameter": {"source": "header", "name": "X-Hub-Signature-256"}}}}


@dataclass(frozen=True)
class Flood:
    answered: int
    rate: float  # a second
    p99: float  # ms
    cpu: float  # ms a delivery, of the server and what it ran
    generator: float  # the share of one core that wrk took


def push(size: int) -> dict[str, object]:
    """A push of about `size` bytes, in fields as small as a forge's."""
    person = {"name": "A Developer", "email": "developer@example.com", "username": "developer"}
    commit = {"id": "2" * 40, "tree_id": "3" * 40, "message": "Fix the parser\n\nIt read one byte too many.",
              "timestamp": "2025-01-01T00:00:00Z", "author": person, "committer": person, "distinct": True,
              "added": [], "removed": [], "modified": ["src/parser.c", "tests/test_parser.c"]}
    return {"ref": "refs/heads/branch-25.10", "before": "1" * 40, "after": "2" * 40, "head_commit": commit,
            "repository": {"full_name": "acme/app"}, "commits": [commit] * (size // len(json.dumps(commit)) - 1)}


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    """With that of its children which have ended."""
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:17])) / os.sysconf("SC_CLK_TCK")


def flood(process: subprocess.Popen[bytes] | None, address: str, path: str, home: Path) -> Flood:
    assert process
    body = json.dumps(push(BYTES)).encode()
    forged = {"Content-Type": "application/json", "X-Hub-Signature-256": sign(body, "another secret")}
    assert request(address, "POST", path, body, forged)[0] >= 400, "the signature is not checked"
    (home / "body").write_bytes(body)
    (home / "flood.lua").write_text(SCRIPT)
    server_cpu, wrk_cpu = cpu_seconds(process), children_cpu_seconds()
    output = subprocess.check_output(["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", "-s", "flood.lua",
                                      f"http://{address}{path}", "body", sign(body)], cwd=home, text=True, timeout=60)
    answered, microseconds, p99, errors = map(int, output.splitlines()[-1].split())
    assert errors == 0, output
    seconds = microseconds / 1e6
    return Flood(answered, answered / seconds, p99 / 1000, (cpu_seconds(process) - server_cpu) * 1000 / answered,
                 (children_cpu_seconds() - wrk_cpu) / seconds)


@contextmanager
def serve(build: Path) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(dir=build) as home, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = Server(Path(home), f"http://127.0.0.1:{closed.getsockname()[1]}", "a-token")
        server.binary = str(build / "mergebot")
        del server.env["G_SLICE"]
        try:
            yield server.start(MERGEBOT_FORGE="github", MERGEBOT_PAUSE_MS="")
        finally:
            server.kill()


def flood_mergebot(build: Path) -> Flood:
    with serve(build) as server:
        result = flood(server.process, server.address, "/webhook", server.bot.home)
        server.kill()
        with closing(sqlite3.connect(server.env["MERGEBOT_STORE"])) as store:
            assert store.execute("SELECT COUNT(*) FROM deliveries").fetchone()[0] >= result.answered, "some were lost"
    return result


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def flood_webhook(build: Path) -> Flood:
    port = free_port()
    with tempfile.TemporaryDirectory(dir=build) as home:
        Path(home, "hooks.json").write_text(json.dumps([HOOK]))
        with subprocess.Popen(["webhook", "-ip", "127.0.0.1", "-port", str(port), "-hooks", "hooks.json"],
                              cwd=home) as process:
            try:
                wait_for(lambda: is_listening(port))
                return flood(process, f"127.0.0.1:{port}", "/hooks/push", Path(home))
            finally:
                process.kill()


def compare_rates(build: Path) -> bool:
    ours: list[Flood] = []
    theirs: list[Flood] = []

    def note(floods: list[Flood], result: Flood) -> float:
        floods.append(result)
        return result.rate

    rate, other = alternate(lambda: note(ours, flood_mergebot(build)), lambda: note(theirs, flood_webhook(build)), RUNS)
    met = compare(f"signed {BYTES // 1024} KB deliveries on {CONNECTIONS} connections, stored", rate,
                  "webhook running /bin/true", other, "a second", at_least=RATIO)
    for name, floods in (("mergebot", ours), ("webhook", theirs)):
        print(f"  {name}: p99 {statistics.median(each.p99 for each in floods):.0f} ms; "
              f"{statistics.median(each.cpu for each in floods):.2f} ms of CPU a delivery; "
              f"wrk took at most {max(each.generator for each in floods):.0%} of a core")
    return met


def idle_megabytes(server: Server) -> float:
    time.sleep(2.5)  # memory goes back after a quiet second
    assert server.process
    resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    return int(resident[0]) / 1024


def check_memory(build: Path) -> bool:
    with serve(build) as server, ThreadPoolExecutor(3) as pool:
        at_first = idle_megabytes(server)
        flood(server.process, server.address, "/webhook", server.bot.home)
        assert set(pool.map(server.deliver, ["push"] * 6, [push(5 << 20)] * 6)) == {202}
        at_last = idle_megabytes(server)
    met = at_last <= MEGABYTES
    print(f"idle server: {at_first:.0f} MB at the start, {at_last:.0f} MB after such a flood and six deliveries of "
          f"5 MB (target: at most {MEGABYTES}){'' if met else ' MISSED'}")
    return met


def main() -> int:
    for program in ("wrk", "webhook"):
        if not shutil.which(program):
            sys.exit(f"this benchmark needs {program}; install the package of that name")
    build = Path(sys.argv[1]).resolve()
    return int(not all([compare_rates(build), check_memory(build)]))


if __name__ == "__main__":
    sys.exit(main())
