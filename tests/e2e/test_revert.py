"""`mergebot revert` in a repository without a forge."""
import random
import subprocess

import pytest

from support.repo import Repo, git_environment

OLD, MID, MAIN = "release/1.0", "release/2.0", "main"
GOOD, BAD = "one\ntwo\nthree\n", "one\nBAD\nthree\n"
SETTINGS = "branches: {last: main, flow: chain}\n"


@pytest.fixture
def chain(repo):
    repo.commit(OLD, {"app.txt": GOOD}, "Start")
    repo.commit(MID, {"feature.txt": "new\n"}, "Add a feature", start=OLD)
    repo.commit(MAIN, {"mergebot.yml": SETTINGS}, "Set up the bot", start=MID)


@pytest.fixture
def bad(repo, chain):
    """A bad change that has gone through all three branches."""
    bad = repo.commit(OLD, {"app.txt": BAD}, "Shout (#7)")
    repo.merge(MID, OLD)
    repo.merge(MAIN, MID)
    return bad


def revert(bot, change, *args, reason="it breaks the build"):
    return bot.run("--json", "revert", change, "--reason", reason, *args)


def outcome(run):
    return [(result["target"], result["status"]) for result in run.results]


def texts(repo):
    return [repo.read(branch, "app.txt") for branch in (OLD, MID, MAIN)]


def test_a_revert_is_proposed_once_on_the_oldest_branch_and_flows_on_when_merged(repo, bot, bad):
    before = repo.branches()
    assert outcome(revert(bot, bad, "--dry-run")) == [(OLD, "proposed"), (MID, "waiting"), (MAIN, "waiting")]
    assert repo.branches() == before

    first, second = revert(bot, bad[:8]), revert(bot, "#7")

    commit = first.results[0]["commit"]
    assert (first.code, first.results) == (0, second.results)
    assert repo.branches() == before | {f"mergebot/revert/{bad[:12]}--{OLD}": commit}
    assert repo.message(commit).startswith(
        f'Revert "Shout"\n\nThis reverts commit {bad}.\n\nReverts #7 as it breaks the build\n\nMergebot-Tree: ')

    repo.branch(OLD, commit)
    assert outcome(revert(bot, bad)) == [(OLD, "up-to-date"), (MID, "waiting"), (MAIN, "waiting")]
    bot.forward(OLD)
    assert revert(bot, bad).statuses == ["up-to-date"] * 3
    assert (texts(repo), repo.branches().keys()) == ([GOOD] * 3, before.keys())


def test_a_change_leaves_three_branches_comes_back_and_leaves_again(repo, bot, bad):
    out = revert(bot, bad, "--merge")
    assert (out.statuses, texts(repo)) == (["merged"] * 3, [GOOD] * 3)

    back = revert(bot, out.results[0]["commit"], "--merge")
    assert (back.statuses, texts(repo)) == (["merged"] * 3, [BAD] * 3)

    assert (revert(bot, bad, "--merge").statuses, texts(repo)) == (["merged"] * 3, [GOOD] * 3)


def test_a_change_stays_out_when_its_lines_are_edited_later(repo, bot, bad):
    revert(bot, bad, "--merge")
    repo.commit(MAIN, {"app.txt": "one\n2\nthree\n"})

    assert revert(bot, bad).statuses == ["up-to-date"] * 3


def test_a_change_that_came_back_unannounced_is_only_proposed(repo, bot, bad):
    revert(bot, bad, "--merge")
    repo.commit(MAIN, {"app.txt": BAD, "more.txt": "more\n"}, "Try again")

    assert revert(bot, bad, "--merge").statuses == ["up-to-date", "up-to-date", "proposed"]


def test_what_a_partial_revert_left_is_proposed(repo, bot, chain):
    tree = repo.tree(MAIN)
    bad = repo.commit(MAIN, {"app.txt": BAD, "extra.txt": "extra\n"}, "Shout")
    repo.commit(MAIN, {"extra.txt": None}, f"Drop the extra\n\nThis reverts commit {bad} in part.")

    result = revert(bot, bad, "--merge").result

    assert (result["status"], repo.tree(result["commit"])) == ("proposed", tree)


def test_a_smaller_copy_that_was_reverted_is_out(repo, bot, chain):
    bad = repo.commit(MAIN, {"app.txt": BAD, "feature.txt": None}, "Shout")
    copy = repo.commit(OLD, {"app.txt": BAD}, f"Shout\n\n(cherry picked from commit {bad})")
    repo.commit(OLD, {"app.txt": GOOD, "notes.txt": "sorry\n"}, f"Calm down\n\nThis reverts commit {copy}.")

    assert revert(bot, bad, "--branch", OLD).statuses == ["up-to-date"]


