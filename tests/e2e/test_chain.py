"""Which branches form the chain and where each flows, on small histories of each shape."""
import itertools

import pytest

from support import repo as support_repo

FILES = itertools.count()


def work(repo, branch, message="Fix something", **where):
    return repo.commit(branch, {f"file{next(FILES)}": "text\n"}, message, **where)


def cut(repo, *branches, start="main"):
    """Cuts branches that each have a commit of their own."""
    if start not in repo.branches():
        work(repo, start)
    for branch in branches:
        work(repo, branch, start=start)


def fix(repo, *path, message=None):
    """Commits on the first branch, and merges it along the others."""
    work(repo, path[0])
    for source, target in zip(path, path[1:]):
        repo.merge(target, source, message)


def declare(repo, branch, version, **where):
    repo.commit(branch, {"VERSION": f"{version}\n"}, f"Set version {version}", **where)


def release(repo, branch, tag):
    work(repo, branch)
    repo.git("tag", tag, branch)


def set_default(repo, branch):
    repo.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")


def configure(repo, branches):
    repo.commit("main", {"mergebot.yml": f"branches: {{{branches}}}\n"})


def plan(bot, source, *args):
    run = bot.forward(source, "--dry-run", *args)
    assert run.code in (0, 1), run
    return run


def targets(bot, source, *args):
    return [result["target"] for result in plan(bot, source, *args).results]


def reasons(bot, source, *args):
    return "\n".join(plan(bot, source, *args).json["chain"]["reasons"])


def refusal(bot, source, *args):
    run = bot.forward(source, *args)
    assert run.code == 2, run
    return str(run.json["error"])


@pytest.fixture
def a_year_passes(monkeypatch):
    def advance():
        monkeypatch.setattr(support_repo, "CLOCK", itertools.count(next(support_repo.CLOCK) + 365 * 86400, 60))
    return advance


def test_with_no_history_each_branch_flows_to_the_next_by_number(repo, bot):
    cut(repo, "branch-0.9", "branch-21.06", "branch-0.10", "branch-0.10-hotfix", "branch-21.06-merge-0.10")

    chain = plan(bot, "branch-0.9").json["chain"]

    assert chain["branches"] == ["branch-0.9", "branch-0.10", "branch-21.06", "main"]
    assert chain["flow"] == "chain"
    assert targets(bot, "branch-0.9") == ["branch-0.10", "branch-21.06", "main"]
    assert targets(bot, "main") == []
    assert "branches.pattern" in refusal(bot, "branch-0.10-hotfix")


def test_a_stray_in_another_scheme_is_no_link(repo, bot):
    cut(repo, "release/1.0", "release/1.1", "v2.0")

    assert targets(bot, "release/1.0") == ["release/1.1", "main"]
    assert "v2.0 is no link" in refusal(bot, "v2.0")


def test_a_default_branch_with_a_number_keeps_its_place(repo, bot):
    cut(repo, "4.x", "5.x", "5.next")
    set_default(repo, "5.x")

    assert targets(bot, "4.x") == ["5.x", "5.next"]


def test_a_development_branch_that_is_not_the_default_is_last_once_history_shows_it(repo, bot):
    cut(repo, "10.x", "11.x", start="master")
    set_default(repo, "11.x")
    for _ in range(5):
        work(repo, "master")
    assert targets(bot, "10.x") == ["11.x"]

    fix(repo, "11.x", "master", message="Merge branch '11.x'")

    assert targets(bot, "10.x") == ["11.x", "master"]


def test_a_default_branch_with_a_lower_version_gets_nothing_unless_named(repo, bot):
    declare(repo, "main", "24.08.00")
    declare(repo, "branch-24.10", "24.10.00", start="main")
    declare(repo, "branch-24.12", "24.12.00", start="branch-24.10")

    assert targets(bot, "branch-24.10") == ["branch-24.12"]
    assert targets(bot, "branch-24.12") == []
    assert "only receives releases" in reasons(bot, "branch-24.10")
    assert "only receives releases" in reasons(bot, "branch-24.10", "--to", "main")


