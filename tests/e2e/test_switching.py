"""Taking over from another bot: the manual's configurations, and the pull requests that it left open."""
import re
from pathlib import Path

import pytest

from support.bot import Bot
from support.server import SECRET

SOURCE, TARGET = "branch-25.10", "branch-25.12"
REPAIR = f"{TARGET}-merge-25.10"


def configuration(page):
    [text] = re.findall(r"(?s)```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs" / page).read_text())
    return {".github/mergebot.yml": text}


def leave_open(hosted):
    return hosted.open_pull(SOURCE, TARGET, f"Forward-merge {SOURCE} into {TARGET}", author="old-bot[bot]")


def make_clash(git):
    git.commit(SOURCE, {"app.txt": "one\n2\nthree\n"})
    git.commit(TARGET, {"app.txt": "one\nTWO\nthree\n"})


def make_repair(origin):
    origin.commit(REPAIR, {"app.txt": "one\nII\nthree\n"}, start=TARGET, merge=[SOURCE])


def writes(github):
    return [request for request in github.requests if request.method != "GET"]


@pytest.mark.parametrize("page, title", [
    ("from-auto-merge.md", f"[auto-merge] {SOURCE} to {TARGET} [skip ci] [bot]"),
    ("from-ops-bot.md", f"Forward-merge {SOURCE} into {TARGET}")])
def test_the_manuals_configuration_keeps_the_old_title(origin, hosted, hosted_bot, page, title):
    origin.commit(TARGET, configuration(page))
    origin.commit(SOURCE, {"fix.txt": "fixed\n"})

    assert hosted_bot.forward(SOURCE).statuses == ["merged"]

    [pull] = hosted.pulls
    assert (pull.title, pull.merged) == (title, True)
    assert origin.git("log", "-1", "--format=%s", TARGET).strip() == title


def test_ops_bots_commands_squash_a_change_and_merge_a_repair(origin, github, hosted, server):
    origin.commit(TARGET, configuration("from-ops-bot.md"))
    make_clash(origin)
    make_repair(origin)
    origin.commit("topic", {"topic.txt": "topic\n"}, start=TARGET)
    old = leave_open(hosted)
    repair, topic = (hosted.open_pull(head, TARGET, "Please", author="author") for head in (REPAIR, "topic"))
    source = origin.tip(SOURCE)
    github.user("reviewer")
    hosted.set_status(origin.tip(TARGET), "test", "success")
    for pull in (repair, topic):
        hosted.approve(pull.number, "reviewer")
        hosted.set_status(origin.tip(pull.head), "test", "success")
    server.start().settle()
    hosted.add_hook(server.webhook_url, SECRET)

    for pull, command, parents in ((topic, "/merge", 1), (repair, "/merge nosquash", 2)):
        hosted.add_comment(pull.number, command)
        server.wait_for(lambda: pull.merged)
        assert len(origin.parents(TARGET)) == parents

    server.wait_for(lambda: hosted.pulls and old.merged)
    assert (len(hosted.pulls), origin.tip(SOURCE)) == (3, source)


def test_a_clean_merge_lands_without_a_second_pull_request(origin, github, hosted, hosted_bot):
    parents = [origin.tip(TARGET), origin.commit(SOURCE, {"fix.txt": "fixed\n"})]
    old = leave_open(hosted)

    result = hosted_bot.forward(SOURCE).result

    assert (result["status"], result["pull_request"], origin.parents(TARGET)) == ("merged", old.number, parents)
    assert hosted_bot.forward(SOURCE).statuses == ["up-to-date"]
    assert (hosted.pulls, old.merged, writes(github), origin.tip(SOURCE)) == ([old], True, [], parents[1])


@pytest.mark.parametrize("obstacle, status, later", [
    ("conflict", "conflict", "conflict"), ("review", "proposed", "waiting"), ("hold", "proposed", "merged")])
def test_an_open_one_is_reported_until_it_is_closed(origin, github, hosted, hosted_bot, obstacle, status, later):
    origin.commit(SOURCE, {"fix.txt": "fixed\n"})
    old = leave_open(hosted)
    {"conflict": lambda: make_clash(origin), "review": lambda: hosted.protect(TARGET, reviews=1),
     "hold": lambda: hosted.add_label(old.number, "hold")}[obstacle]()
    before = origin.branches()

    result = hosted_bot.forward(SOURCE).result

    assert (result["status"], result["pull_request"]) == (status, old.number) and "close it" in result["reason"]
    assert (origin.branches(), writes(github)) == (before, [])

    hosted.close_pull(old.number)
    result = hosted_bot.forward(SOURCE).result
    assert (result["status"], result["pull_request"], origin.tip(SOURCE)) == (later, 2, before[SOURCE])


