"""Changes for one release branch alone: their history is merged, and their content left out."""
import pytest

SOURCE, TARGET, NEXT = "branch-25.10", "branch-25.12", "branch-26.02"
MARKED = "Pin for the release\n\nRelease-Only: true\n"
APP = "one\ntwo\nthree\n"


@pytest.fixture
def start(repo):
    repo.commit(SOURCE, {"app.txt": APP, "VERSION": "25.10.00\n", "CHANGELOG.md": "# Changes\n"}, "Start")
    return repo.commit(TARGET, {"feature.txt": "new\n"}, "Add a feature", start=SOURCE)


def forward(bot):
    return bot.forward(SOURCE, "--to", TARGET).result


@pytest.mark.parametrize("message", [MARKED, "Pin\r\n\r\nrelease-only:YES \r\n",
                                     "Pin (#7)\n\n* Pin\n\n  Release-Only: True\n\n* Fix a typo\n"])
def test_a_marked_commit_is_merged_without_its_content(repo, bot, start, message):
    pin = repo.commit(SOURCE, {"app.txt": "pinned\n", "pin.txt": "pin\n"}, message)
    fix = repo.commit(SOURCE, {"fix.txt": "fixed\n"})

    assert forward(bot)["status"] == "resolved"

    assert repo.parents(TARGET) == [start, fix]
    assert repo.git("diff", "--name-only", start, TARGET) == "fix.txt"
    assert f"Left out {pin[:12]}" in repo.message(TARGET)


@pytest.mark.parametrize("message", ["Pin\n\nRelease-Only: false\n", "Explain Release-Only: true",
                                     "Release the lock early", "Update changelog for the v25.10 release",
                                     "[auto-merge] branch-25.08 to branch-25.10 [bot] (#3)\n\n* " + MARKED])
def test_other_messages_and_a_release_tag_mark_nothing(repo, bot, start, message):
    repo.git("tag", "v25.10.00", repo.commit(SOURCE, {"fix.txt": "fixed\n"}, message))

    assert forward(bot)["status"] == "merged"
    assert repo.read(TARGET, "fix.txt") == "fixed\n"


def test_a_marked_merge_covers_what_it_brought_but_not_what_the_target_has(repo, bot, start):
    repo.commit("topic", {"shared.txt": "shared\n"}, start=SOURCE)
    before = repo.merge(TARGET, "topic")
    repo.commit("topic", {"pin.txt": "pin\n"})
    repo.commit(SOURCE, {"fix.txt": "fixed\n"})
    repo.merge(SOURCE, "topic", MARKED)

    assert forward(bot)["status"] == "resolved"
    assert repo.git("diff", "--name-only", before, TARGET) == "fix.txt"


def test_a_person_decides_when_a_later_commit_builds_on_a_marked_one(repo, bot, start):
    pin = repo.commit(SOURCE, {"pin.txt": "pin\n"}, MARKED)
    repo.commit(SOURCE, {"pin.txt": "pin, and a fix\n"})

    result = forward(bot)

    assert (result["status"], repo.tip(TARGET)) == ("conflict", start)
    assert pin[:12] in result["reason"]


def test_a_revert_of_what_was_left_out_does_not_undo_the_targets_work(repo, bot, start):
    drop = repo.commit(SOURCE, {"app.txt": None}, MARKED)
    forward(bot)
    before = repo.commit(TARGET, {"app.txt": None}, "Retire the app")
    repo.commit(SOURCE, {"app.txt": APP}, f"Revert\n\nThis reverts commit {drop}.\n")

    assert forward(bot)["status"] == "resolved"
    assert repo.tree(TARGET) == repo.tree(before)


def test_a_marked_commit_and_its_revert_cancel_out(repo, bot, start):
    pin = repo.commit(SOURCE, {"app.txt": "pinned\n"}, MARKED)
    repo.commit(SOURCE, {"app.txt": APP}, f"Revert\n\nThis reverts commit {pin}.\n")
    repo.commit(SOURCE, {"app.txt": "fixed\n"})

    assert forward(bot)["status"] == "resolved"
    assert repo.read(TARGET, "app.txt") == "fixed\n"


def test_a_revert_that_does_more_is_forwarded(repo, bot, start):
    pin = repo.commit(SOURCE, {"app.txt": "pinned\n"}, MARKED)
    forward(bot)
    repo.commit(SOURCE, {"app.txt": APP, "fix.txt": "fixed\n"}, f"Fix it\n\nThis reverts commit {pin}.\n")

    forward(bot)

    assert (repo.read(TARGET, "app.txt"), repo.read(TARGET, "fix.txt")) == (APP, "fixed\n")