@pytest.mark.parametrize("sign", ["tag", "message", "tree"])
def test_a_default_branch_whose_history_is_releases_gets_nothing(repo, bot, sign):
    work(repo, "main")
    for older, line in [("main", "1.0"), ("branch-1.0", "1.1")]:
        cut(repo, f"branch-{line}", start=older)
        repo.merge("main", f"branch-{line}", f"Release {line}.0" if sign == "message" else None)
        if sign != "tree":
            work(repo, "main", "Stamp")
        if sign == "tag":
            repo.git("tag", f"v{line}.0", "main")
    cut(repo, "branch-1.2", start="branch-1.1")

    assert targets(bot, "branch-1.1") == ["branch-1.2"]
    assert "its history is releases" in reasons(bot, "branch-1.1")


def test_a_default_branch_that_stands_at_its_first_merged_release_gets_nothing_until_work_goes_on(repo, bot):
    for _ in range(5):
        work(repo, "main")
    cut(repo, "branch-1.0", "branch-1.1")
    repo.git("tag", "v1.0.0", repo.merge("main", "branch-1.0"))
    assert targets(bot, "branch-1.1") == []

    for _ in range(4):
        work(repo, "main")

    assert targets(bot, "branch-1.1") == ["main"]


def test_the_bots_own_forwards_do_not_change_the_chain(repo, bot):
    cut(repo, "release/1.0", "release/1.1")
    for _ in range(3):
        work(repo, "release/1.0")
        assert [result["target"] for result in bot.forward("release/1.0").results] == ["release/1.1", "main"]
    cut(repo, "release/1.2", start="release/1.1")
    repo.git("tag", "v1.1.0", "main")

    assert targets(bot, "release/1.0") == ["release/1.1", "release/1.2", "main"]


@pytest.mark.parametrize("message", [None, "Bring the fixes over"])
@pytest.mark.parametrize("path", [["1.1.x", "main"], ["main"]])
def test_the_flow_is_that_of_past_merges_by_message_or_by_ancestry(repo, bot, path, message):
    cut(repo, "1.0.x", "1.1.x")
    work(repo, "main")
    fix(repo, "1.0.x", *path, message=message)

    assert targets(bot, "1.0.x") == path
    assert "so do the recent merges" in reasons(bot, "1.0.x")


def test_merges_that_a_new_branch_inherits_from_main_are_not_its_own(repo, bot):
    for line in ["1.0", "1.1", "1.2"]:
        work(repo, "main")
        cut(repo, f"stable/{line}")
        work(repo, "main")
        fix(repo, f"stable/{line}", "main", message=f"Merge pull request #1 from acme/stable/{line}")

    assert targets(bot, "stable/1.0") == ["main"]
    assert plan(bot, "stable/1.0").json["chain"]["flow"] == "to-last"


def test_a_new_scheme_brings_its_own_flow(repo, bot):
    cut(repo, "branch-25.08", "branch-25.10")
    for _ in range(5):
        fix(repo, "branch-25.08", "branch-25.10")
    cut(repo, "release/25.12")
    work(repo, "main")
    fix(repo, "release/25.12", "main")
    cut(repo, "release/26.02")

    assert targets(bot, "release/25.12") == ["main"]


def test_one_exception_does_not_break_a_habit_but_two_start_a_new_one(repo, bot):
    cut(repo, "v1.0", "v1.1")
    work(repo, "main")
    for _ in range(4):
        fix(repo, "v1.0", "v1.1", "main")

    fix(repo, "v1.0", "main")
    assert targets(bot, "v1.0") == ["v1.1", "main"]
    fix(repo, "v1.0", "main")
    assert targets(bot, "v1.0") == ["main"]


def test_a_history_that_contradicts_itself_is_refused_where_it_matters(repo, bot):
    cut(repo, "v1.0", "v1.1")
    work(repo, "main")
    fix(repo, "v1.0", "main")
    fix(repo, "v1.0", "v1.1")

    assert "branches.flow" in refusal(bot, "v1.0")
    assert targets(bot, "v1.1") == ["main"]


