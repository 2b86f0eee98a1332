"""`mergebot status`."""
import os
import pty
import re
import subprocess

import pytest

OLD, MID, NEW = "release/1.0", "release/2.0", "main"


def start(repo, flow="chain", more=""):
    repo.commit(OLD, {"app.txt": "one\n", "VERSION": "1.0.1\n"}, "Start")
    repo.commit(MID, {"VERSION": "2.0.0\n"}, "Open 2.0", start=OLD)
    repo.commit(NEW, {"VERSION": "3.0.0\n", "mergebot.yml": f"branches:\n  flow: {flow}\n{more}"}, start=MID)


def status(bot):
    run = bot.run("status", "--json")
    return run, {branch["name"]: branch for branch in run.json["branches"]}


def files_of(directory):
    return {path: path.stat().st_size for path in directory.rglob("*")}


def test_the_chain_is_drawn_with_what_waits_and_nothing_is_written(repo, bot):
    start(repo, more="  states: {release/2.0: frozen, release/0.9: closed}\n"
                     "compat: {rules: [{block: jax>=0.3.15, reason: breaks, branches: [main]}]}\n")
    repo.branch("release/0.9", OLD)
    repo.git("tag", "v1.0.0", OLD)
    assert bot.run("status").code == 0
    repo.commit(OLD, {"fix.txt": "fix\n"})
    repo.commit(MID, {"app.txt": "two\n"})
    repo.commit(NEW, {"app.txt": "three\n"})
    before = files_of(repo.path)

    run = bot.run("status")

    assert (run.code, files_of(repo.path)) == (1, before)
    assert re.sub(r"\d+ days", "N days", run.stdout) == """\
1 closed: release/0.9

o release/1.0  open    1.0.1  v1.0.0 + 1 commit
|   behind  1 commit for N days
|   a forward would be proposed for review
v
o release/2.0  frozen  2.0.0  no release
|   conflict  1 commit for N days
|   the merge clashes in app.txt
v
o main         open    3.0.0  v1.0.0 + 3 commits

block jax>=0.3.15 on main: breaks
The chain is not in step.
"""


def test_to_last_goes_round_the_middle_and_waits_since_the_merge_of_a_topic(repo, bot):
    start(repo, "to-last")
    repo.commit("topic", {"fix.txt": "fix\n"}, start=OLD)
    merge = repo.merge(OLD, "topic")
    repo.commit(OLD, {"more.txt": "more\n"})

    run, branches = status(bot)

    forward = branches[OLD]["forward"]
    assert (run.code, run.json["flow"], run.json["in_step"]) == (1, "to-last", False)
    assert (forward["target"], forward["status"], forward["commits"]) == (NEW, "behind", 3)
    assert forward["since"] == int(repo.git("log", "-1", "--format=%ct", merge))
    assert (branches[MID]["forward"]["status"], branches[NEW]["forward"]) == ("up-to-date", None)
    assert "`-> main  behind  3 commits" in bot.run("status").stdout
    bot.forward(OLD)
    assert status(bot)[0].code == 0


@pytest.mark.parametrize("env, has_colour", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_our_colours_and_nobody_elses(repo, bot, env, has_colour):
    start(repo)
    repo.commit(MID, {"\x1b[2Jname": "two\n"})
    repo.commit(NEW, {"\x1b[2Jname": "three\n"})
    ours, theirs = pty.openpty()

    subprocess.run([bot.binary, "status"], cwd=bot.directory, env=bot.env | env | {"TERM": "xterm"}, stdout=theirs)

    os.close(theirs)
    shown = b""
    while b"in step" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    assert (b"\x1b[31mconflict\x1b[0m" in shown) == has_colour
    assert b"[2Jname" in shown and b"\x1b[2J" not in shown


def test_the_forge_adds_ci_and_the_pull_request_and_costs_only_those_when_it_fails(github, origin, hosted, hosted_bot):
    old, new = "branch-25.10", "branch-25.12"
    hosted.set_status(origin.commit(old, {"app.txt": "old\n"}), "tests", "failure")
    hosted.set_status(origin.commit(new, {"app.txt": "new\n"}), "tests", "success")
    hosted_bot.forward(old)

    run, branches = status(hosted_bot)
    github.fail("GET", r"/repos/", status=500, times=1000)
    failing, plain = status(hosted_bot)

    assert (run.code, branches[old]["ci"], branches[new]["ci"]) == (1, "red", "green")
    assert (branches[old]["forward"]["status"], branches[old]["forward"]["pull_request"]) == ("conflict", 1)
    assert (failing.code, plain[old]["ci"], failing.stderr.count("from git alone")) == (1, None, 1)
    assert plain[old]["forward"] == branches[old]["forward"] | {"pull_request": None, "url": None}


def test_a_repaired_forward_waits_unless_markers_or_news_clash(origin, hosted, hosted_bot):
    old, new = "branch-25.10", "branch-25.12"
    origin.commit(old, {"app.txt": "old\n"})
    origin.commit(new, {"app.txt": "new\n"})
    hosted_bot.forward(old)
    head = origin.git("for-each-ref", "--format=%(refname:short)", "refs/heads/mergebot/forward").strip()

    def after(branch, files, **options):
        origin.commit(branch, files, **options)
        forward = status(hosted_bot)[1][old]["forward"]
        return forward["status"], forward["conflicts"]

    markers = "<<<<<<< ours\nold\n=======\nnew\n>>>>>>> theirs\n"
    assert after(head, {"app.txt": markers}, merge=[new]) == ("conflict", ["app.txt"])
    assert after(head, {"app.txt": "both\n"}) == ("waiting", [])
    assert after(old, {"more.txt": "more\n"}) == ("waiting", [])
    assert after(old, {"app.txt": "older\n"}) == ("conflict", ["app.txt"])
