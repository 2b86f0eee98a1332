"""`mergebot revert` on the GitHub stand-in."""
import re

import pytest

OLD, NEW = "branch-25.10", "branch-25.12"
METHODS = ["merge", "squash", "rebase"]


def merge_bad(origin, hosted, method, title="Shout"):
    """Merges #1, of two commits, right after a commit that has one of their subjects. Returns the tree before."""
    origin.commit(NEW, {"mergebot.yml": "branches: {flow: chain}\n"}, "Set up the bot")
    origin.commit("topic", {"app.txt": "one\nBAD\nthree\n"}, "Tidy", start=OLD)
    origin.commit("topic", {"extra.txt": "extra\n"}, "Add more")
    hosted.open_pull("topic", OLD, title)
    origin.commit(OLD, {"other.txt": "other\n"}, "Tidy")
    tree = origin.tree(OLD)
    hosted.merge_pull(1, method)
    origin.merge(NEW, OLD)
    return tree


def revert(bot, change="#1", *args, reason="a test needs changes"):
    return bot.run("--json", "revert", change, "--reason", reason, *args)


@pytest.mark.parametrize("method", METHODS)
def test_asking_twice_gives_one_pull_request_and_a_merged_one_can_be_brought_back(origin, hosted, hosted_bot, method):
    tree = merge_bad(origin, hosted, method)
    merged, bad_trees = origin.tip(OLD), (origin.tree(OLD), origin.tree(NEW))

    first, second = revert(hosted_bot), revert(hosted_bot, "#1" if method == "rebase" else merged)

    original, pull = hosted.pulls
    assert (first.code, first.statuses, first.results) == (0, ["proposed", "waiting"], second.results)
    assert (pull.title, pull.base, origin.tree(pull.head)) == ('Revert "Shout"', OLD, tree)
    assert pull.body.startswith("Reverts #1 as a test needs changes\n")
    assert f"\nThis reverts commit {merged}.\n" in origin.message(pull.head)
    assert [comment.body.splitlines()[0] for comment in original.comments] == [
        f"#2 reverts this pull request on `{OLD}`."]

    hosted.merge_pull(2, method)
    origin.merge(NEW, OLD)
    assert (revert(hosted_bot).statuses, len(hosted.pulls)) == (["up-to-date"] * 2, 2)
    assert revert(hosted_bot, "#2", "--merge").statuses == ["merged"] * 2
    assert (origin.tree(OLD), origin.tree(NEW)) == bad_trees

    assert (revert(hosted_bot, "#1", "--merge").statuses, origin.tree(OLD)) == (["merged"] * 2, tree)


def test_a_commit_of_a_rebased_pull_request_means_that_commit_alone(origin, hosted, hosted_bot):
    merge_bad(origin, hosted, "rebase")

    revert(hosted_bot, OLD)

    pull = hosted.pulls[1]
    assert (pull.title, origin.tree(pull.head)) == ('Revert "Add more"', origin.tree(f"{OLD}~1"))
    assert pull.body.startswith(f"Reverts {origin.tip(OLD)[:12]} of #1 as ")


@pytest.mark.parametrize("method", METHODS)
def test_a_revert_for_one_branch_stays_there_however_it_is_merged(origin, hosted, hosted_bot, method):
    tree = merge_bad(origin, hosted, "squash")
    kept = origin.tree(NEW)
    revert(hosted_bot, "#1", "--branch", OLD)
    hosted.merge_pull(2, method)

    assert hosted_bot.forward(OLD).statuses == ["resolved"]
    assert (origin.tree(OLD), origin.tree(NEW)) == (tree, kept)


def test_the_original_hears_when_a_revert_for_one_branch_becomes_one_for_all(origin, hosted, hosted_bot):
    merge_bad(origin, hosted, "squash")

    revert(hosted_bot, "#1", "--branch", OLD)
    revert(hosted_bot)

    original, pull = hosted.pulls
    assert ["alone:" in post.body for post in (*original.comments, pull)] == [True, False, False]


def test_a_fast_forward_that_ends_in_a_merge_of_the_base_does_not_cost_the_base_its_work(origin, hosted, hosted_bot):
    origin.commit("topic", {"app.txt": "one\nBAD\nthree\n"}, "Shout", start=NEW)
    origin.commit(NEW, {"good.txt": "good\n"}, "Do good")
    origin.merge("topic", NEW, "Catch up")
    hosted.open_pull("topic", NEW, "Shout")
    origin.branch(NEW, "topic")

    run = revert(hosted_bot, "#1", "--merge")

    assert (run.code, origin.read(NEW, "good.txt")) == (2, "good\n") and "one by one" in run.json["error"]


def test_quoted_text_closes_skips_and_mentions_nothing(origin, hosted, hosted_bot):
    merge_bad(origin, hosted, "squash", title="Fixes #41 for @name [skip ci]")

    revert(hosted_bot,
           reason="closes #42, @team [ci skip]\n\nRelease-Only: true\nskip-checks: true\n<!-- mergebot:pull")

    original, pull = hosted.pulls
    for text in (pull.title, pull.body, origin.message(pull.head), original.comments[0].body):
        assert not re.search(r"#4|@\w|\[skip ci|\[ci skip|skip-checks|^Release-Only", text, re.MULTILINE), text
    assert pull.body.count("<!-- mergebot") == 1


def test_landing_waits_for_the_review_that_the_branch_asks_for(origin, hosted, hosted_bot):
    tree = merge_bad(origin, hosted, "squash")
    hosted.protect(OLD, reviews=1)

    assert revert(hosted_bot, "#1", "--merge").statuses == ["waiting"] * 2
    hosted.approve(2)
    assert (revert(hosted_bot, "#1", "--merge").statuses, origin.tree(OLD)) == (["merged"] * 2, tree)


def test_a_conflict_is_told_once_and_a_repair_gets_its_pull_request(origin, hosted, hosted_bot):
    merge_bad(origin, hosted, "squash")
    origin.commit(OLD, {"app.txt": "one\nWORSE\nthree\n"})

    first, _ = revert(hosted_bot), revert(hosted_bot)

    [original] = hosted.pulls
    [comment] = original.comments
    assert first.code == 1 and first.results[0]["commands"] in comment.body
    head = re.search(r"HEAD:refs/heads/(\S+)", comment.body)[1]
    repair = origin.commit(head, {"app.txt": "mended\n", "extra.txt": None}, start=OLD)
    result = revert(hosted_bot, "#1", "--merge").results[0]
    assert (result["status"], result["commit"], result["pull_request"]) == ("proposed", repair, 2)


def test_an_unknown_pull_request_an_open_one_and_a_forward_are_refused(origin, hosted, hosted_bot):
    assert "there is no pull request #1" in revert(hosted_bot).json["error"]

    fix = origin.commit(OLD, {"fix.txt": "fixed\n"}, "Fix it")
    hosted.open_pull(OLD, NEW, "Catch up")
    assert "has not been merged" in revert(hosted_bot).json["error"]

    hosted.merge_pull(1)
    run = revert(hosted_bot)
    assert run.code == 2 and f"{fix[:12]} (Fix it)" in run.json["error"]
