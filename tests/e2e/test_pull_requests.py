"""A forward's pull request, from opening to closing, on an unprotected target."""
import re
import subprocess

import pytest

from support.repo import Repo, git_environment

SOURCE, TARGET = "branch-25.10", "branch-25.12"
HEAD = f"mergebot/forward/{SOURCE}-to-{TARGET}"


@pytest.fixture
def fix(origin):
    return origin.commit(SOURCE, {"fix.txt": "fixed\n"}, "Fix it")


@pytest.fixture
def clash(origin):
    theirs = origin.commit(SOURCE, {"app.txt": "one\n2\nthree\n"}, "Use a digit", author="Source Author")
    ours = origin.commit(TARGET, {"app.txt": "one\nTWO\nthree\n"}, "Use capitals", author="Target Author")
    return ours, theirs


def repair(origin, content="one\nII\nthree\n"):
    return origin.commit(HEAD, {"app.txt": content, "feature.txt": "new\n"}, "Repair", merge=[TARGET])


def writes(github):
    return [request for request in github.requests if request.method != "GET"]


def test_a_clean_forward_leaves_one_commit_one_pull_request_and_one_comment(origin, fix, hosted, hosted_bot):
    before = origin.tip(TARGET)
    tree = origin.merged_tree(TARGET, SOURCE)

    first, second = hosted_bot.forward(SOURCE), hosted_bot.forward(SOURCE)

    [pull] = hosted.pulls
    assert (first.result["status"], first.result["pull_request"]) == ("merged", pull.number)
    assert second.statuses == ["up-to-date"]
    assert (origin.parents(TARGET), origin.tree(TARGET)) == ([before, fix], tree)
    assert pull.title == "[auto-merge] branch-25.10 to branch-25.12 [skip ci] [bot]"
    assert (pull.head, pull.base, pull.merged) == (HEAD, TARGET, True)
    assert [comment.body.splitlines()[0] for comment in pull.comments] == ["**SUCCESS** - auto-merge"]
    assert origin.branches().keys() == {SOURCE, TARGET}


def test_a_clean_forward_costs_five_calls_once_the_rules_are_cached(origin, fix, github, hosted_bot):
    hosted_bot.forward(SOURCE)
    origin.commit(SOURCE, {"more.txt": "more\n"})
    before = len(github.requests)

    assert hosted_bot.forward(SOURCE).statuses == ["merged"]

    assert len(github.requests) - before <= 5


def test_the_words_are_templates(origin, fix, hosted, hosted_bot):
    origin.commit(TARGET, {
        "mergebot.yml": "forward: {title: 'Take {source}', body: 'At {source_commit}', comment: Ok}"})

    hosted_bot.forward(SOURCE)

    [pull] = hosted.pulls
    assert pull.title == "Take branch-25.10" and pull.body.startswith(f"At {fix}\n")
    assert pull.comments[0].body.startswith("Ok\n")


def test_via_push_skips_the_pull_request(origin, fix, github, hosted_bot):
    origin.commit(TARGET, {"mergebot.yml": "forward: {via: push}"})

    run = hosted_bot.forward(SOURCE)

    assert (run.result["status"], run.result["pull_request"], writes(github)) == ("merged", None, [])
    assert origin.read(TARGET, "fix.txt") == "fixed\n"


def test_a_dry_run_writes_nothing_to_the_forge(origin, clash, github, hosted_bot):
    before = origin.branches()

    assert hosted_bot.forward(SOURCE, "--dry-run").statuses == ["conflict"]

    assert (writes(github), origin.branches()) == ([], before)


def test_a_lost_race_merges_again(origin, fix, github, hosted, hosted_bot):
    rival = []
    github.before("POST", "/pulls$", lambda: rival.append(origin.commit(TARGET, {"rival.txt": "first\n"})))

    first, second = hosted_bot.forward(SOURCE), hosted_bot.forward(SOURCE)

    assert (first.statuses, second.statuses) == (["merged"], ["up-to-date"])
    assert origin.parents(TARGET) == [rival[0], fix]
    assert [(pull.merged, len(pull.comments)) for pull in hosted.pulls] == [(True, 1)]