def test_a_project_that_took_to_cherry_picking_is_told_so(repo, bot, a_year_passes):
    cut(repo, "release_v1.0", "release_v1.1")
    fix(repo, "release_v1.0", "release_v1.1")
    assert "cherry-picks" not in reasons(bot, "release_v1.0")

    a_year_passes()
    work(repo, "release_v1.1", f"Fix\n\n(cherry picked from commit {work(repo, 'main')})")

    assert "cherry-picks" in reasons(bot, "release_v1.0")


def test_a_released_line_is_closed_once_its_successor_is_released(repo, bot):
    cut(repo, "5.4", "6.0", "6.1")
    release(repo, "6.0", "v6.0.0")
    release(repo, "6.1", "v6.1.0-RC1")
    assert targets(bot, "5.4") == ["6.0", "6.1", "main"]

    release(repo, "6.1", "v6.1.0")

    assert targets(bot, "5.4") == ["6.1", "main"]
    assert "6.0 is closed" in reasons(bot, "5.4")
    assert targets(bot, "6.0") == ["6.1", "main"]
    assert targets(bot, "5.4", "--to", "6.0") == ["6.0"]


@pytest.mark.parametrize("ending", ["gone round", "time"])
def test_a_superseded_line_stays_open_while_it_still_forwards(repo, bot, a_year_passes, ending):
    cut(repo, "5.4", "6.0", "6.1")
    for line in ["5.4", "6.0", "6.1"]:
        release(repo, line, f"v{line}.0")
    fix(repo, "5.4", "6.0", "6.1")
    assert targets(bot, "5.4") == ["6.0", "6.1", "main"]

    if ending == "time":
        a_year_passes()
        work(repo, "main")
    else:
        fix(repo, "5.4", "6.1")

    assert targets(bot, "5.4") == ["6.1", "main"]


def test_a_line_that_was_abandoned_unreleased_is_closed(repo, bot, a_year_passes):
    cut(repo, "branch-0.19", "branch-0.20", "branch-21.06")
    a_year_passes()
    release(repo, "branch-21.06", "v21.06.00")

    assert targets(bot, "branch-0.19") == ["branch-21.06", "main"]


def test_of_twins_the_link_is_the_one_that_the_next_contains(repo, bot):
    cut(repo, "branch-25.10", "branch-25.12")
    cut(repo, "release/25.12", start="branch-25.12")
    work(repo, "main")
    repo.merge("main", "release/25.12")
    work(repo, "release/25.12")  # now only its twin's tip is in main

    assert plan(bot, "release/25.12").json["chain"]["branches"] == ["branch-25.10", "release/25.12", "main"]
    assert "its twin release/25.12" in refusal(bot, "branch-25.12")


def test_twins_that_cannot_be_told_apart_stop_a_forward_until_one_is_skipped(repo, bot):
    cut(repo, "branch-25.10", "branch-25.12", "release/25.12")
    assert "branch-25.12 and release/25.12 are twins" in refusal(bot, "branch-25.10")

    configure(repo, "skip: [branch-25.12]")

    assert targets(bot, "branch-25.10") == ["release/25.12", "main"]


@pytest.mark.parametrize("sign", ["version", "tag"])
def test_an_old_branch_that_swallowed_a_much_newer_one_is_held(repo, bot, sign):
    declare(repo, "main", "1.0.0")
    cut(repo, "branch-1.0", "branch-1.1", "branch-3.0")
    if sign == "version":
        declare(repo, "branch-3.0", "3.0.0")
    else:
        release(repo, "branch-3.0", "v3.0.0")
    repo.merge("branch-1.0", "branch-3.0")
    before = repo.branches()

    for args in [[], ["--to", "branch-1.1"]]:
        result = bot.forward("branch-1.0", *args).results[0]
        assert result["status"] == "conflict"
        assert "3.0.0" in result["reason"]
        assert repo.tip("branch-1.1") == before["branch-1.1"]
    assert bot.forward("branch-1.0", "--to", "branch-1.1", "--allow-newer").statuses == ["merged"]


