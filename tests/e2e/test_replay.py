"""`mergebot replay` finds past forward merges, redoes them, and changes nothing."""
import contextlib
import os
import pty
import subprocess

import pytest

from support.bot import BINARY, Bot
from support.repo import Repo

OLD, NEW = "branch-25.10", "branch-25.12"


def pins(version, numpy="1.0"):
    return f"acme-core=={version}.*\nnumpy>={numpy}\n"


@pytest.fixture
def repo(repo):
    """Two version branches, each with a commit of its own."""
    repo.git("symbolic-ref", "HEAD", f"refs/heads/{NEW}")
    repo.commit(OLD, {"VERSION": "25.10.00\n", "requirements.txt": pins("25.10"), "app.py": "run(1)\n"}, "Start")
    repo.commit(NEW, {"VERSION": "25.12.00\n", "requirements.txt": pins("25.12")}, "Open 25.12", start=OLD)
    repo.commit(OLD, {"fix.txt": "fixed\n"}, "Fix")
    return repo


def resolve_by_hand(repo, numpy, committed):
    repo.commit(OLD, {"requirements.txt": pins("25.10", numpy)}, "Raise numpy")
    return repo.commit(NEW, {"requirements.txt": committed, "fix.txt": "fixed\n"}, f"Merge {OLD} into {NEW}",
                       merge=[OLD])


def replay(bot, *args):
    run = bot.run("replay", "--json", *args)
    assert run.code == 0, run
    return run.results


def found(bot):
    return [(result["merge"], result["source"], result["target"], result["source_tip"], result["target_tip"])
            for result in replay(bot)]


