"""People at work and unreliable deliveries, by seed. SEEDS=1-200 or SEEDS=7,12 chooses others than CI's."""
import os
import random
import shutil

import pytest

from standin.model import BOT
from support.promises import History, doubles, unexplained_hops
from support.queue import audit
from support.simulation import FIRST_LINES, People, Simulation

STEPS = 12
OLD, MID, NEW = FIRST_LINES
HEAD = f"mergebot/forward/{OLD}-to-{MID}"


def seeds():
    spans = [span.split("-") for span in os.environ.get("SEEDS", "1,19").split(",")]
    return [seed for span in spans for seed in range(int(span[0]), int(span[-1]) + 1)]


def backlog(entries):
    latest = {entry["what"]: entry["outcome"] for entry in entries}
    return {what for what, outcome in latest.items() if outcome == "backlog"}


def play(simulation):
    """Returns the audit log."""
    github, people = simulation.github, simulation.people
    simulation.reconcile()

    for _ in range(STEPS):
        simulation.step()
        assert not list(doubles(people))
    simulation.reconcile()

    entries = audit(simulation.server, "--limit", "1000")
    assert [*History(people).judge(), *doubles(people), *unexplained_hops(people, backlog(entries))] == []
    before = len(github.requests), len(github.git_requests)
    simulation.reconcile()
    requests = github.requests[before[0]:] + github.git_requests[before[1]:]
    assert requests and [request.path for request in requests if request.is_write] == []
    simulation.server.stop()
    assert not github.violations
    return entries


@pytest.mark.parametrize("seed", seeds())
def test_the_promises_hold_whatever_people_and_the_network_do(github, server, seed, tmp_path, record_property):
    simulation = Simulation(github, server, seed)
    try:
        entries = play(simulation)
    except Exception:
        story = simulation.story()
        (tmp_path / "story.txt").write_text(story)
        print(f"{story}\nThis story, the repository and the server's store are in {tmp_path}")
        raise
    record_property("tally", dict(simulation.tally(entries)))
    shutil.rmtree(tmp_path)


def test_a_bot_that_breaks_each_promise_is_caught(github):
    people = People(github, random.Random(0))
    hosted, repo = people.hosted, people.repo
    hosted.push_as("maintainer", lambda: repo.commit(OLD, {"fix.txt": "fixed\n"}))
    for head in (HEAD, f"{HEAD}--2"):
        repo.branch(head, OLD)
        hosted.open_pull(head, MID, "Forward", author=BOT)
        hosted.add_comment(1, "Done", BOT)
    assert [*doubles(people), *unexplained_hops(people, set())] == [
        f"two open pull requests: {HEAD}", "a doubled comment: #1", f"behind without a reason: {OLD} to {MID}"]

    people.repairs.add(repo.commit(HEAD, {"repair.txt": "mine\n"}))
    hosted.push_as(BOT, lambda: repo.branch(HEAD, OLD))
    hosted.push_as(BOT, lambda: repo.commit(MID, {"stray.txt": "x\n"}, merge=[OLD]))
    hosted.push_as(BOT, lambda: repo.merge(MID, NEW))
    hosted.push_as(BOT, lambda: repo.branch(MID, f"{MID}^"))

    assert [fault.partition(":")[0] for fault in History(people).judge()] == [
        "a person's commit was forced away", "the tree is not git's", "a newer branch went into an older one",
        "the parents are not (target, source)", "no fast-forward"]