def test_the_next_hop_keeps_the_same_change_where_its_source_made_it(repo, bot, start):
    repo.commit(NEXT, {"next.txt": "next\n"}, start=TARGET)
    repo.commit(TARGET, {"pin.txt": "pin\n"}, "Pin for good")
    repo.commit(SOURCE, {"pin.txt": "pin\n", "only.txt": "only\n"}, MARKED)

    assert bot.forward(SOURCE).statuses == ["resolved", "merged"]
    assert (repo.read(NEXT, "pin.txt"), repo.read(NEXT, "only.txt")) == ("pin\n", None)


def test_a_release_commit_that_does_more_is_proposed_without_the_rest(repo, bot, start):
    changelog = "# Changes\n\n## 25.10.00\n\n- A fix\n"
    release = repo.commit(SOURCE, {"app.txt": "no nightlies\n", "CHANGELOG.md": changelog}, "REL v25.10.00 release")

    result = forward(bot)

    assert (result["status"], repo.tip(TARGET)) == ("proposed", start)
    assert repo.parents(result["commit"]) == [start, release]
    assert repo.git("diff", "--name-only", start, result["commit"]) == "CHANGELOG.md"
    assert release[:12] in repo.message(result["commit"])


def test_a_release_commit_that_sets_only_the_version_and_changelog_lands(repo, bot, start):
    repo.commit(SOURCE, {"VERSION": "25.10.01\n", "CHANGELOG.md": "# Changes\n\n- A fix\n"}, "Release v25.10.01")
    tree = repo.merged_tree(TARGET, SOURCE)

    assert (forward(bot)["status"], repo.tree(TARGET)) == ("merged", tree)


@pytest.mark.parametrize("setting, subject, status", [("none", "REL v25.10.00 release", "merged"),
                                                      ("'^Ship'", "Ship it", "proposed")])
def test_the_subject_is_a_setting(repo, bot, start, tmp_path, setting, subject, status):
    (tmp_path / "own.yml").write_text(f"forward: {{release-only: {{subject: {setting}}}}}")
    repo.commit(SOURCE, {"app.txt": "no nightlies\n"}, subject)

    assert bot.forward(SOURCE, "--config", str(tmp_path / "own.yml")).statuses == [status]


def test_a_broken_subject_pattern_is_refused(bot, start, tmp_path):
    (tmp_path / "own.yml").write_text("forward: {release-only: {subject: '('}}")

    run = bot.run("forward", SOURCE, "--config", str(tmp_path / "own.yml"))

    assert run.code == 2 and "'forward.release-only.subject' is" in run.stderr


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_labelled_pull_request_is_left_out_however_it_was_merged(origin, hosted, hosted_bot, method):
    before = origin.commit(TARGET, {"mergebot.yml": "forward: {release-only: {label: release-only}}"})
    origin.commit("pins", {"a.txt": "a\n"}, "Pin a", start=SOURCE)
    origin.commit("pins", {"b.txt": "b\n"}, "Pin b")
    origin.commit("fix", {"fix.txt": "fixed\n"}, "Fix it", start=SOURCE)
    hosted.merge_pull(hosted.open_pull("fix", SOURCE, "Fix it").number, method)
    pins = hosted.open_pull("pins", SOURCE, "Pin both")
    pins.labels.append("Release-Only")
    hosted.merge_pull(pins.number, method)

    assert hosted_bot.forward(SOURCE).statuses == ["resolved"]

    assert origin.git("diff", "--name-only", before, TARGET) == "fix.txt"
    assert pins.merge_commit_sha[:12] in hosted.pulls[-1].body


def test_a_repair_by_hand_does_not_carry_a_marked_commit_in_unseen(origin, hosted, hosted_bot):
    origin.commit(SOURCE, {"app.txt": "one\n2\nthree\n"}, "Use a digit")
    before = origin.commit(TARGET, {"app.txt": "one\nTWO\nthree\n"}, "Use capitals")
    assert hosted_bot.forward(SOURCE).statuses == ["conflict"]
    origin.commit(hosted.pulls[0].head, {"app.txt": "one\nII\nthree\n", "feature.txt": "new\n"}, merge=[TARGET])
    pin = origin.commit(SOURCE, {"pin.txt": "pin\n"}, MARKED)

    result = hosted_bot.forward(SOURCE).result

    assert (result["status"], origin.tip(TARGET)) == ("proposed", before)
    assert pin[:12] in hosted.pulls[0].body


def test_a_quoted_trailer_marks_nothing(repo, bot):
    repo.commit("1.0.x", {"a": "a\n"})
    repo.commit("1.1.x", {"b": "b\n"}, start="1.0.x")
    repo.commit("1.0.x", {"fix": "fixed\n"}, "Fix the parser\n\nIt missed\n\n    Release-Only: true\n\nin some cases.")

    assert (bot.forward("1.0.x").statuses, repo.read("1.1.x", "fix")) == (["merged"], "fixed\n")