def test_nobody_is_told_to_merge_one_that_would_bring_a_release_only_commit(origin, hosted, hosted_bot):
    origin.commit(SOURCE, {"stopgap.txt": "here\n"}, message="Add a stopgap\n\nRelease-Only: true")
    hosted.protect(TARGET, reviews=1)
    leave_open(hosted)

    reason = hosted_bot.forward(SOURCE).result["reason"]

    assert "close it" in reason and "finish it" not in reason


def test_one_that_opens_after_the_switch_is_found_before_a_second_would_wait(origin, hosted, hosted_bot):
    origin.commit(SOURCE, {"fix.txt": "fixed\n"})
    hosted_bot.forward(SOURCE)
    hosted.protect(TARGET, reviews=1)
    origin.commit(SOURCE, {"more.txt": "more\n"})
    old = leave_open(hosted)

    assert (hosted_bot.forward(SOURCE).result["pull_request"], len(hosted.pulls)) == (old.number, 2)


@pytest.mark.parametrize("fork", [None, "maintainer/app"])
def test_a_persons_repair_is_awaited(origin, github, hosted, hosted_bot, fork):
    make_clash(origin)
    make_repair(origin)
    leave_open(hosted)
    repair = hosted.open_pull(REPAIR, TARGET, "Catch up", fork=fork)
    origin.commit(SOURCE, {"later.txt": "later\n"})
    before = origin.branches()

    result = hosted_bot.forward(SOURCE).result

    assert (result["status"], result["pull_request"]) == ("conflict", repair.number)
    assert (origin.branches(), writes(github)) == (before, [])
    hosted.merge_pull(repair.number)
    assert hosted_bot.forward(SOURCE).statuses == ["merged"]


def test_neither_a_strangers_fork_nor_a_mere_name_holds_up_a_forward(origin, github, hosted, hosted_bot):
    make_clash(origin)
    make_repair(origin)
    github.user("stranger", "read")
    hosted.open_pull(REPAIR, TARGET, "Merge", author="stranger", fork="stranger/app")
    origin.commit("merge-sort", {"sort.txt": "sorted\n"}, start=TARGET)
    hosted.open_pull("merge-sort", TARGET, "Add merge sort")

    assert hosted_bot.forward(SOURCE).result["pull_request"] == 3


@pytest.mark.parametrize("head", [SOURCE, "topic"])
def test_a_strangers_draft_between_the_projects_own_branches_holds_up_nothing(origin, github, hosted, hosted_bot, head):
    origin.commit(SOURCE, {"fix.txt": "fixed\n"})
    origin.commit("topic", {"topic.txt": "topic\n"}, start=SOURCE)
    github.user("stranger", "read")
    hosted.open_pull(head, TARGET, "Merge", author="stranger").draft = True

    assert hosted_bot.forward(SOURCE).statuses == ["merged"]


def test_a_hold_is_not_passed_because_the_forge_fails_to_say_who_opened_it(origin, github, hosted, hosted_bot):
    origin.commit(SOURCE, {"fix.txt": "fixed\n"})
    origin.commit(REPAIR, {"fix.txt": "fixed\n"}, start=TARGET, merge=[SOURCE])
    hosted.add_label(hosted.open_pull(REPAIR, TARGET, "Catch up", fork="maintainer/app").number, "hold")
    before = origin.branches()
    github.fail("GET", "/permission$", times=100)

    assert hosted_bot.forward(SOURCE).code == 3 and origin.branches() == before


def test_on_gitea_an_open_one_is_reported_and_then_marked_merged(gitea, tmp_path):
    project = gitea.create_project(tmp_path / "clone.git")
    git = project.git
    git.commit(SOURCE, {"app.txt": "one\ntwo\nthree\n"})
    git.commit(TARGET, {"feature.txt": "new\n"}, start=SOURCE)
    make_clash(git)
    project.push(TARGET, SOURCE)
    project.call("PATCH", "", {"has_pull_requests": True, "allow_manual_merge": True,
                               "default_delete_branch_after_merge": True})
    project.call("PUT", "/collaborators/mergebot", {"permission": "admin"})
    old = project.call("POST", "/pulls", {"head": SOURCE, "base": TARGET, "title": "Forward"})
    bot = Bot(tmp_path / "home", tmp_path)
    bot.env |= {"MERGEBOT_FORGE_URL": gitea.url, "GH_TOKEN": gitea.tokens["mergebot"], "MERGEBOT_PAUSE_MS": "300"}

    first = bot.forward("--repo", project.name, SOURCE, "--to", TARGET).result
    git.commit(TARGET, {"app.txt": "one\n2\nthree\n"})
    project.push(TARGET)
    source = git.tip(SOURCE)
    second = bot.forward("--repo", project.name, SOURCE, "--to", TARGET).result

    assert [(each["status"], each["pull_request"]) for each in (first, second)] == [
        ("conflict", old["number"]), ("merged", old["number"])]
    assert [pull["merged"] for pull in project.pulls()] == [True]
    assert project.fetch().branches() == {SOURCE: source, TARGET: second["commit"]}
