"""The queue and the scheduler, through the server and `mergebot jobs`."""
import contextlib
import sqlite3
import subprocess
import time

import pytest

from support.queue import ALWAYS, NEW, OLD, audit, create_project, held_job, jobs

FETCH = "^/acme/app.git/"


@pytest.fixture
def app(github, server):
    """acme/app, at which the running server has had its first look."""
    repo = create_project(github, "acme/app")
    server.start(MERGEBOT_WORKERS="2").settle()
    return repo


def change_store(server, statement):
    with contextlib.closing(sqlite3.connect(server.env["MERGEBOT_STORE"])) as store, store:
        store.execute(statement)


def outcomes(server):
    return [entry["outcome"] for entry in audit(server, "--repo", "Acme/App")]


def test_a_burst_during_a_job_becomes_one_more_job(app, github, server):
    with held_job(github, server, "acme/app"):
        for number in range(30):
            assert server.deliver_push(f"topic-{number % 3}", delivery=f"d{number}") == 202

        assert [(job["state"], job["hints"], job["causes"][-1]) for job in jobs(server)] == [
            ("running", [OLD], "held"), ("queued", ["topic-0", "topic-1", "topic-2"], "d29")]
    server.settle()
    server.stop()

    done = [line for line in server.log if line.get("repository") == "acme/app" and "job done" in line.values()]
    assert [(line["kind"], line["delivery"]) for line in done] == [("sync", "held"), ("sync", "d25,d26,d27,d28,d29")]


def test_a_slow_repository_holds_up_no_other(app, github, server):
    other = create_project(github, "acme/other")
    fix = other.commit(OLD, {"fix.txt": "fixed\n"})

    with held_job(github, server, "acme/app"):
        server.deliver_push(OLD)
        server.deliver_push(OLD, "acme/other")

        server.wait_for(lambda: other.contains(NEW, fix))
        assert [job["state"] for job in jobs(server) if job["repository"] == "acme/app"] == ["running", "queued"]


def test_a_failed_job_is_tried_again(app, github, server):
    fix = app.commit(OLD, {"fix.txt": "fixed\n"})
    github.fail("GET", FETCH, times=12)

    server.deliver_push(OLD, delivery="the-push")
    server.settle()

    assert app.contains(NEW, fix)
    assert set(outcomes(server)[:-1]) == {"retry"} and outcomes(server)[-1] == "merged"
    assert {entry["cause"] for entry in audit(server)} == {"the-push"}
    assert server.metrics()['mergebot_job_runs_total{outcome="retry"}'] == len(outcomes(server)) - 1


def test_a_job_that_keeps_failing_is_parked_until_it_is_retried(app, github, server):
    fix = app.commit(OLD, {"fix.txt": "fixed\n"})
    github.fail("GET", FETCH, times=ALWAYS)
    server.deliver_push(OLD)
    server.settle()
    github.clear_faults()
    assert outcomes(server) == ["retry"] * 9 + ["parked"]
    [job] = jobs(server)
    shown = server.bot.run("jobs")
    assert (job["state"], job["attempts"], shown.code) == ("parked", 10, 1)
    assert "502" in job["error"] and job["error"] in shown.stdout and "sync acme/app" in shown.stdout

    assert server.bot.run("jobs", "--retry", "all", "--dry-run", "--json").json["jobs"] == jobs(server) == [job]
    assert server.bot.run("jobs", "--retry", str(job["id"])).code == 0

    server.settle()
    assert app.contains(NEW, fix)
    assert (jobs(server), outcomes(server)[-2:]) == ([], ["requeued", "merged"])


def test_a_later_delivery_revives_a_parked_job_with_its_hints(app, github, server):
    backlog = create_project(github, "acme/backlog")
    fix = backlog.commit(OLD, {"fix.txt": "fixed\n"})  # it lands only if a delivery names the branch
    github.fail("GET", "^/acme/backlog.git/", times=ALWAYS)
    server.deliver_push(OLD, "acme/backlog")
    server.settle()
    github.clear_faults()
    assert len(jobs(server, "parked")) == 1

    server.deliver_push("topic", "acme/backlog")
    server.settle()

    assert backlog.contains(NEW, fix)
    assert (jobs(server), audit(server)[-1]["outcome"]) == ([], "recovered")


def test_a_job_that_the_server_never_survives_is_parked(app, github, server):
    github.hang("GET", FETCH, times=5)
    fetches = len(github.git_requests)

    def hanging():
        return sum("Authorization" in request.headers for request in github.git_requests[fetches:])

    server.deliver_push(OLD)
    for crashes in range(1, 6):
        server.wait_for(lambda: hanging() == crashes)
        server.kill()
        server.start(MERGEBOT_PAUSE_MS="1000" if crashes == 5 else "1")

    server.wait_for(lambda: [job["state"] for job in jobs(server)] == ["parked", "queued"])
    parked, revived = jobs(server)
    assert (parked["crashes"], parked["attempts"], revived["hints"]) == (5, 0, [OLD])
    assert "waits until" in server.bot.run("jobs").stdout and hanging() == 5