def test_a_number_that_two_changes_bear_is_refused(repo, bot, bad):
    other = repo.commit(MAIN, {"extra.txt": "extra\n"}, "Add more (#7)")

    run = revert(bot, "#7", "--merge")

    assert run.code == 2 and f"both {bad[:12]} and {other[:12]} name #7" in run.json["error"]


def test_a_revert_on_a_middle_branch_stays_there_and_the_newer_one_then_needs_its_own(repo, bot, bad):
    assert outcome(revert(bot, bad, "--merge", "--branch", MID)) == [(MID, "merged")]
    assert outcome(revert(bot, bad, "--dry-run")) == [(OLD, "proposed"), (MID, "up-to-date"), (MAIN, "proposed")]
    bot.forward(OLD)
    assert repo.contains(MAIN, MID) and texts(repo) == [BAD, GOOD, BAD]

    revert(bot, bad, "--merge")
    bot.forward(OLD)

    assert texts(repo) == [GOOD] * 3


def test_a_proposal_for_one_branch_is_not_reused_for_all(repo, bot, bad):
    revert(bot, bad, "--branch", OLD)
    repo.commit(OLD, {"other.txt": "other\n"})

    assert "Release-Only" not in repo.message(revert(bot, bad).results[0]["commit"])


@pytest.mark.parametrize("message", ["Shout (#7)", "Backport\n\n(cherry picked from commit {})", "Other words"])
def test_a_cherry_pick_gets_a_revert_of_its_own(repo, bot, chain, message):
    bad = repo.commit(OLD, {"app.txt": BAD}, "Shout (#7)")
    copy = repo.commit(MAIN, {"app.txt": BAD}, message.format(bad))

    assert outcome(revert(bot, bad, "--merge")) == [(OLD, "merged"), (MAIN, "merged")]
    assert f"This reverts commit {copy}." in repo.message(MAIN)
    bot.forward(OLD)
    assert texts(repo) == [GOOD] * 3


def test_a_squash_of_several_cherry_picks_loses_only_the_change_and_is_reviewed(repo, bot, chain):
    picks = [repo.commit(MAIN, {"app.txt": BAD}, "Shout"), repo.commit(MAIN, {"fix.txt": "fixed\n"}, "Fix it")]
    repo.commit(OLD, {"app.txt": BAD, "fix.txt": "fixed\n"},
                "Backports\n\n" + "".join(f"(cherry picked from commit {pick})\n" for pick in picks))

    run = revert(bot, picks[0], "--merge")

    assert outcome(run) == [(OLD, "proposed"), (MAIN, "merged")]
    assert [repo.read(run.results[0]["commit"], path) for path in ("app.txt", "fix.txt")] == [GOOD, "fixed\n"]


def test_a_branch_that_merely_looks_like_the_change_is_left_alone(repo, bot, chain):
    repo.commit(OLD, {"other.txt": "other\n"})
    removal = repo.commit(MAIN, {"feature.txt": None}, "Remove the feature")

    assert outcome(revert(bot, removal)) == [(MAIN, "proposed")]


@pytest.mark.parametrize("settings, expected", [
    ("flow: to-last", [(OLD, "merged"), (MID, "merged"), (MAIN, "merged")]),
    (f"flow: chain, states: {{{OLD}: closed}}", [(MID, "merged"), (MAIN, "merged")]),
    (f"flow: chain, states: {{{OLD}: frozen}}", [(OLD, "proposed"), (MID, "waiting"), (MAIN, "waiting")]),
])
def test_the_flow_and_the_states_decide_where_it_is_reverted(repo, bot, bad, settings, expected):
    repo.commit(MAIN, {"mergebot.yml": f"branches: {{last: main, {settings}}}\n"})

    assert outcome(revert(bot, bad, "--merge")) == expected
    assert texts(repo) == [GOOD if (branch, "merged") in expected else BAD for branch in (OLD, MID, MAIN)]


def test_a_forward_merge_is_refused_and_its_commits_are_offered(repo, bot, bad):
    later = repo.commit(OLD, {"fix.txt": "fixed\n"}, "Fix it")
    by_hand = repo.tip(MID)
    by_bot = bot.forward(OLD).results[0]["commit"]
    before = repo.branches()

    for merge, offer in ((by_hand, f"{bad[:12]} (Shout (#7))"), (by_bot, f"{later[:12]} (Fix it)")):
        run = revert(bot, merge)
        assert run.code == 2 and "out for good" in run.stderr and offer in run.stderr
    assert repo.branches() == before