def snapshot(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def test_each_merge_gets_its_outcome_and_nothing_changes(repo, bot, tmp_path):
    clean = repo.merge(NEW, OLD)
    same = resolve_by_hand(repo, "2.0", pins("25.12", "2.0").replace("\n", "  \n\n"))
    repo.commit(NEW, {"requirements.txt": pins("25.12", "2.0")}, "Tidy up")
    differs = resolve_by_hand(repo, "3.0", pins("25.12", "2.0"))
    repo.commit(OLD, {"app.py": "run(2)\n"})
    repo.commit(NEW, {"app.py": "run(3)\n"})
    left = repo.commit(NEW, {"app.py": "run(5)\n"}, "Sort it out", merge=[OLD])
    before = snapshot(repo.path)
    (tmp_path / "tmp").mkdir()

    run = bot.run("replay", "--json", env={"TMPDIR": str(tmp_path / "tmp")})

    assert [(result["merge"], result["outcome"], result["conflicts"]) for result in run.results] == [
        (left, "left", ["app.py"]), (differs, "landed-differs", ["requirements.txt"]),
        (same, "landed-same", ["requirements.txt"]), (clean, "clean-same", [])]
    assert {name: count for name, count in run.json["summary"].items() if count} == {
        "left": 1, "landed-differs": 1, "landed-same": 1, "clean-same": 1}
    assert "\n-numpy>=2.0\n+numpy>=3.0\n" in run.results[1]["diff"]
    assert "app.py" in run.results[0]["reason"]
    assert snapshot(repo.path) == before
    assert not snapshot(tmp_path / "tmp")


def test_the_report_shows_each_difference_in_the_conflicted_files(repo, bot):
    repo.commit(OLD, {"other.txt": "which the person forgot\n"})
    merge = resolve_by_hand(repo, "2.0", pins("25.12"))

    run = bot.run("replay")

    assert run.code == 0
    assert f"landed-differs    {merge[:10]}  {OLD} -> {NEW}\n" in run.stdout
    assert "\n-numpy>=1.0\n+numpy>=2.0\n" in run.stdout
    assert "other.txt" not in run.stdout
    assert "Of 1 with conflicts, mergebot would have landed 1, proposed 0 and left 0.\n" in run.stdout


def test_a_terminal_is_shown_control_characters_instead_of_obeying_them(repo, bot):
    resolve_by_hand(repo, "2.0", pins("25.12", "2.0\t\x1b[2J"))
    ours, theirs = pty.openpty()

    subprocess.run([BINARY, "replay"], cwd=repo.path, env=bot.env, stdout=theirs, check=True, timeout=60)

    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal ends
        while piece := os.read(ours, 4096):
            shown += piece
    os.close(ours)
    assert b"-numpy>=2.0\t" in shown and b"[2J" in shown and b"\x1b" not in shown


@pytest.mark.parametrize("deleted", [False, True], ids=["kept", "deleted"])
@pytest.mark.parametrize("delivery", [None, "Merge pull request #7 from dev/fix-merge", f"Merge {OLD} into {NEW} (#7)"])
def test_a_merge_on_a_helper_branch_counts_once(repo, bot, delivery, deleted):
    tips = repo.tip(OLD), repo.tip(NEW)
    repo.branch("fix-merge", NEW)
    merge = repo.merge("fix-merge", OLD)
    repo.merge(NEW, "fix-merge", delivery) if delivery else repo.branch(NEW, merge)
    repo.git("branch", "-D", "fix-merge", *([OLD] if deleted else []))

    assert found(bot) == [(merge, OLD, NEW, *tips)]


@pytest.mark.parametrize("fast_forward", [False, True])
def test_parents_may_stand_in_either_order(repo, bot, fast_forward):
    tips = repo.tip(OLD), repo.tip(NEW)
    repo.branch("helper", OLD)
    merge = repo.merge("helper", NEW)
    repo.branch(NEW, merge) if fast_forward else repo.merge(NEW, "helper", "Merge pull request #7 from dev/helper")

    assert found(bot) == [(merge, OLD, NEW, *tips)]


def test_deleted_branches_are_known_by_the_messages(repo, bot):
    first = repo.merge(NEW, OLD, f"Merge pull request #1 from acme/{OLD}")
    repo.commit("main", {"VERSION": "26.02.00\n"}, start=NEW)
    repo.commit(NEW, {"later.txt": "fixed\n"})
    second = repo.merge("main", NEW, f"Merge pull request #2 from acme/{NEW}")
    repo.git("symbolic-ref", "HEAD", "refs/heads/main")
    repo.git("branch", "-D", OLD, NEW)

    assert [row[:3] for row in found(bot)] == [(second, NEW, "main"), (first, OLD, NEW)]


def test_features_releases_and_backward_merges_are_no_forward_merges(repo, bot):
    repo.branch("main", f"{OLD}~")
    repo.commit("main", {"stamp.txt": "released\n"})
    repo.commit("feature", {"feature.txt": "new\n"}, start=f"{OLD}~")
    repo.merge("feature", NEW)
    repo.merge(NEW, "feature")
    repo.merge("main", NEW)
    repo.commit(NEW, {"newer.txt": "new\n"})
    repo.merge(OLD, NEW)

    run = bot.run("replay")

    assert run.code == 0
    assert run.stdout.startswith("Found no forward merges")


def test_limit_takes_the_newest(repo, bot):
    repo.merge(NEW, OLD)
    newest = resolve_by_hand(repo, "2.0", pins("25.12", "2.0"))

    assert [result["merge"] for result in replay(bot, "--limit", "1")] == [newest]


@pytest.mark.parametrize("limit", ["0", "-1", "many"])
def test_a_limit_that_is_no_count_is_refused(bot, limit):
    run = bot.run("replay", f"--limit={limit}")

    assert (run.code, run.stderr) == (2, f"mergebot: --limit is '{limit}'; give a number of merges, from 1\n")


def test_a_missing_file_fails_one_merge_and_not_the_run(repo, bot):
    repo.merge(NEW, OLD)
    resolve_by_hand(repo, "2.0", pins("25.12", "2.0"))
    blob = repo.tip(f"{OLD}:requirements.txt")
    (repo.path / "objects" / blob[:2] / blob[2:]).unlink()

    results = replay(bot)

    assert [result["outcome"] for result in results] == ["failed", "clean-same"]
    assert blob in results[0]["reason"]


def test_a_clone_is_replayed_from_its_remote(repo, tmp_path):
    clone = Repo.init(tmp_path / "clone", bare=False)
    clone.git("remote", "add", "origin", str(repo.path))
    merge = repo.merge(NEW, OLD)
    before = snapshot(clone.path), snapshot(repo.path)

    assert [result["merge"] for result in replay(Bot(tmp_path / "home", clone.path))] == [merge]
    assert (snapshot(clone.path), snapshot(repo.path)) == before


def test_no_token_is_asked_for(repo, bot, github):
    run = bot.run("--repo", "acme/absent", "replay", env={"MERGEBOT_FORGE_URL": github.url})

    assert f"cannot fetch {github.url}/acme/absent.git" in run.stderr
