"""Serves 1,000 repositories and then 10,000 as an App, and sets what a job costs at each size side by side.

    bench_scale.py BUILD [SMALL LARGE]

A few of them are the stand-in's own, take pushes and have a conflict that stands; the others are copies of one at rest.
"""
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.crowd import Crowd
from bench.served import cpu_ms, disk_bytes, megabytes, proc, serving
from bench.side_by_side import compare, milliseconds, show
from support.queue import NEW, OLD, create_project
from support.reconcile import order_reconcile
from support.repo import Repo
from support.server import Server, request

BUSY, STUCK = "acme/busy", "acme/stuck"
FORWARDS = 30
FLAT = 1.5  # the most that a figure may grow while the repositories grow tenfold
MOST_MEGABYTES = 200

# Each with its unit and its target.
FIGURES = {
    "CPU of a first look": ("ms", FLAT),
    "CPU of an idle reconcile, for each repository": ("ms", FLAT),
    "CPU of a forward": ("ms", FLAT),
    "peak memory during forwards": ("MB", FLAT),
    "a forward, on the clock": ("ms", None),
    "a forward during a reconcile, on the clock": ("ms", None),
    "/metrics during a reconcile": ("ms", None),
    "the status page during a reconcile": ("ms", None),
    "CPU of a forward that recounts the mirrors, as one a day does": ("ms", None),
    "disk for each mirror": ("kB", None),
    "peak memory": ("MB", None),
}


def settle(server: Server) -> None:
    """As Server.settle, but it asks too rarely for that to count, and waits for as long as it takes."""
    while any(count for name, count in server.metrics().items()
              if name in ('mergebot_jobs{state="queued"}', 'mergebot_jobs{state="running"}')):
        time.sleep(0.5)


def cpu_of(server: Server, work: Callable[[], object]) -> float:
    before = cpu_ms(server)
    work()
    return cpu_ms(server) - before


def forward(server: Server, repo: Repo) -> float:
    """Returns the milliseconds from the delivery to the end of its job."""
    fix = repo.commit(OLD, {"fix.txt": f"{time.time()}\n"})
    with server.log_path.open("rb") as log:
        log.seek(0, 2)
        start = time.perf_counter()
        server.deliver_push(OLD, BUSY)
        while not any(b'"job done"' in line and BUSY.encode() in line for line in log.readlines()):
            assert time.perf_counter() < start + 60, server.tail()
            time.sleep(0.002)
    took = (time.perf_counter() - start) * 1000
    assert repo.contains(NEW, fix), server.tail()
    return took


def time_page(address: str, path: str) -> float:
    return statistics.median(milliseconds(lambda: request(address, "GET", path)) for _ in range(9))


def measure(root: Path, size: int) -> tuple[list[float], int]:
    """Returns the FIGURES, and how many calls of an idle reconcile GitHub would charge."""
    github = Crowd(root / "github", size - 2)
    with github, serving(github, root) as (app, server):
        template = Repo(github.template.git_dir)
        template.commit(OLD, {"app.txt": "one\n"})
        template.commit("main", {"mergebot.yml": ""}, start=OLD)
        busy, stuck = create_project(github, BUSY), create_project(github, STUCK)
        app.install(*github.repos[1:])

        def reconcile() -> None:
            order_reconcile(server)
            settle(server)

        settle(server.start())
        first_look = cpu_ms(server) / size
        disk = disk_bytes(root / "cache") / size / 1000
        stuck.commit(NEW, {"app.txt": "theirs\n"})
        stuck.commit(OLD, {"app.txt": "ours\n"})
        server.deliver_push(OLD, STUCK)
        forward(server, busy)

        clock: list[float] = []
        peak = megabytes(server, "VmHWM")
        (proc(server) / "clear_refs").write_text("5")  # the peak counts from here
        forwarding = cpu_of(server, lambda: clock.extend(forward(server, busy) for _ in range(FORWARDS))) / FORWARDS
        memory = megabytes(server, "VmHWM")
        (root / "cache/budget/total").unlink()
        recount = cpu_of(server, lambda: forward(server, busy))

        order_reconcile(server)
        server.wait_for(lambda: server.metrics()['mergebot_jobs{state="queued"}'] > size // 10)
        pages = [time_page(server.address, "/metrics"), time_page(server.status_address, "/")]
        crowded = statistics.median(forward(server, busy) for _ in range(3))
        settle(server)
        reconcile()  # the last that has anything new to see

        github.requests.clear()
        idle = cpu_of(server, reconcile) / size
        charged = sum(call.status != 304 for call in github.requests)
        print(f"an idle reconcile of {size:,}: {len(github.requests)} API calls, of which {charged} are charged"
              f"{' MISSED' if charged else ''}", flush=True)
        states = {name: count for name, count in server.metrics().items() if "_repositories" in name and count}
        assert states == {'mergebot_repositories{state="up-to-date"}': size - 1,
                          'mergebot_repositories{state="needs-person"}': 1}, server.tail()
        peak = max(peak, megabytes(server, "VmHWM"))
        return [first_look, idle, forwarding, memory, statistics.median(clock), crowded, *pages, recount, disk,
                peak], charged


def main() -> int:
    small, large = map(int, sys.argv[2:] or ("1000", "10000"))
    runs = []
    for size in (small, large):
        with tempfile.TemporaryDirectory() as folder:
            runs.append(measure(Path(folder), size))
    (few, charged_few), (many, charged_many) = runs
    met = [compare(f"{what}, {large:,} repositories", figure, f"{small:,}", other, unit, at_most=target)
           for (what, (unit, target)), figure, other in zip(FIGURES.items(), many, few, strict=True)]
    fits = many[-1] < MOST_MEGABYTES
    print(f"peak memory: {show(many[-1])} MB (target: under {MOST_MEGABYTES}){'' if fits else ' MISSED'}")
    return 0 if all(met) and fits and not charged_few and not charged_many else 1


if __name__ == "__main__":
    sys.exit(main())
