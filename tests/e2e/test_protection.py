"""Forwarding into a protected branch."""
import pytest

from support.repo import Repo

SOURCE, TARGET = "branch-25.10", "branch-25.12"
HEAD = f"mergebot/forward/{SOURCE}-to-{TARGET}"


@pytest.fixture(autouse=True)
def fix(origin):
    return origin.commit(SOURCE, {"fix.txt": "fixed\n"}, "Fix it [skip ci]")


@pytest.mark.parametrize("classic", [False, True])
def test_required_checks_make_it_wait_and_a_later_run_finishes(origin, fix, hosted, hosted_bot, classic):
    hosted.protect(TARGET, classic=classic, checks=["build"])
    before = origin.tip(TARGET)

    first, second = hosted_bot.forward(SOURCE), hosted_bot.forward(SOURCE)

    head = origin.tip(HEAD)
    assert (first.code, first.result["status"], first.result["commit"]) == (0, "waiting", head)
    assert second.result == first.result and "build" in first.result["reason"]
    assert (origin.tip(TARGET), origin.parents(head)) == (before, [before, fix])
    assert "skip ci" not in origin.message(head) + hosted.pulls[0].title

    hosted.set_status(head, "build", "success")
    assert [hosted_bot.forward(SOURCE).statuses for _ in range(2)] == [["merged"], ["up-to-date"]]
    assert origin.parents(TARGET) == ([before, head] if classic else [before, fix])
    assert [(pull.merged, len(pull.comments)) for pull in hosted.pulls] == [(True, 1)]
    assert HEAD not in origin.branches()


def test_a_moving_target_does_not_restart_the_review(origin, github, hosted, hosted_bot):
    hosted.protect(TARGET, reviews=1)
    head = hosted_bot.forward(SOURCE).result["commit"]
    moved = origin.commit(TARGET, {"other.txt": "other\n"})
    assert hosted_bot.forward(SOURCE).result["commit"] == head
    github.user("reviewer")
    hosted.approve(1, "reviewer")

    assert hosted_bot.forward(SOURCE).statuses == ["merged"]

    assert origin.parents(TARGET) == [moved, head]


def test_strict_checks_get_a_head_on_the_new_tip(origin, fix, hosted, hosted_bot):
    hosted.protect(TARGET, checks=["build"], strict=True)
    hosted.set_status(hosted_bot.forward(SOURCE).result["commit"], "build", "success")
    moved = origin.commit(TARGET, {"other.txt": "other\n"})

    assert hosted_bot.forward(SOURCE).statuses == ["waiting"]

    assert origin.parents(HEAD) == [moved, fix] and len(hosted.pulls) == 1


def test_a_merge_queue_is_used(origin, hosted, hosted_bot):
    hosted.protect(TARGET, queue=True)
    assert [hosted_bot.forward(SOURCE).statuses for _ in range(2)] == [["waiting"]] * 2

    hosted.run_queue()

    assert hosted_bot.forward(SOURCE).statuses == ["up-to-date"]
    assert [(pull.merged, len(pull.comments)) for pull in hosted.pulls] == [(True, 1)]


@pytest.mark.parametrize("source_reviews, setting, status", [
    (None, "protected-source", "waiting"),
    (1, "protected-source", "waiting"),
    (2, "protected-source", "merged"),
    (2, "never", "waiting"),
    (None, "always", "merged"),
])
def test_a_right_to_bypass_is_for_a_source_as_well_protected(origin, hosted, hosted_bot, source_reviews, setting,
                                                             status):
    origin.commit(TARGET, {"mergebot.yml": f"forward: {{bypass: {setting}}}"})
    hosted.protect(TARGET, reviews=2, bypass=["mergebot"])
    if source_reviews:
        hosted.protect(SOURCE, reviews=source_reviews)

    assert hosted_bot.forward(SOURCE).statuses == [status]

    assert origin.contains(TARGET, SOURCE) == (status == "merged")


def test_cached_rules_do_not_outlive_a_new_protection(origin, hosted, hosted_bot):
    hosted_bot.forward(SOURCE)
    hosted.protect(TARGET, reviews=1, bypass=["mergebot"])
    origin.commit(SOURCE, {"more.txt": "more\n"})

    assert hosted_bot.forward(SOURCE).statuses == ["waiting"]


def test_a_rule_that_appears_during_the_run_turns_it_into_a_wait(origin, github, hosted, hosted_bot):
    github.before("POST", "/pulls$", lambda: hosted.protect(TARGET, checks=["build"]))

    assert hosted_bot.forward(SOURCE).statuses == ["waiting"]

    [pull] = hosted.pulls
    assert "skip ci" not in origin.message(HEAD) + pull.title


def test_peoples_commits_on_the_head_need_review_even_with_a_bypass(origin, hosted, hosted_bot):
    hosted.protect(TARGET, reviews=1, bypass=["mergebot"])
    hosted_bot.forward(SOURCE)
    theirs = origin.commit(HEAD, {"extra.txt": "unreviewed\n"})
    origin.commit(TARGET, {"mergebot.yml": "forward: {bypass: always}"})

    run = hosted_bot.forward(SOURCE)

    assert (run.result["status"], run.result["commit"]) == ("waiting", theirs)
    assert origin.read(TARGET, "extra.txt") is None