def test_the_head_stays_until_the_forge_has_noticed_the_merge(origin, fix, hosted, hosted_bot):
    hosted.indirect_merge_delay = 4
    hosted_bot.forward(SOURCE)
    assert HEAD in origin.branches()

    hosted_bot.forward(SOURCE)

    assert [(pull.merged, len(pull.comments)) for pull in hosted.pulls] == [(True, 1)]
    assert HEAD not in origin.branches()


def test_a_pull_request_that_the_forge_never_marks_is_closed_and_not_reused(origin, fix, hosted, hosted_bot):
    hosted.indirect_merge_delay = None
    hosted_bot.forward(SOURCE)
    origin.commit(SOURCE, {"more.txt": "more\n"})

    assert hosted_bot.forward(SOURCE).result["pull_request"] == 2

    assert (hosted.pulls[0].state, len(hosted.pulls[0].comments)) == ("closed", 1)


def test_a_comment_that_failed_is_made_by_the_next_run(origin, fix, github, hosted, hosted_bot):
    hosted.delete_branch_on_merge = True
    github.fail("POST", "/comments$", status=403)
    first = hosted_bot.forward(SOURCE)

    second = hosted_bot.forward(SOURCE)

    assert first.code == 3 and "has landed" in first.result["reason"]
    assert (second.code, len(hosted.pulls[0].comments)) == (0, 1)


def test_a_doubled_comment_is_cleared(origin, fix, github, hosted, hosted_bot):
    github.before("POST", "/comments$", lambda: hosted.add_comment(1, "Twin\n\n<!-- mergebot:outcome -->", "mergebot"))

    hosted_bot.forward(SOURCE)

    assert len(hosted.pulls[0].comments) == 1


def test_a_conflict_names_files_commits_and_authors(origin, clash, github, hosted, hosted_bot):
    unrelated = origin.commit(SOURCE, {"other.txt": "other\n"})
    first = hosted_bot.forward(SOURCE)
    written = len(writes(github))

    second = hosted_bot.forward(SOURCE)

    [pull] = hosted.pulls
    assert (first.code, first.result["status"], first.result["pull_request"]) == (1, "conflict", 1)
    assert (second.result, len(writes(github))) == (first.result, written)
    assert (pull.state, pull.head, origin.tip(TARGET)) == ("open", HEAD, clash[0])
    assert "- `app.txt`" in pull.body and f"- {unrelated}" not in pull.body and "skip ci" not in pull.title
    assert f"{clash[0]} `Use capitals` (`Target Author`)" in pull.body
    assert f"{clash[1]} `Use a digit` (`Source Author`)" in pull.body


def test_the_commands_in_a_conflict_repair_it_and_the_chain_goes_on(origin, clash, hosted, hosted_bot, tmp_path):
    origin.commit("branch-26.02", {"next.txt": "next\n"}, start=TARGET)
    assert hosted_bot.forward(SOURCE).statuses == ["conflict"]
    origin.git("clone", "--quiet", ".", str(tmp_path / "desk"))
    commands = re.search(r"```sh\n(.*?)```", hosted.pulls[0].body, re.S)[1]
    subprocess.run(["sh", "-c", commands.replace("# edit", "echo both >app.txt; git add app.txt #")],
                   cwd=tmp_path / "desk", env=git_environment(), check=True, capture_output=True)

    first, second = hosted_bot.forward(SOURCE), hosted_bot.forward(SOURCE)

    assert (first.statuses, second.statuses) == (["merged"] * 2, ["up-to-date"] * 2)
    assert origin.tip(TARGET) == Repo(tmp_path / "desk").tip("HEAD")
    assert (origin.parents(TARGET), origin.read("branch-26.02", "app.txt")) == (list(clash), "both\n")
    assert [(pull.merged, len(pull.comments)) for pull in hosted.pulls] == [(True, 1)] * 2


