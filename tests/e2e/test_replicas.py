"""Several servers on one real PostgreSQL. PUSHES=1000 REPOSITORIES=100 FAULTS=30 runs the long form."""
import collections
import contextlib
import http.client
import os
import random
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.bot import BINARY
from support.postgres import INITDB, MISSING, PASSWORD, Postgres
from support.queue import NEW, OLD, audit, create_project, held_job, jobs
from support.server import Server, request, wait_for

PUSHES = int(os.environ.get("PUSHES", "6"))
REPOSITORIES = int(os.environ.get("REPOSITORIES", "2"))
FAULTS = int(os.environ.get("FAULTS", "3"))
SEED = int(os.environ.get("SEED", "1"))
NEWEST = "branch-26.02"


@pytest.fixture(scope="module")
def cluster():
    if not INITDB:
        pytest.skip(MISSING)
    with contextlib.closing(Postgres(INITDB)) as cluster:
        yield cluster


@pytest.fixture
def postgres(cluster):
    cluster.start()
    return cluster


@pytest.fixture
def database(postgres):
    return postgres.create_database()


@pytest.fixture
def replicas(tmp_path, github, postgres, database):
    """Three servers that share nothing but the database, not yet started."""
    servers = [Server(tmp_path / f"replica-{number}", github.url, github.token) for number in range(3)]
    for server in servers:
        server.env |= {"MERGEBOT_FORGE": "github", "MERGEBOT_STORE": postgres.url(database), "MERGEBOT_LEASE": "1",
                       "MERGEBOT_RECONCILE": "off", "MERGEBOT_WORKERS": "2", "MERGEBOT_PAUSE_MS": "100"}
    yield servers
    for server in servers:
        if server.process:
            server.process.send_signal(signal.SIGCONT)
    with ThreadPoolExecutor() as pool:
        list(pool.map(Server.stop, servers))
    assert not [server for server in servers if server.log_path.exists() and "s3cr3t" in server.log_path.read_text()]


def is_ready(server):
    return request(server.address, "GET", "/readyz")[0] == 200


@pytest.mark.parametrize("program", ["test_queue", "test_store"])
def test_the_store_keeps_its_promises_on_postgresql(postgres, database, program):
    run = subprocess.run([Path(BINARY).parent / "tests/unit" / program], capture_output=True, text=True,
                         errors="replace", env={"TEST_DATABASE": postgres.url(database), "G_SLICE": "always-malloc"})

    assert run.returncode == 0, run.stdout + run.stderr
    assert program != "test_store" or "a_schedule_fires_once_among_replicas" in run.stdout  # it found the database


def test_a_replica_starts_while_the_database_is_down_and_outlasts_it(github, postgres, replicas):
    repo, server = create_project(github, "acme/app"), replicas[0]
    postgres.crash()
    server.start()
    assert (server.deliver_push(OLD), is_ready(server)) == (503, False)
    postgres.start()
    server.wait_for(lambda: server.metrics().get('mergebot_repositories{state="up-to-date"}'))

    postgres.crash()
    assert (is_ready(server), server.deliver_push(OLD, delivery="again")) == (False, 503)
    postgres.start()

    fix = repo.commit(OLD, {"fix.txt": "fixed\n"})
    assert (is_ready(server), server.deliver_push(OLD, delivery="again")) == (True, 202)
    server.wait_for(lambda: repo.contains(NEW, fix))


def test_a_paused_replica_loses_its_job_and_writes_no_more(github, replicas):
    repo, (paused, other, _) = create_project(github, "acme/app"), replicas
    paused.start().settle()
    fix = repo.commit(OLD, {"fix.txt": "fixed\n"})

    with held_job(github, paused, "acme/app"):
        paused.process.send_signal(signal.SIGSTOP)
    other.start(MERGEBOT_LEASE="2").settle()
    assert repo.contains(NEW, fix)
    before = audit(other)
    paused.process.send_signal(signal.SIGCONT)

    paused.wait_for(lambda: "another worker has taken it over" in paused.tail())
    assert audit(other) == before and [entry["outcome"] for entry in before][-2:] == ["retry", "merged"]
    assert sum(pull.merged for pull in github.repos[0].pulls) == 1
    assert_in_step_once(repo, github.repos[0], OLD, NEW)


def test_a_store_is_carried_over_whole_or_not_at_all(github, server, postgres, database, tmp_path):
    repo = create_project(github, "acme/app")
    server.start().settle()
    repo.commit(OLD, {"fix.txt": "fixed\n"})
    server.deliver_push(OLD, delivery="before")
    server.settle()
    before, file = audit(server), server.env["MERGEBOT_STORE"]
    (tmp_path / "url").write_text(postgres.url(database) + "\r\n")
    server.env |= {"MERGEBOT_STORE": "", "MERGEBOT_STORE_FILE": str(tmp_path / "url")}

    assert "is using the store" in server.bot.run("store", "copy", file).stderr
    server.stop()
    rows = server.bot.run("store", "copy", file, "--dry-run", "--json").json["rows"]
    postgres.query(database, "ALTER TABLE audit ADD CONSTRAINT refusal CHECK (false)")
    assert server.bot.run("store", "copy", file).code == 3
    postgres.query(database, "ALTER TABLE audit DROP CONSTRAINT refusal")
    # The limit that is meant for a stalled replica would end a slow copy.
    postgres.query(database, "ALTER TABLE audit ADD CHECK "
                             "(current_setting('idle_in_transaction_session_timeout') = '0')")
    run = server.bot.run("store", "copy", file, "--json")

    assert (run.code, run.json["rows"]) == (0, rows) and "s3cr3t" not in run.stdout + run.stderr
    assert "is not empty" in server.bot.run("store", "copy", file).stderr
    assert audit(server) == before != []
    server.start().deliver_push(OLD, delivery="before")
    assert server.metrics()['mergebot_deliveries_total{outcome="duplicate"}'] == 1


