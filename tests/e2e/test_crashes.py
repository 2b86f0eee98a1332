"""The server under kill -9 and on a full disk. KILLS=200 runs the long form, and SEED chooses other moments."""
import contextlib
import http.client
import itertools
import os
import random
import resource
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.queue import ALWAYS, NEW, OLD, create_project, held_job, jobs
from support.server import request

KILLS = int(os.environ.get("KILLS", "12"))
SEED = int(os.environ.get("SEED", "1"))
NEWEST = "branch-26.02"
HINTS_PER_JOB = 200


def is_acknowledged(server, branch, repository, delivery):
    try:
        return server.deliver_push(branch, repository, delivery) == 202
    except (OSError, http.client.HTTPException):
        return False


def push_until(stop, server, name, repo):
    """Commits fixes and delivers each push once, as GitHub does. Returns the ids that were acknowledged."""
    acknowledged = []
    for number in itertools.count():
        repo.commit(OLD, {"fix.txt": f"{number}\n"})
        if is_acknowledged(server, OLD, name, delivery := f"{name.replace('/', '-')}-{number}"):
            acknowledged.append(delivery)
        if stop.wait(0.15):
            return acknowledged


def name_branches_until(stop, server):
    """Names ever new branches of repositories whose jobs cannot succeed. Returns those that were acknowledged."""
    acknowledged = set()
    for number in itertools.count():
        if is_acknowledged(server, f"topic-{number}", f"acme/witness-{number // HINTS_PER_JOB}", f"witness-{number}"):
            acknowledged.add(f"topic-{number}")
        if stop.wait(0.05):
            return acknowledged


def assert_forwarded_once(repo, hosted, source, target):
    merges = [line.split() for line in repo.git("log", "--first-parent", "--merges", "--format=%H %P", target)
              .splitlines()]
    pulls = [pull for pull in hosted.pulls if pull.base == target]
    assert repo.contains(target, source)
    assert not [merge for merge, before, brought in merges if repo.contains(before, brought)]
    assert [pull for pull in pulls if not pull.merged] == []
    assert len(pulls) == len({pull.head_sha for pull in pulls}) == len(merges) > 0
    assert [pull for pull in pulls if len(pull.comments) > 1] == []


def test_kills_lose_no_acknowledged_event_and_double_nothing(github, server):
    repos = {name: create_project(github, name) for name in ("acme/app", "acme/lib")}
    for repo in repos.values():
        repo.commit(NEWEST, {"next.txt": "next\n"}, start=NEW)
    server.start().settle()
    # The reconcile after each start would make up for a lost push. Nothing makes up for a lost hint.
    github.fail("*", "/acme/witness-", times=ALWAYS)
    moments = random.Random(SEED)
    stop = threading.Event()

    def progress():
        return sum("witness" not in call.path for call in github.requests + github.git_requests)

    with ThreadPoolExecutor(3) as pool:
        pushers = [pool.submit(push_until, stop, server, name, repo) for name, repo in repos.items()]
        witness = pool.submit(name_branches_until, stop, server)
        try:
            for _ in range(KILLS):
                # Counted in requests, so that the kills fall all over a job however busy the machine is.
                moment = progress() + moments.randrange(30)
                server.wait_for(lambda: progress() >= moment)
                time.sleep(moments.uniform(0, 0.03))
                server.kill()
                server.start()
        finally:
            stop.set()
    for name in repos:  # the last push may have found the server down
        assert server.deliver_push(OLD, name) == 202
    server.wait_for(lambda: not [job for job in jobs(server) if job["repository"] in repos])

    assert witness.result() and witness.result() <= {hint for job in jobs(server) for hint in job["hints"]}
    deliveries = [delivery for pusher in pushers for delivery in pusher.result()]
    assert all(server.deliver_push(OLD, delivery=delivery) == 202 for delivery in deliveries)
    assert server.metrics()['mergebot_deliveries_total{outcome="duplicate"}'] == len(deliveries) > 0
    for name, repo in repos.items():
        assert_forwarded_once(repo, github.find_repo(name), OLD, NEW)
        assert_forwarded_once(repo, github.find_repo(name), NEW, NEWEST)
    pulls = [pull for hosted in github.repos for pull in hosted.pulls]
    print(f"{KILLS} kills, {len(deliveries) + len(witness.result())} acknowledged, {len(pulls)} pull requests, "
          f"{sum(not pull.comments for pull in pulls)} without a comment")


@pytest.fixture
def full_disk(server, tmp_path):
    """A context in which the store cannot grow: on a small tmpfs or, where mounting is not allowed, by a limit."""
    disk = tmp_path / "disk"
    disk.mkdir()
    server.env["MERGEBOT_STORE"] = str(disk / "store.db")

    @contextlib.contextmanager
    def filled():
        with (disk / "ballast").open("wb", buffering=0) as ballast, pytest.raises(OSError, match="No space"):
            while True:
                ballast.write(bytes(4096))
        yield
        (disk / "ballast").unlink()

    @contextlib.contextmanager
    def limited():
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
        yield
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)

    is_mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk],
                                capture_output=True).returncode == 0
    yield filled if is_mounted else limited
    if is_mounted:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_gives_503_and_recovers(github, server, full_disk):
    repo = create_project(github, "acme/app")
    server.start().settle()
    fix = repo.commit(OLD, {"fix.txt": "fixed\n"})

    def runs():
        return server.metrics()["mergebot_job_duration_seconds_count"]

    with contextlib.ExitStack() as job:
        job.enter_context(held_job(github, server, "acme/app"))
        with full_disk():
            assert server.deliver_push(OLD, delivery="refused") == 503
            assert request(server.address, "GET", "/readyz")[0] == 503
            before = runs()
            job.close()
            server.wait_for(lambda: runs() > before)
            assert server.metrics()['mergebot_jobs{state="running"}'] == 1

    server.settle()
    assert request(server.address, "GET", "/readyz")[0] == 200
    assert repo.contains(NEW, fix) and len(github.repos[0].pulls) == 1 and jobs(server) == []
    later = repo.commit(OLD, {"fix.txt": "fixed again\n"})
    assert server.deliver_push(OLD, delivery="refused") == 202
    server.wait_for(lambda: repo.contains(NEW, later))
