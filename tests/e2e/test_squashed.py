"""A forward that was squashed or rebased: its content arrived, and its ancestry did not."""
import pytest

SOURCE, TARGET = "branch-25.10", "branch-25.12"
TITLE = f"[auto-merge] {SOURCE} to {TARGET} [bot] (#7)"


@pytest.fixture
def start(repo):
    repo.commit(SOURCE, {"app.txt": "one\n"}, "Start")
    repo.commit(TARGET, {"feature.txt": "new\n"}, "Add a feature", start=SOURCE)


@pytest.fixture
def clash(repo, start):
    repo.commit(TARGET, {"app.txt": "ONE\n"}, "Use capitals")
    repo.commit(SOURCE, {"app.txt": "1\n"}, "Use a digit")


def forward(bot):
    return bot.forward(SOURCE, "--to", TARGET).result


def test_a_squashed_resolution_is_repaired_by_a_merge_that_changes_nothing(repo, bot, clash):
    tip = repo.commit(SOURCE, {"fix.txt": "fixed\n"}, "Fix it")
    squashed = repo.commit(TARGET, {"app.txt": "I\n", "fix.txt": "fixed\n"}, TITLE)

    assert [forward(bot)["status"], forward(bot)["status"]] == ["resolved", "up-to-date"]

    assert (repo.parents(TARGET), repo.tree(TARGET)) == ([squashed, tip], repo.tree(squashed))
    assert "changes nothing" in repo.message(TARGET) and squashed[:12] in repo.message(TARGET)


def test_only_the_news_arrive_when_the_source_has_moved_on(repo, bot, clash):
    repo.commit(TARGET, {"app.txt": "I\n"}, TITLE)
    repo.commit(SOURCE, {"fix.txt": "fixed\n"}, "Fix it")

    assert forward(bot)["status"] == "resolved"
    assert (repo.read(TARGET, "app.txt"), repo.read(TARGET, "fix.txt")) == ("I\n", "fixed\n")


def test_a_change_that_the_squash_may_have_missed_is_not_dropped(repo, bot, clash):
    repo.commit(SOURCE, {"app.txt": "1, fixed\n"}, "Fix the digit")
    squashed = repo.commit(TARGET, {"app.txt": "I\n"}, TITLE)

    assert forward(bot)["status"] in ("conflict", "proposed")
    assert repo.tip(TARGET) == squashed


def test_two_squashes_in_a_row_are_repaired_together(repo, bot, clash):
    repo.commit(TARGET, {"app.txt": "I\n"}, TITLE)
    repo.commit(SOURCE, {"app.txt": "2\n"}, "Count on")
    squashed = repo.commit(TARGET, {"app.txt": "II\n"}, TITLE)

    assert (forward(bot)["status"], repo.tree(TARGET)) == ("resolved", repo.tree(squashed))


def test_a_title_without_the_content_repairs_nothing(repo, bot, start):
    repo.commit(SOURCE, {"fix.txt": "fixed\n"}, "Fix it")
    repo.commit(TARGET, {"other.txt": "other\n"}, TITLE)

    assert (forward(bot)["status"], repo.read(TARGET, "fix.txt")) == ("merged", "fixed\n")


def test_a_commit_that_merely_mentions_both_branches_is_no_squash(repo, bot, clash):
    repo.commit(TARGET, {"app.txt": "I\n"}, f"Update links from {SOURCE} to {TARGET}")

    assert forward(bot)["status"] == "conflict"


def test_a_title_of_ones_own_names_the_forward(repo, bot, clash, tmp_path):
    (tmp_path / "own.yml").write_text("forward: {title: 'Take {source} at {source_commit}'}")
    squashed = repo.commit(TARGET, {"app.txt": "I\n"}, f"Take {SOURCE} at {repo.tip(SOURCE)} (#7)")

    assert bot.forward(SOURCE, "--config", str(tmp_path / "own.yml")).statuses == ["resolved"]
    assert repo.tree(TARGET) == repo.tree(squashed)


def test_a_squash_that_kept_nothing_of_the_source_is_only_proposed(repo, bot, clash):
    squashed = repo.commit(TARGET, {}, TITLE)

    assert (forward(bot)["status"], repo.tip(TARGET)) == ("proposed", squashed)


