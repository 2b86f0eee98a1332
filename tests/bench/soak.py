"""Sends the server a long stream of deliveries, and fails unless what it holds is flat after the warm-up.

    soak.py BUILD [EVENTS]

One event in a hundred is a real fix, which has to be forwarded. The others repeat, under new ids, what the stand-in
sent for each repository's one open pull request. The store's delivery ids, its audit log and the cached answers about
pull requests grow by design until their retention ends, and the mirrors by the new commits: for those, the growth for
each event is what is bounded.
"""
import contextlib
import http.client
import json
import random
import sqlite3
import sys
import tempfile
import time
import uuid
from pathlib import Path

from bench.served import cpu_ms, disk_bytes, megabytes, proc, serving
from bench.side_by_side import show
from standin import GitHub
from standin.repo import Repo as Hosted
from support.queue import NEW, OLD, create_project
from support.reconcile import order_reconcile
from support.repo import Repo
from support.server import SECRET, Server, sign

REPOSITORIES = 30
SAMPLES = 10
WARM_UP = 3  # of the samples
MIX = {"status": 66, "issue_comment": 10, "push": 8, "pull_request": 5, "doubled": 10, "fix": 1}  # in a hundred

# By how much each may end up above its greatest value during the warm-up.
FLAT = {"RSS MB": 3, "descriptors": 2, "threads": 0, "WAL MB": 1, "other rows": REPOSITORIES, "temporary files": 0}
# What each grows with, and by how much at most.
BY_DESIGN = {"store bytes": ("event", 200), "cache bytes": ("fix", 40_000), "cached answers": ("fix", 2)}

Sample = dict[str, float]


class Traffic:
    def __init__(self, github: GitHub, server: Server) -> None:
        self.server = server
        self.repos = github.repos
        self.random = random.Random(1)
        self.fixes = 0
        self.bodies: dict[tuple[str, str], bytes] = {}
        for hosted in self.repos:
            self._start_work(hosted)
        for delivery in github.deliveries:
            key = delivery.payload["repository"]["full_name"], delivery.event
            self.bodies[key] = json.dumps(delivery.payload).encode()
        self.connection = http.client.HTTPConnection(server.address, timeout=60)
        self.last = "status", self.bodies[self.repos[0].full_name, "status"], "first"

    @staticmethod
    def _start_work(hosted: Hosted) -> None:
        head = Repo(hosted.git_dir).commit("topic", {"topic.txt": "new\n"}, start=OLD)
        hosted.notice()
        pull = hosted.open_pull("topic", OLD, "Add a topic")
        hosted.add_comment(pull.number, "Looks good.")
        hosted.set_status(head, "ci", "success")

    def send(self, count: int) -> None:
        self.connection.close()  # the server may have, meanwhile
        for kind in self.random.choices(list(MIX), list(MIX.values()), k=count):
            hosted = self.random.choice(self.repos)
            if kind == "fix":
                self.fix(hosted)
                continue
            if kind != "doubled":
                self.last = kind, self._vary(kind, self.bodies[hosted.full_name, kind]), str(uuid.uuid4())
            event, body, delivery = self.last
            self.connection.request("POST", "/webhook", body, {
                "Content-Type": "application/json", "X-GitHub-Event": event, "X-GitHub-Delivery": delivery,
                "X-Hub-Signature-256": sign(body)})
            reply = self.connection.getresponse()
            assert (reply.status, bool(reply.read())) == (202, True), self.server.tail()
        self.connection.close()

    def _vary(self, kind: str, body: bytes) -> bytes:
        """Each status is for another commit, and one in twenty is a failure."""
        if kind != "status":
            return body
        body = body.replace(json.loads(body)["sha"].encode(), self.random.randbytes(20).hex().encode())
        return body.replace(b'"success"', b'"failure"') if self.random.random() < 0.05 else body

    def fix(self, hosted: Hosted) -> None:
        """The stand-in delivers the push, and all that the forward causes."""
        self.fixes += 1
        Repo(hosted.git_dir).commit(OLD, {"fix.txt": f"{self.fixes}\n"})
        hosted.notice()


