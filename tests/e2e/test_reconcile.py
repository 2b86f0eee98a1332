"""A reconcile passes over what is at rest, misses no change, and holds up no delivery; nor does one bad repository."""
import contextlib
import sqlite3
import threading

import pytest

from support.queue import ALWAYS, NEW, OLD, audit, create_project, held_job, jobs
from support.reconcile import order_reconcile


def reconcile(server):
    order_reconcile(server)
    server.settle()


def listings_of_refs(github, server):
    """Of one reconcile. A glance makes one, and so does a fetch."""
    github.git_requests.clear()
    reconcile(server)
    return sum(request.method == "GET" for request in github.git_requests)


def test_a_merge_that_was_forced_out_comes_back_though_the_refs_are_as_they_were(github, server):
    repo = create_project(github, "acme/app")
    server.start().settle()
    before, fix = repo.tip(NEW), repo.commit(OLD, {"fix.txt": "fixed\n"})
    reconcile(server)
    assert repo.contains(NEW, fix)

    repo.git("update-ref", f"refs/heads/{NEW}", before)
    reconcile(server)

    assert repo.contains(NEW, fix)


@pytest.mark.parametrize("change", [("tag", "v1", OLD), ("branch", "topic", OLD),
                                    ("symbolic-ref", "HEAD", f"refs/heads/{OLD}")])
def test_any_change_of_the_refs_gets_one_full_look(github, server, change):
    repo = create_project(github, "acme/app")
    server.start().settle()
    repo.git(*change)

    assert [listings_of_refs(github, server) for _ in range(2)] == [2, 1]


def test_what_another_release_left_at_rest_gets_one_full_look(github, server):
    create_project(github, "acme/app")
    server.start().settle()
    with contextlib.closing(sqlite3.connect(server.env["MERGEBOT_STORE"], timeout=60)) as store, store:
        store.execute("""UPDATE repos SET state = replace(state, '"rests_at":"', '"rests_at":"1')""")

    assert [listings_of_refs(github, server) for _ in range(2)] == [2, 1]


def test_a_reconcile_that_hangs_leaves_a_worker_for_deliveries(github, server):
    for name in ("a", "b", "c"):
        github.create_repo(f"acme/{name}")
    repo = create_project(github, "other/app")
    server.start(MERGEBOT_OWNERS="acme,other/app", MERGEBOT_WORKERS="2", MERGEBOT_TIMEOUT="600").settle()
    has_come, may_go = threading.Event(), threading.Event()
    github.before("GET", "^/acme/", lambda: (has_come.set(), may_go.wait()), times=ALWAYS)
    try:
        order_reconcile(server)
        server.wait_for(has_come.is_set)
        server.wait_for(lambda: not any(job["kind"] == "reconcile" for job in jobs(server)))
        fix = repo.commit(OLD, {"fix.txt": "fixed\n"})

        server.deliver_push(OLD, "other/app")

        server.wait_for(lambda: repo.contains(NEW, fix))
        assert len([job for job in jobs(server, "running") if job["repository"].startswith("acme/")]) == 1
    finally:
        may_go.set()


def test_a_bad_configuration_a_giant_file_and_a_hanging_fetch_hold_up_no_other_repository(github, server):
    names = ("hanging", "broken", "bloated", "giant", "sound")
    _, broken, bloated, giant, sound = (create_project(github, f"acme/{name}") for name in names)
    server.start(MERGEBOT_WORKERS="2", MERGEBOT_TIMEOUT="600").settle()
    broken.commit(NEW, {"mergebot.yml": "forward: [\n"})
    bloated.commit(NEW, {"mergebot.yml": "# padding\n" * 30_000})
    for branch in (OLD, NEW):
        giant.commit(branch, {"app.txt": branch + "\0" * 4_000_000})
    fix = sound.commit(OLD, {"fix.txt": "fixed\n"})

    with held_job(github, server, "acme/hanging"):
        for name in names[1:]:
            server.deliver_push(OLD, f"acme/{name}")

        server.wait_for(lambda: sound.contains(NEW, fix))
        server.wait_for(lambda: [job["repository"] for job in jobs(server)] == ["acme/hanging"])

    assert {entry["repository"]: entry["outcome"] for entry in audit(server)} == {
        "acme/broken": "paused", "acme/bloated": "paused", "acme/giant": "conflict", "acme/sound": "merged"}
