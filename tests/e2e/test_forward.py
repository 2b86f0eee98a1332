"""Forwarding with no forge: in place, and to a plain git remote."""
import subprocess

import pytest

from support.repo import Repo, git_environment


@pytest.fixture
def chain(repo):
    repo.git("symbolic-ref", "HEAD", "refs/heads/branch-26.02")
    repo.commit("branch-25.10", {"app.txt": "one\ntwo\nthree\n"})
    repo.commit("branch-25.12", {"b.txt": "b\n"}, start="branch-25.10")
    repo.commit("branch-26.02", {"c.txt": "c\n"}, start="branch-25.12")
    repo.commit("branch-25.10", {"fix.txt": "fixed\n"})
    return repo


@pytest.fixture
def clone(chain, tmp_path):
    chain.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    return Repo(tmp_path / "clone")


def test_a_fix_goes_down_the_whole_chain(chain, bot):
    before = chain.branches()

    run = bot.forward("branch-25.10")

    after = chain.branches()
    assert run.code == 0
    assert [(r["source"], r["target"], r["status"], r["commit"], r["pull_request"]) for r in run.results] == [
        ("branch-25.10", "branch-25.12", "merged", after["branch-25.12"], None),
        ("branch-25.12", "branch-26.02", "merged", after["branch-26.02"], None),
    ]
    assert chain.parents("branch-25.12") == [before["branch-25.12"], before["branch-25.10"]]
    assert chain.parents("branch-26.02") == [before["branch-26.02"], after["branch-25.12"]]
    assert chain.message("branch-25.12").startswith("[auto-merge] branch-25.10 to branch-25.12 [skip ci] [bot]\n")
    assert chain.read("branch-26.02", "fix.txt") == "fixed\n"
    assert after.keys() == before.keys()
    chain.git("fsck", "--strict")


def test_a_second_run_changes_nothing(chain, bot):
    bot.forward("branch-25.10")
    before = chain.branches()

    run = bot.forward("branch-25.10")

    assert (run.code, run.statuses) == (0, ["up-to-date", "up-to-date"])
    assert chain.branches() == before


def test_a_hop_that_is_up_to_date_does_not_stop_the_chain(chain, bot):
    assert bot.forward("branch-25.10", "--to", "branch-25.12").statuses == ["merged"]
    assert bot.forward("branch-25.10").statuses == ["up-to-date", "merged"]


def test_a_target_that_could_fast_forward_gets_a_merge_commit(repo, bot):
    start = repo.commit("1.0.x", {"a": "a\n"})
    repo.branch("1.1.x", start)
    fix = repo.commit("1.0.x", {"a": "b\n"})

    bot.forward("1.0.x")

    assert repo.parents("1.1.x") == [start, fix]


def test_a_dry_run_shows_the_plan_and_writes_nothing(chain, bot):
    chain.commit("branch-25.10", {"app.txt": "ONE\ntwo\nthree\n"})
    chain.commit("branch-26.02", {"app.txt": "one\ntwo\nTHREE\n"})
    files = sorted(chain.path.rglob("*"))
    before = chain.branches()

    run = bot.forward("branch-25.10", "--dry-run")

    assert (run.statuses, run.json["dry_run"]) == (["merged", "merged"], True)
    assert (chain.branches(), sorted(chain.path.rglob("*"))) == (before, files)
    assert [r["reason"] for r in bot.forward("branch-25.10").results] == [r["reason"] for r in run.results]


def test_a_conflict_stops_the_chain(chain, bot):
    chain.commit("branch-25.12", {"fix.txt": "another fix\n"})
    before = chain.branches()

    run = bot.forward("branch-25.10")

    assert (run.code, run.result["status"], run.result["commit"]) == (1, "conflict", None)
    assert run.result["conflicts"] == ["fix.txt"]
    assert chain.branches() == before


def test_the_printed_commands_repair_a_conflict(chain, clone, bot):
    chain.commit("branch-25.12", {"fix.txt": "another fix\n"})
    commands = bot.run("-C", str(clone.path), "forward", "branch-25.10").stdout.split("To repair it:")[1]

    script = commands.replace("# edit", "echo both >fix.txt; git add fix.txt #")
    subprocess.run(["sh", "-c", script], cwd=clone.path, env=git_environment(), check=True, capture_output=True)

    assert bot.forward("branch-25.10", "-C", str(clone.path)).statuses == ["up-to-date", "merged"]
    assert chain.read("branch-26.02", "fix.txt") == "both\n"


def test_unrelated_histories_are_refused(repo, bot):
    repo.commit("1.0.x", {"a": "a\n"})
    tip = repo.commit("1.1.x", {"b": "b\n"})

    run = bot.forward("1.0.x", "--to", "1.1.x")

    assert (run.code, repo.tip("1.1.x")) == (2, tip)
    assert "histor" in run.stdout