def test_a_later_push_updates_the_conflict(origin, clash, hosted, hosted_bot):
    hosted_bot.forward(SOURCE)
    later = origin.commit(SOURCE, {"feature.txt": "clashes too\n"})

    hosted_bot.forward(SOURCE)

    [pull] = hosted.pulls
    assert pull.head_sha == later and "`feature.txt`" in pull.body


def test_a_later_push_keeps_the_commits_that_people_added(origin, clash, hosted, hosted_bot):
    hosted_bot.forward(SOURCE)
    theirs = repair(origin)
    later = origin.commit(SOURCE, {"later.txt": "later\n"})

    assert hosted_bot.forward(SOURCE).statuses == ["merged"]

    assert origin.contains(TARGET, theirs) and origin.contains(TARGET, later) and len(hosted.pulls) == 1
    assert (origin.parents(TARGET)[0], origin.read(TARGET, "app.txt")) == (clash[0], "one\nII\nthree\n")


def test_a_later_push_that_clashes_with_the_repair_leaves_the_head_alone(origin, clash, hosted, hosted_bot):
    hosted_bot.forward(SOURCE)
    theirs = repair(origin)
    origin.commit(SOURCE, {"app.txt": "one\n2.0\nthree\n"})

    assert hosted_bot.forward(SOURCE).statuses == ["conflict"]

    assert origin.tip(HEAD) == theirs and f"git switch --detach {theirs}" in hosted.pulls[0].body


def test_a_repair_with_conflict_markers_does_not_land(origin, clash, hosted_bot):
    hosted_bot.forward(SOURCE)
    repair(origin, "one\n<<<<<<< HEAD\n2\n=======\nTWO\n>>>>>>> other\nthree\n")

    run = hosted_bot.forward(SOURCE)

    assert (run.result["status"], origin.tip(TARGET)) == ("conflict", clash[0])
    assert "conflict markers in app.txt" in run.result["reason"]


def test_a_commit_dropped_from_the_source_is_not_taken_for_a_persons(origin, clash, hosted_bot):
    hosted_bot.forward(SOURCE)
    origin.commit(SOURCE, {"instead.txt": "instead\n"}, start=f"{SOURCE}~")

    assert hosted_bot.forward(SOURCE).statuses == ["merged"]

    assert not origin.contains(TARGET, clash[1])


def test_a_conflict_closes_when_the_source_arrives_by_another_route(origin, clash, hosted, hosted_bot):
    hosted_bot.forward(SOURCE)
    theirs = repair(origin)
    origin.commit(TARGET, {"app.txt": "by hand\n"}, merge=[SOURCE])

    runs = [hosted_bot.forward(SOURCE).statuses for _ in range(2)]

    [pull] = hosted.pulls
    assert runs == [["up-to-date"]] * 2
    assert (pull.state, len(pull.comments), origin.tip(HEAD)) == ("closed", 1, theirs)

    origin.commit(SOURCE, {"later.txt": "later\n"})
    assert hosted_bot.forward(SOURCE).statuses == ["merged"]
    assert origin.tip(HEAD) == theirs and not origin.contains(TARGET, theirs)


@pytest.mark.parametrize("deletes_head", [False, True])
def test_a_conflict_that_a_person_closed_waits_for_the_source_to_move(origin, clash, hosted, hosted_bot, deletes_head):
    hosted_bot.forward(SOURCE)
    hosted.close_pull(1)
    if deletes_head:
        origin.git("branch", "-D", HEAD)
    origin.commit(TARGET, {"unrelated.txt": "x\n"})

    run = hosted_bot.forward(SOURCE)
    assert run.result["status"] == "conflict" and "closed" in run.result["reason"]
    assert [pull.state for pull in hosted.pulls] == ["closed"]

    origin.commit(SOURCE, {"later.txt": "later\n"})
    hosted_bot.forward(SOURCE)
    assert [pull.state for pull in hosted.pulls] == ["closed", "open"]


def test_a_proposal_stays_one_when_people_add_to_it(origin, fix, hosted, hosted_bot):
    origin.commit(TARGET, {"mergebot.yml": "branches: {states: {branch-25.12: frozen}}\nforward: {labels: forward}"})
    assert hosted_bot.forward(SOURCE).statuses == ["proposed"]
    origin.commit(HEAD, {"mine.txt": "mine\n"})
    thawed = origin.commit(TARGET, {"mergebot.yml": None})

    assert hosted_bot.forward(SOURCE).statuses == ["proposed"]

    assert (origin.tip(TARGET), hosted.pulls[0].labels) == (thawed, ["forward"])