@pytest.mark.parametrize("args, words", [
    (["#8"], "no commit's subject names #8"), (["#x"], "no pull request's number"), (["f00"], "names no single commit"),
    ([f"{OLD}~1"], "first commit"), ([OLD, "--branch", "gone"], "does not exist"),
    ([f"{MAIN}~1", "--branch", OLD], "has never held"), ([OLD, "--reason", " "], "needs a reason"),
])
def test_bad_input_is_refused_with_its_cause(bot, bad, args, words):
    run = revert(bot, *args)

    assert run.code == 2 and words in run.json["error"]


def test_the_commands_for_a_conflict_make_the_revert(repo, bot, chain, tmp_path):
    repo.commit("topic", {"app.txt": BAD}, "Shout", start=MAIN)
    repo.commit("topic", {"extra.txt": "extra\n"}, "Add more")
    merge = repo.merge(MAIN, "topic", "Merge pull request #7 from acme/topic\n\nIt's $(loud)")
    repo.commit(MAIN, {"app.txt": "one\nWORSE\nthree\n"})
    repo.git("clone", "--quiet", ".", str(tmp_path / "clone"))

    run = revert(bot, "#7", "-C", str(tmp_path / "clone"))

    assert (run.code, run.statuses, run.result["conflicts"]) == (1, ["conflict"], ["app.txt"])
    script = run.result["commands"].replace("# edit", "echo mended >app.txt; git add app.txt # edit")
    subprocess.run(["sh", "-c", script], cwd=tmp_path / "clone", env=git_environment(), check=True, capture_output=True)
    assert (repo.read(MAIN, "app.txt"), repo.read(MAIN, "extra.txt")) == ("mended\n", None)
    assert repo.message(MAIN).startswith(f'Revert "It\'s $(loud)"\n\nThis reverts commit {merge}.')
    assert revert(bot, "#7").statuses == ["up-to-date"]


def test_a_conflict_that_the_rules_settle_is_proposed(repo, bot, chain):
    bad = repo.commit(MAIN, {"app.txt": "call(fast=True, size=1)\n"}, start=repo.commit(
        MAIN, {"app.txt": "call(fast=False, size=1)\n"}))
    repo.commit(MAIN, {"app.txt": "call(fast=True, size=2)\n"})

    result = revert(bot, bad, "--merge").result

    assert (result["status"], repo.read(result["commit"], "app.txt")) == ("proposed", "call(fast=False, size=2)\n")


def test_it_signs_off_where_the_project_does_and_warns_of_a_release(repo, bot, chain):
    repo.git("tag", "v1.0.0", OLD)
    bad = repo.commit(OLD, {"app.txt": BAD}, "Shout\n\nSigned-off-by: Maintainer <maintainer@example.com>")
    repo.git("tag", "v1.0.1", OLD)

    run = revert(bot, bad)

    assert "\n\nSigned-off-by: mergebot <mergebot@noreply.invalid>\n" in repo.message(run.result["commit"])
    assert "released, in v1.0.1" in run.stderr and "v1.0.1" in run.result["reason"]


def test_a_revert_that_git_makes_cleanly_has_the_same_tree(repo, bot, tmp_path):
    rng = random.Random(5)
    files = {f"src/{name}.txt": [f"{name} {line}\n" for line in range(30)] for name in "abc"}
    commits = [repo.commit(MAIN, {path: "".join(lines) for path, lines in files.items()})]
    for step in range(14):
        path = rng.choice(sorted(files))
        edits = {}
        if step % 5 == 4:
            edits[path] = None
            lines, path = files.pop(path), f"lib/{step}.txt"
            files[path] = lines
        start = rng.randrange(24)
        files[path][start:start + rng.randrange(4)] = [f"step {step}\n"]
        commits.append(repo.commit(MAIN, edits | {path: "".join(files[path])}, f"Step {step}"))
    repo.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")

    same = 0
    for commit in commits[1:]:
        clone.git("reset", "--quiet", "--hard")
        is_clean = clone.run("revert", "--no-commit", commit).returncode == 0
        result = revert(bot, commit).result
        if is_clean and result["status"] != "conflict":
            assert repo.tree(result["commit"]) == clone.git("write-tree"), commit
            same += 1
        else:
            assert is_clean or result["conflicts"], commit
    assert same >= 7