def test_an_amended_head_is_never_forced(origin, hosted, hosted_bot, tmp_path):
    hosted.protect(TARGET, reviews=1)
    hosted_bot.forward(SOURCE)
    origin.git("clone", "--quiet", "--branch", HEAD, ".", str(tmp_path / "desk"))
    desk = Repo(tmp_path / "desk")
    (desk.path / "fix.txt").write_text("amended\n")
    desk.git("commit", "--all", "--amend", "--no-edit")
    origin.git("fetch", str(desk.path), f"+HEAD:refs/heads/{HEAD}")
    origin.commit(SOURCE, {"more.txt": "more\n"})

    hosted_bot.forward(SOURCE)

    assert origin.contains(HEAD, desk.tip("HEAD")) and origin.read(HEAD, "more.txt") == "more\n"


def test_a_branch_that_only_the_bot_may_update_is_not_opened_to_any_source(origin, hosted, hosted_bot):
    hosted.protect(TARGET, update=True, bypass=["mergebot"])

    assert hosted_bot.forward(SOURCE).statuses == ["proposed"]

    assert not origin.contains(TARGET, SOURCE)


def test_a_target_that_moves_under_the_merge_call_is_checked(origin, github, hosted, hosted_bot):
    hosted.protect(TARGET, pull_request=True)
    github.before("PUT", "/merge$", lambda: origin.commit(TARGET, {"rival.txt": "first\n"}))

    run = hosted_bot.forward(SOURCE)

    assert (run.result["status"], run.result["commit"]) == ("merged", origin.tip(TARGET))


def test_a_surprise_from_the_merge_call_is_reported(origin, github, hosted, hosted_bot):
    origin.commit(SOURCE, {"app.txt": "ONE\ntwo\nthree\n"})
    hosted.protect(TARGET, pull_request=True)
    github.before("PUT", "/merge$", lambda: origin.commit(
        TARGET, {".gitattributes": "app.txt -merge\n", "app.txt": "one\ntwo\nTHREE\n"}))

    run = hosted_bot.forward(SOURCE)

    assert run.code == 3 and origin.tip(TARGET) in run.result["reason"]
    assert [comment.body[:11] for comment in hosted.pulls[0].comments] == ["**WARNING**"]


@pytest.mark.parametrize("rule, says", [
    ({"linear": True}, "Require linear history"),
    ({"signatures": True}, "Require signed commits"),
    ({"pull_request": True, "merge_methods": ["squash"]}, "allow merge commits"),
])
def test_a_rule_that_makes_a_forward_impossible_is_named(origin, hosted, hosted_bot, rule, says):
    hosted.protect(TARGET, **rule)
    before = origin.branches()

    run = hosted_bot.forward(SOURCE)

    assert run.code == 3 and says in run.result["reason"]
    assert (origin.branches(), hosted.pulls) == (before, [])


def test_a_missing_workflows_permission_is_named(origin, hosted, hosted_bot):
    hosted.bot_may_write_workflows = False
    origin.commit(SOURCE, {".github/workflows/ci.yml": "on: push\n"})

    run = hosted_bot.forward(SOURCE)

    assert run.code == 3 and "give the token or App the `workflows` permission" in run.result["reason"]


def test_cached_rules_do_not_hide_a_rule_added_to_a_protected_branch(origin, hosted, hosted_bot):
    hosted.protect(TARGET)
    assert hosted_bot.forward(SOURCE).statuses == ["merged"]
    hosted.protect(TARGET, reviews=2, bypass=["mergebot"])
    origin.commit(SOURCE, {"more.txt": "more\n"})

    assert hosted_bot.forward(SOURCE).statuses == ["waiting"]


def test_via_push_respects_a_closed_pull_request(origin, hosted, hosted_bot):
    origin.commit(TARGET, {"mergebot.yml": "forward: {via: push}"})
    hosted.protect(TARGET, reviews=1)
    hosted_bot.forward(SOURCE)
    hosted.close_pull(1)
    origin.git("branch", "-D", HEAD)

    assert (hosted_bot.forward(SOURCE).statuses, len(hosted.pulls)) == (["proposed"], 1)


@pytest.mark.parametrize("reviews, status", [(0, "merged"), (1, "waiting")])
def test_a_dry_run_foresees_the_wait(hosted, hosted_bot, reviews, status):
    hosted.protect(TARGET, pull_request=True, reviews=reviews)

    assert hosted_bot.forward(SOURCE, "--dry-run").statuses == hosted_bot.forward(SOURCE).statuses == [status]


def test_a_source_that_anyone_could_have_created_is_reviewed_once(origin, github, hosted, hosted_bot):
    for branch in (SOURCE, TARGET):
        hosted.protect(branch, reviews=1, bypass=["mergebot"], by_pattern=True)
    assert hosted_bot.forward(SOURCE).statuses == ["waiting"]
    github.user("reviewer")
    hosted.approve(1, "reviewer")
    assert hosted_bot.forward(SOURCE).statuses == ["merged"]

    origin.commit(SOURCE, {"more.txt": "more\n"})

    assert hosted_bot.forward(SOURCE).statuses == ["merged"]