def test_a_wrong_address_is_explained_without_its_password(server, postgres, database):
    url = postgres.url(database)
    latin = postgres.create_database("TEMPLATE template0 ENCODING 'LATIN1'")
    for command, store, says in [
        ("serve", postgres.url(database, "s3cr3t-wrong"), "password authentication failed"),
        ("serve", postgres.url("absent"), "does not exist"),
        ("serve", url + "?sslmode=sometimes", "sslmode"),
        ("serve", postgres.url(latin), "ENCODING 'UTF8'"),
        ("jobs", url.replace("postgresql", "Postgres"), "no server has used that database"),
        ("jobs", postgres.url(database, "").replace("@", f":{PASSWORD}@"), "percent-encode"),
        ("jobs", url.replace("s3cr3t", "s3cr3t%zz"), "percent-encode"),
        ("jobs", url.replace("postgresql", "mysql"), "neither a file nor a URL"),
        ("jobs", f"host={postgres.directory} password=s3cr3t", "neither a file nor a URL"),
        ("jobs", f"host={postgres.directory} dbname={database}", "neither a file nor a URL"),
        ("jobs", url.removeprefix("postgresql://"), "neither a file nor a URL"),
        ("jobs", postgres.url(database, "").removeprefix("postgresql://"), "neither a file nor a URL"),
        ("jobs", postgres.url(database, "") + "&password=s3cr3t", "neither a file nor a URL"),
        ("serve", url + "?options=-cdefault_transaction_read_only%3Don", "read-only"),
    ]:
        run = server.bot.run(command, env={"MERGEBOT_STORE": store})
        assert run.code in (2, 3) and says in run.stderr and "s3cr3t" not in run.stderr
    run = server.bot.run("store", "copy", url)
    assert run.code == 2 and "PGPASSWORD" in run.stderr and "s3cr3t" not in run.stderr
    server.env |= {"MERGEBOT_STORE": "", "MERGEBOT_STORE_FILE": str(postgres.directory / "password")}
    run = server.bot.run("jobs")
    assert run.code == 2 and "holds no URL" in run.stderr and "s3cr3t" not in run.stderr


def test_a_database_of_another_program_is_not_taken_for_a_store(server, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE theirs (id)")

        run = server.bot.run("store", "copy", str(tmp_path / "other.db"))

        assert run.code == 2 and "no server has used that database" in run.stderr
        assert other.execute("SELECT name FROM sqlite_master").fetchall() == [("theirs",)]


def assert_in_step_once(repo, hosted, source, target):
    merges = [line.split() for line in repo.git("log", "--first-parent", "--merges", "--format=%P", target)
              .splitlines()]
    pulls = [pull for pull in hosted.pulls if pull.base == target]
    assert repo.contains(target, source)
    assert merges and not [brought for before, brought in merges if repo.contains(before, brought)]
    assert [pull for pull in pulls if pull.state == "open" or len(pull.comments) > 1] == []


def test_chains_end_in_step_through_kills_pauses_and_restarts(github, postgres, replicas):
    repos = {f"acme/app-{number}": create_project(github, f"acme/app-{number}") for number in range(REPOSITORIES)}
    for repo in repos.values():
        repo.commit(NEWEST, {"next.txt": "next\n"}, start=NEW)
    with ThreadPoolExecutor() as pool:
        list(pool.map(Server.start, replicas))
    wait_for(lambda: not jobs(replicas[0]), replicas[0].tail, 300)
    chance, start = random.Random(SEED), time.monotonic()
    serving = list(replicas)  # as a load balancer would have them

    def deliver(name, delivery):
        with contextlib.suppress(OSError, http.client.HTTPException):
            return chance.choice(serving).deliver_push(OLD, name, delivery) == 202

    def push(number):
        name = f"acme/app-{number % REPOSITORIES}"
        repos[name].commit(OLD, {"fix.txt": f"{number}\n"})
        wait_for(lambda: deliver(name, f"push-{number}"), replicas[0].tail)

    def kill(replica):
        replica.kill()
        replica.start(MERGEBOT_LISTEN="127.0.0.1:0")

    def pause(replica):
        """Until the others have taken over all that it held."""
        replica.process.send_signal(signal.SIGSTOP)
        held = running()
        wait_for(lambda: not held & running(), serving[0].tail)
        replica.process.send_signal(signal.SIGCONT)

    def restart_database(_):
        postgres.crash()
        postgres.start()

    def running():
        return {(job["id"], job["attempts"], job["crashes"]) for job in jobs(replicas[0], "running")}

    for number in range(PUSHES):
        push(number)
        if (fault := (number + 1) * FAULTS // PUSHES) > number * FAULTS // PUSHES:
            victim = serving.pop(chance.randrange(len(serving)))
            [restart_database, kill, pause][fault % 3](victim)
            serving.append(victim)
    wait_for(lambda: not jobs(replicas[0]), replicas[0].tail, 600)

    for name, repo in repos.items():
        assert_in_step_once(repo, github.find_repo(name), OLD, NEW)
        assert_in_step_once(repo, github.find_repo(name), NEW, NEWEST)
    assert "deadlock" not in postgres.log() and "duplicate key" not in postgres.log()
    pulls = collections.Counter("merged" if pull.merged else "closed" for repo in github.repos for pull in repo.pulls)
    taken_over = sum("the server stopped" in entry["reason"] for entry in audit(replicas[0], "--limit", "1000000"))
    print(f"{time.monotonic() - start:.0f} s, pull requests: {dict(pulls)}, jobs taken over: {taken_over}")