@pytest.mark.parametrize("version", ["1.0.0", "1.1.0", "7.0.0"])
def test_a_branch_just_cut_or_a_version_that_never_changes_is_no_swallowing(repo, bot, version):
    declare(repo, "main", version)
    cut(repo, "branch-1.0")
    repo.branch("branch-1.1", "branch-1.0")
    work(repo, "branch-1.0")

    assert bot.forward("branch-1.0", "--to", "branch-1.1").statuses == ["merged"]


def test_an_older_or_missing_target_is_refused_and_nothing_moves(repo, bot):
    cut(repo, "release/1.9", "release/1.10")
    before = repo.branches()

    assert "release/1.9 is older than release/1.10" in refusal(bot, "release/1.10", "--to", "release/1.9")
    assert "release/1.10 is older than main" in refusal(bot, "main", "--to", "release/1.10")
    assert "'release/2.0' does not exist" in refusal(bot, "release/1.9", "--to", "release/2.0")
    assert repo.branches() == before


@pytest.mark.parametrize("settings, source, expected", [
    (r"pattern: 'train/(?<version>\d+)'", "train/9", ["train/10", "main"]),
    ("list: [lts, v1.1, v1.0, next]", "lts", ["v1.1", "v1.0", "next"]),
    ("list: [lts, v1.1]", "lts", ["v1.1", "main"]),
    ("last: next", "v1.0", ["v1.1", "v1.2", "next"]),
    ("last: v1.1", "v1.0", ["v1.1"]),
    ("last: ''", "v1.0", ["v1.1", "v1.2"]),
    ("flow: to-last", "v1.0", ["main"]),
    ("skip: [v1.1]", "v1.0", ["v1.2", "main"]),
    ("skip: [v1.1]", "v1.1", ["v1.2", "main"]),
    ("skip: [main]", "v1.0", ["v1.1", "v1.2"]),
    ("states: {v1.1: closed}", "v1.0", ["v1.2", "main"]),
])
def test_the_configuration_overrides(repo, bot, settings, source, expected):
    cut(repo, "v1.0", "v1.1", "v1.2", "train/9", "train/10", "lts", "next")
    configure(repo, settings)

    assert targets(bot, source) == expected


def test_the_configuration_overrides_history_too(repo, bot):
    cut(repo, "v1.0", "v1.1", "v1.2")
    release(repo, "v1.1", "1.1.0")
    release(repo, "v1.2", "1.2.0")
    work(repo, "main")
    fix(repo, "v1.0", "main")
    assert targets(bot, "v1.0") == ["main"]

    configure(repo, "flow: chain, states: {v1.1: open}")

    assert targets(bot, "v1.0") == ["v1.1", "v1.2", "main"]


def test_a_frozen_branch_gets_a_proposal(repo, bot):
    cut(repo, "v1.0", "v1.1")
    configure(repo, "states: {v1.1: frozen}")
    before = repo.tip("v1.1")

    assert bot.forward("v1.0").statuses[0] == "proposed"
    assert bot.forward("v1.0", "--to", "v1.1").statuses == ["proposed"]
    assert repo.tip("v1.1") == before


@pytest.mark.parametrize("settings, args, words", [
    ("last: gone", [], "branches.last names 'gone'"),
    ("list: [v1.0, gone]", [], "branches.list names 'gone'"),
    ("list: [v1.1, v1.0]", ["--to", "v1.1"], "v1.1 is older than v1.0"),
    ("pattern: '(?<version>.+)'", [], "holds no number"),
])
def test_a_configuration_that_does_not_fit_is_refused(repo, bot, settings, args, words):
    cut(repo, "v1.0", "v1.1")
    configure(repo, settings)

    assert words in refusal(bot, "v1.0", *args)