def test_a_frozen_branch_gets_one_proposal(chain, bot):
    chain.commit("branch-26.02", {"mergebot.yml": "branches: {states: {branch-25.12: frozen}}"})
    frozen = chain.tip("branch-25.12")

    first, second = bot.forward("branch-25.10"), bot.forward("branch-25.10")

    head = chain.tip("mergebot/forward/branch-25.10-to-branch-25.12")
    assert (first.code, first.result["status"], first.result["commit"]) == (1, "proposed", head)
    assert second.result == first.result
    assert chain.parents(head) == [frozen, chain.tip("branch-25.10")]
    assert chain.tip("branch-25.12") == frozen


def test_a_proposal_that_a_person_changed_is_left_to_them(chain, bot):
    chain.commit("branch-26.02", {"mergebot.yml": "branches: {states: {branch-25.12: frozen}}"})
    head = "mergebot/forward/branch-25.10-to-branch-25.12"
    bot.forward("branch-25.10")
    theirs = chain.commit(head, {"mine.txt": "mine\n"})
    chain.commit("branch-25.10", {"more.txt": "more\n"})

    run = bot.forward("branch-25.10")

    assert (chain.tip(head), chain.tip(head + "--2")) == (theirs, run.result["commit"])


def test_the_users_clone_is_left_alone(chain, clone, bot):
    (clone.path / "app.txt").write_text("unsaved\n")
    before = {path: path.read_bytes() for path in clone.path.rglob("*") if path.is_file()}

    assert bot.forward("branch-25.10", "-C", str(clone.path)).statuses == ["merged", "merged"]

    assert {path: path.read_bytes() for path in clone.path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_a_checked_out_target_is_refused(clone, bot, options):
    for branch in ("branch-25.10", "branch-25.12"):
        clone.git("switch", "--quiet", branch)
    clone.git("remote", "remove", "origin")
    before = clone.branches()

    run = bot.forward("branch-25.10", "-C", str(clone.path), *options)

    assert (run.code, run.result["status"], clone.branches()) == (3, "failed", before)
    assert "checked out" in run.result["reason"]


def test_settings_come_from_the_default_branch_alone(chain, bot):
    chain.commit("branch-25.10", {".github/mergebot.yml": "forward: {message: from the source}"})
    chain.commit("branch-26.02", {".gitea/mergebot.yml": "forward: {message: 'Take {source}'}",
                                  "mergebot.yml": "forward: {message: last in line}"})

    bot.forward("branch-25.10", "--to", "branch-25.12")

    assert chain.message("branch-25.12").startswith("Take branch-25.10\n")


def test_a_broken_configuration_stops_everything(chain, bot):
    chain.commit("branch-26.02", {"mergebot.yml": "branches:\n  flwo: chain\n"})
    before = chain.branches()

    run = bot.forward("branch-25.10")

    assert (run.code, run.results, chain.branches()) == (2, [], before)
    assert "mergebot.yml:2:3" in run.json["error"] and "flow" in run.json["error"]


def test_the_line_for_a_hop_is_plain_text_in_a_pipe(chain, bot):
    name = "bad\x1b[31m\nname"
    chain.commit("branch-25.10", {name: "a\n"})
    chain.commit("branch-25.12", {name: "b\n"})

    run = bot.run("forward", "branch-25.10")

    assert run.stdout.startswith("conflict    branch-25.10 -> branch-25.12  conflict in bad\\x1b[31m\\nname")
    assert "\x1b" not in run.stdout
    assert "Chain: branch-25.10 < branch-25.12 < branch-26.02" in run.stderr


@pytest.mark.parametrize("start, status", [("branch-26.02", "conflict"), ("branch-25.10", "merged")])
def test_a_topic_branch_cut_from_a_newer_one_does_not_go_into_an_older(chain, bot, start, status):
    chain.commit("topic", {"topic.txt": "x\n"}, start=start)

    assert bot.forward("topic", "--to", "branch-25.10").statuses == [status]


def test_a_remote_that_pushes_elsewhere_is_refused(chain, clone, bot):
    clone.git("remote", "set-url", "--push", "origin", "no_push")

    run = bot.forward("branch-25.10", "-C", str(clone.path))

    assert run.code == 2 and "--repo" in run.json["error"]


def test_a_remote_is_read_as_git_rewrites_it(chain, clone, bot):
    clone.git("remote", "set-url", "origin", f"short:{chain.path.name}")
    clone.git("config", f"url.{chain.path.parent}/.insteadOf", "short:")

    assert bot.forward("branch-25.10", "-C", str(clone.path)).statuses == ["merged", "merged"]