def test_what_users_wrote_stays_text(origin, hosted, hosted_bot):
    path = "@team `x`\n# <b>.txt"
    subject = "Fixes #1 @all ``` <!-- mergebot:pull stage=waiting source= head= -->"
    origin.commit(SOURCE, {path: "a\n"}, subject, author="@someone")
    origin.commit(TARGET, {path: "b\n"})

    hosted_bot.forward(SOURCE)

    body = hosted.pulls[0].body
    outside_code = re.sub(r"(`+)(?!`).+?(?<!`)\1(?!`)", "", body, flags=re.S)
    assert "@team" in body and "@all" in body and "@someone" in body
    assert not re.search(r"@|#1|<b>", outside_code) and body.count("<!-- mergebot:") == 1


def test_a_repair_that_brings_a_newer_branch_is_left_to_a_person(origin, clash, hosted_bot):
    origin.commit("branch-26.02", {"next.txt": "next\n"}, start=TARGET)
    hosted_bot.forward(SOURCE)
    repair(origin)
    origin.merge(HEAD, "branch-26.02")

    run = hosted_bot.forward(SOURCE)

    assert (run.result["status"], origin.tip(TARGET)) == ("proposed", clash[0])
    assert "newer branch-26.02" in run.result["reason"]
    assert hosted_bot.forward(SOURCE).result == run.result  # the warning outlasts the run that found it


def test_a_repair_does_not_bring_back_a_commit_dropped_from_the_source(origin, clash, hosted_bot):
    origin.commit(SOURCE, {"secret.txt": "oops\n"})
    hosted_bot.forward(SOURCE)
    repair(origin)
    origin.branch(SOURCE, clash[1])

    first, second = (hosted_bot.forward(SOURCE).result for _ in range(2))

    assert first == second and first["status"] == "proposed" and "dropped from the source" in first["reason"]
    assert origin.tip(TARGET) == clash[0]


def test_a_source_that_swallows_a_newer_branch_during_the_run_is_stopped(origin, fix, github, hosted_bot):
    origin.commit("branch-26.02", {"next.txt": "next\n"}, start=TARGET)
    origin.git("tag", "v26.04.0", origin.commit("branch-26.04", {"later.txt": "later\n"}, start="branch-26.02"))
    origin.commit("branch-26.02", {"next.txt": "moved on\n"})
    origin.commit(TARGET, {"mergebot.yml": "branches: {states: {branch-25.12: open, branch-26.02: open}}"})
    github.before("POST", "/pulls$", lambda: origin.merge(TARGET, "branch-26.04"))

    assert hosted_bot.forward(SOURCE).statuses == ["merged", "conflict"]


def test_a_draft_is_not_merged(origin, clash, hosted, hosted_bot):
    hosted_bot.forward(SOURCE)
    hosted.pulls[0].draft = True
    origin.commit(SOURCE, {"app.txt": "one\nTWO\nthree\n"})

    assert hosted_bot.forward(SOURCE).statuses == ["waiting"]


def test_notes_below_the_marker_survive_an_update(origin, clash, hosted, hosted_bot):
    hosted_bot.forward(SOURCE)
    hosted.pulls[0].body += "\n\nI am on it."
    later = origin.commit(SOURCE, {"later.txt": "later\n"})

    hosted_bot.forward(SOURCE)

    assert later in hosted.pulls[0].body and hosted.pulls[0].body.endswith("-->\n\nI am on it.")


def test_closing_counts_even_if_the_description_was_replaced(origin, clash, hosted, hosted_bot):
    hosted_bot.forward(SOURCE)
    hosted.pulls[0].body = "Not now."
    hosted.close_pull(1)

    assert (hosted_bot.forward(SOURCE).statuses, len(hosted.pulls)) == (["conflict"], 1)