def count_other_rows(store: Path) -> int:
    with contextlib.closing(sqlite3.connect(store)) as database:
        tables = {name for name, in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        return sum(database.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0]
                   for table in tables - {"deliveries", "audit"})


def take_sample(root: Path, server: Server) -> Sample:
    store = Path(server.env["MERGEBOT_STORE"])
    cached = [path for path in (root / "cache").rglob("*") if path.is_file()]
    temporary = [path for path in cached if path.name.startswith("tmp") or ".work" in str(path)]
    with contextlib.closing(sqlite3.connect(store)) as database:
        [(store_bytes,)] = database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    return {"RSS MB": megabytes(server), "descriptors": len(list((proc(server) / "fd").iterdir())),
            "threads": len(list((proc(server) / "task").iterdir())),
            "WAL MB": Path(f"{store}-wal").stat().st_size / 1e6, "other rows": count_other_rows(store),
            "cached answers": sum("mirror.git" not in path.parts for path in cached),
            "temporary files": len(temporary) + len(list((root / "tmp").iterdir())),
            "store bytes": store_bytes, "cache bytes": disk_bytes(root / "cache")}


def settle(github: GitHub, server: Server) -> None:
    """Until the server has also dealt with the events that it caused itself."""
    while True:
        github.courier.wait()
        with github.lock:
            github.courier.deliveries.clear()
        while any(count for name, count in server.metrics().items() if name.startswith("mergebot_jobs{")):
            assert not server.metrics()['mergebot_jobs{state="parked"}'], server.tail()
            time.sleep(0.2)
        if not github.deliveries:
            break
    github.requests.clear()
    github.git_requests.clear()


def judge(samples: list[Sample]) -> bool:
    warm, later = samples[:WARM_UP], samples[WARM_UP:]
    verdicts = []
    for name, slack in FLAT.items():
        before, after = (max(sample[name] for sample in part) for part in (warm, later))
        verdicts.append((f"{name}: at most {show(before)} in the warm-up, and {show(after)} after it",
                         after <= before + slack))
    for name, (cause, most) in BY_DESIGN.items():
        each = (later[-1][name] - warm[-1][name]) / (later[-1][cause] - warm[-1][cause])
        verdicts.append((f"{name}: grew by {show(each)} for each {cause} (at most {most:,})", each <= most))
    for words, holds in verdicts:
        print(words if holds else f"{words} MISSED")
    return all(holds for _, holds in verdicts)


def main() -> int:
    events = int(sys.argv[2]) if sys.argv[2:] else 100_000
    with tempfile.TemporaryDirectory() as folder, GitHub(Path(folder, "github")) as github, \
            serving(github, root := Path(folder)) as (app, server):
        origins = [create_project(github, f"acme/app{number}") for number in range(REPOSITORIES)]
        for origin in origins[::2]:
            origin.commit(NEW, {"mergebot.yml": "forward:\n  via: push\n"})
        app.install(*github.repos)
        server.start().settle()
        app.set_hook(server.webhook_url, SECRET)
        traffic = Traffic(github, server)
        for hosted in github.repos:  # so that the warm-up has seen a forward everywhere
            traffic.fix(hosted)

        samples = []
        for step in range(1, SAMPLES + 1):
            order_reconcile(server)
            traffic.send(events // SAMPLES)
            settle(github, server)
            samples.append({"event": step * (events // SAMPLES), "fix": traffic.fixes} | take_sample(root, server))
            print("; ".join(f"{name} {show(value)}" for name, value in samples[-1].items()), flush=True)

        assert all(origin.contains(NEW, origin.tip(OLD)) for origin in origins), "a fix was not forwarded"
        assert not github.violations, github.violations
        totals = {name.partition("_")[2]: int(count) for name, count in server.metrics().items()
                  if "_total{" in name and count}
        print(f"{totals}\npeak memory {show(megabytes(server, 'VmHWM'))} MB; for each event, "
              f"{show(cpu_ms(server) / events)} ms of CPU and {show(server.log_path.stat().st_size / events)} bytes "
              "of log")
        return 0 if judge(samples) else 1


if __name__ == "__main__":
    sys.exit(main())