@pytest.mark.parametrize("message, status", [(TITLE, "resolved"), ("Fix it", "proposed")])
def test_what_the_target_has_removed_since_does_not_come_back(repo, bot, start, message, status):
    repo.commit(SOURCE, {"fix.txt": "fixed\n"}, "Fix it")
    repo.commit(TARGET, {"fix.txt": "fixed\n"}, message)
    repo.commit(TARGET, {"fix.txt": None}, "Remove the fix")

    result = forward(bot)

    assert (result["status"], repo.read(result["commit"], "fix.txt")) == (status, None)


@pytest.mark.parametrize("method", ["squash", "rebase"])
def test_one_repair_follows_a_squashed_or_rebased_pull_request(origin, hosted, hosted_bot, tmp_path, method):
    origin.commit(SOURCE, {"fix.txt": "fixed\n"}, "Fix it")
    tip = origin.commit(SOURCE, {"fix.txt": "fixed well\n"}, "Fix it well")
    (tmp_path / "frozen.yml").write_text(f"branches: {{states: {{{TARGET}: frozen}}}}")
    assert hosted_bot.forward(SOURCE, "--config", str(tmp_path / "frozen.yml")).statuses == ["proposed"]
    hosted.merge_pull(1, method=method)
    before = origin.commit(TARGET, {"fix.txt": "fixed better\n"}, "Improve the fix")

    assert hosted_bot.forward(SOURCE).statuses + hosted_bot.forward(SOURCE).statuses == ["resolved", "up-to-date"]

    assert (origin.parents(TARGET), origin.tree(TARGET)) == ([before, tip], origin.tree(before))
    assert [pull.merged for pull in hosted.pulls] == [True, True]
    assert origin.branches().keys() == {SOURCE, TARGET}


def test_a_repair_that_waits_does_not_take_over_the_squashed_head(origin, hosted, hosted_bot, tmp_path):
    tip = origin.commit(SOURCE, {"fix.txt": "fixed\n"}, "Fix it")
    (tmp_path / "frozen.yml").write_text(f"branches: {{states: {{{TARGET}: frozen}}}}")
    assert hosted_bot.forward(SOURCE, "--config", str(tmp_path / "frozen.yml")).statuses == ["proposed"]
    squashed = hosted.merge_pull(1, method="squash")
    hosted.protect(TARGET, reviews=1)

    result = hosted_bot.forward(SOURCE).result

    assert (result["status"], origin.parents(result["commit"])) == ("waiting", [squashed, tip])
    assert "changes nothing" in origin.message(result["commit"])


def test_one_repair_follows_a_conflict_that_a_person_resolved_and_squashed(origin, hosted, hosted_bot):
    tip = origin.commit(SOURCE, {"app.txt": "one\n2\nthree\n"}, "Use a digit")
    origin.commit(TARGET, {"app.txt": "one\nTWO\nthree\n"}, "Use capitals")
    assert hosted_bot.forward(SOURCE).statuses == ["conflict"]
    head = hosted.pulls[0].head
    origin.commit(head, {"app.txt": "one\nII\nthree\n", "feature.txt": "new\n"}, "Repair", merge=[TARGET])
    squashed = hosted.merge_pull(1, method="squash")

    assert hosted_bot.forward(SOURCE).statuses + hosted_bot.forward(SOURCE).statuses == ["resolved", "up-to-date"]

    assert (origin.parents(TARGET), origin.tree(TARGET)) == ([squashed, tip], origin.tree(squashed))
    assert [pull.merged for pull in hosted.pulls] == [True, True]
    assert origin.branches().keys() == {SOURCE, TARGET, head}  # a person's commits are never deleted


def test_a_subject_that_merely_reads_like_a_forward_drops_no_fix(repo, bot, start):
    repo.commit(SOURCE, {"app.txt": "security fix\n"}, "Fix it")
    repo.commit(TARGET, {"app.txt": "unrelated\n"}, f"Merge {SOURCE} into {TARGET}: prepare the file first")

    assert bot.forward(SOURCE, "--to", TARGET).statuses in (["proposed"], ["conflict"])