def test_a_rate_limit_pauses_only_its_installation_and_costs_no_attempt(github, server, tmp_path):
    key = tmp_path / "app.pem"
    subprocess.run(["openssl", "genpkey", "-algorithm", "RSA", "-out", key], check=True, capture_output=True)
    github_app = github.create_app(key)
    repos = {name: create_project(github, name) for name in ("acme/app", "acme/lib", "other/app")}
    for hosted in github.repos:
        github_app.install(hosted)
    del server.env["GH_TOKEN"]
    server.start(MERGEBOT_APP_ID=str(github_app.id), MERGEBOT_APP_KEY_FILE=str(key),
                 MERGEBOT_OWNERS="acme,other").settle()
    fixes = {name: repo.commit(OLD, {"fix.txt": "fixed\n"}) for name, repo in repos.items()}
    github.rate_limit("primary", seconds=3000, path_regex="/repos/acme/app/pulls")

    server.deliver_push(OLD, "acme/app")
    server.wait_for(lambda: server.metrics()["mergebot_paused_installations"])
    server.deliver_push(OLD, "acme/lib")
    server.deliver_push(OLD, "other/app")

    server.wait_for(lambda: repos["other/app"].contains(NEW, fixes["other/app"]) and not jobs(server, "running"))
    assert [(job["repository"], job["attempts"]) for job in jobs(server)] == [("acme/app", 0), ("acme/lib", 0)]
    assert outcomes(server)[-1] == "paused"


def test_work_goes_on_when_the_rate_limit_ends(app, github, server):
    fix = app.commit(OLD, {"fix.txt": "fixed\n"})
    github.rate_limit("secondary", seconds=1, path_regex="/pulls")

    server.deliver_push(OLD)
    server.settle()

    assert app.contains(NEW, fix) and "paused" in outcomes(server) and "retry" not in outcomes(server)


def test_a_schedule_fires_once_for_all_the_times_that_it_missed(server):
    def prunes():
        return sum(line.get("kind") == "prune" and "job done" in line.values() for line in server.log)

    def run_for_two_ticks():
        seen = len(server.log) if server.log_path.exists() else 0
        server.start(MERGEBOT_RECONCILE="@every 1s")
        server.wait_for(lambda: sum(line.get("kind") == "reconcile" and "job done" in line.values()
                                    for line in server.log[seen:]) >= 3)
        server.stop()

    server.options = ["--verbose"]
    if time.time() % 86400 > 86400 - 60:
        time.sleep(61)  # pruning is due at midnight
    run_for_two_ticks()
    assert prunes() == 0

    change_store(server, "UPDATE schedules SET fired_at = fired_at - 10 * 86400")
    run_for_two_ticks()
    run_for_two_ticks()

    assert prunes() == 1


def test_a_second_server_on_the_same_store_is_refused(app, server, tmp_path):
    (tmp_path / "link.db").symlink_to(server.env["MERGEBOT_STORE"])

    run = server.bot.run("serve", env={"MERGEBOT_LISTEN": "127.0.0.1:0", "MERGEBOT_STORE": str(tmp_path / "link.db")})

    assert run.code == 2 and "another server is using the store" in run.stderr


@pytest.mark.parametrize("command", ["serve", "jobs"])
def test_a_store_from_a_later_release_is_refused(server, command):
    server.start().stop()
    change_store(server, "INSERT INTO migrations VALUES (1000, 0)")

    run = server.bot.run(command)

    assert run.code == 2 and "has format 1000" in run.stderr


def test_a_file_that_is_no_store_is_left_alone(server, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("Not a database.\n" * 100)

    run = server.bot.run("serve", env={"MERGEBOT_STORE": str(notes)})

    assert run.code == 3 and "not a database" in run.stderr
    assert notes.read_text() == "Not a database.\n" * 100


def test_the_command_needs_a_store_but_no_secret(server):
    assert "cannot open the store" in server.bot.run("jobs").stderr
    server.start().settle()

    run = server.bot.run("jobs", env={"MERGEBOT_WEBHOOK_SECRET": "", "GH_TOKEN": "", "MERGEBOT_OWNERS": ""})

    assert (run.code, run.stdout, run.stderr) == (0, "", "No job is queued, running or parked.\n")
    for options, says in [(["--retry", "7"], "no job 7"), (["--retry", "0"], "id or 'all'"), (["--limit=0"], "1 or"),
                          (["--retry=all", "--audit"], "either"), (["--repo", "acme/app"], "only with --audit")]:
        run = server.bot.run("jobs", *options)
        assert run.code == 2 and says in run.stderr
