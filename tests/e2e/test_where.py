"""`mergebot where`."""
import pytest

OLD, MID, NEW = "release/1.0", "release/2.0", "main"
TEXT = "".join(f"line {number}\n" for number in range(30))
FIXED = TEXT.replace("line 5\n", "fixed\n")


@pytest.fixture(autouse=True)
def chain(repo):
    repo.commit(OLD, {"app.txt": TEXT}, "Start")
    repo.commit(MID, {"two.txt": "two\n"}, "Open 2.0", start=OLD)
    repo.commit(NEW, {"mergebot.yml": "branches: {flow: chain, states: {release/1.0: open}}\n"}, start=MID)


def where(bot, change):
    run = bot.run("where", change, "--json")
    assert run.code == 0, run
    return {spot["name"]: spot for spot in run.json["branches"] + run.json["releases"]}


def fates(bot, change):
    return {name: spot["status"] + ", edited" * spot["edited_since"] for name, spot in where(bot, change).items()}


def test_a_fix_is_followed_through_a_release_a_revert_and_its_return(repo, bot):
    repo.git("tag", "v1.0.0", OLD)
    fix = repo.commit(OLD, {"app.txt": FIXED}, "Fix it (#7)")
    repo.git("tag", "v1.0.1", OLD)
    assert where(bot, "#7")[NEW]["waits_for"]["target"] == MID
    bot.forward(OLD)
    revert = repo.commit(MID, {"app.txt": TEXT}, f'Revert "Fix it"\n\nThis reverts commit {fix}.\n')
    repo.git("tag", "v2.0.0", MID)

    assert fates(bot, "#7") == {OLD: "held", MID: "reverted", NEW: "held",
                                "v1.0.0": "absent", "v1.0.1": "held", "v2.0.0": "reverted"}
    assert where(bot, fix)["v2.0.0"]["reverted_by"] == revert
    repo.commit(MID, {"app.txt": FIXED}, f"Reapply it\n\nThis reverts commit {revert}.\n")
    assert fates(bot, fix)[MID] == "held"


@pytest.mark.parametrize("files, fate", [
    ({"app.txt": TEXT}, "lost"),
    ({"app.txt": TEXT.replace("line 5\n", "their own\n")}, "held, edited"),
    ({"app.txt": FIXED + "more\n"}, "held"),
    ({"app.txt": None, "moved.txt": FIXED}, "held, edited"),
    ({"app.txt": None, "moved.txt": TEXT}, "lost"),
    ({"app.txt": None}, "held, edited"),
])
def test_a_merge_holds_a_fix_only_if_it_kept_its_edits(repo, bot, files, fate):
    fix = repo.commit(OLD, {"app.txt": FIXED}, "Fix it")
    repo.commit(MID, files, "Merge by hand", merge=[OLD])
    repo.git("tag", "v2.0.0", MID)

    found = fates(bot, fix)

    assert (found[MID], found["v2.0.0"]) == (fate, fate)


def test_later_work_on_its_lines_is_only_a_remark(repo, bot):
    fix = repo.commit(OLD, {"app.txt": FIXED}, "Fix it")
    bot.forward(OLD)
    repo.commit(NEW, {"app.txt": FIXED.replace("fixed", "better")})

    assert fates(bot, fix) == {OLD: "held", MID: "held", NEW: "held, edited"}
    assert "  held      main  its lines were edited or moved since\n" in bot.run("where", fix).stdout


@pytest.mark.parametrize("merged", [{"app.txt": TEXT}, {"app.txt": TEXT, "more.txt": "more\n"}])
def test_later_work_does_not_hide_that_a_merge_dropped_a_fix(repo, bot, merged):
    fix = repo.commit(OLD, {"app.txt": FIXED}, "Fix it")
    repo.commit(MID, merged, "Merge by hand", merge=[OLD])
    repo.commit(MID, {"app.txt": TEXT.replace("line 5\n", "their own\n")})
    assert fates(bot, fix)[MID] == "lost"

    repo.commit(MID, {"app.txt": FIXED}, f"Again\n\n(cherry picked from commit {fix})\n")
    repo.commit(MID, {"app.txt": FIXED.replace("fixed", "better")})
    assert fates(bot, fix)[MID] == "held, edited"


def test_a_fix_that_a_release_had_lost_does_not_return_with_a_move_of_its_file(repo, bot):
    fix = repo.commit(NEW, {"app.txt": FIXED}, "Fix it")
    repo.git("tag", "v3.0.0", repo.commit(NEW, {"app.txt": TEXT}, "Tidy up"))
    repo.commit(NEW, {"app.txt": None, "moved.txt": TEXT})
    assert fates(bot, fix)[NEW] == "lost"

    repo.git("tag", "v3.1.0", repo.commit(NEW, {"app.txt": FIXED, "moved.txt": None}, "Start over"))
    repo.commit(NEW, {"app.txt": FIXED.replace("fixed", "better")})
    assert fates(bot, fix)[NEW] == "held, edited"


def test_the_first_commit_is_a_change_like_any_other(repo, bot):
    root = repo.tip(OLD)
    repo.commit(NEW, {"app.txt": FIXED})

    assert fates(bot, root) == {OLD: "held", MID: "held", NEW: "held, edited"}


def test_a_cherry_pick_is_named_and_half_of_one_is_not_held(repo, bot):
    fix = repo.commit(NEW, {"app.txt": FIXED, "test.txt": "test\n"}, "Fix it")
    message = f"Backport\n\n(cherry picked from commit {fix})\n"
    copy = repo.commit(MID, {"app.txt": FIXED, "test.txt": "test\n"}, message)
    repo.commit(OLD, {"test.txt": "test\n"}, message)

    found = where(bot, fix)

    assert [found[name]["status"] for name in (OLD, MID, NEW)] == ["differs", "held", "held"]
    assert (found[MID]["cherry_pick"], found[NEW]["cherry_pick"]) == (copy, None)


def test_a_release_only_change_is_left_out_before_and_after_the_forward(repo, bot):
    pin = repo.commit(OLD, {"app.txt": FIXED}, "Pin\n\nRelease-Only: true\n")
    before = fates(bot, pin)
    bot.forward(OLD)

    assert repo.contains(NEW, pin)
    assert before == fates(bot, pin) == {OLD: "held", MID: "left-out", NEW: "left-out"}


def test_people_get_many_releases_in_a_line_and_titles_as_text(repo, bot):
    fix = repo.commit(OLD, {"app.txt": FIXED}, "Fix \x1b[2Jit")
    for patch in range(11):
        repo.git("tag", f"v1.0.{patch}", OLD if patch else f"{OLD}^")
    repo.commit(MID, {"app.txt": "other\n"})

    title, rest = bot.run("where", fix).stdout.split("\n", 1)

    assert title.startswith(f"{fix[:10]} Fix ") and "\x1b" not in title
    assert rest == """
Branches
  held      release/1.0
  waiting   release/2.0  for release/1.0 -> release/2.0: the merge clashes in app.txt
  waiting   main  for release/1.0 -> release/2.0: the merge clashes in app.txt

Releases
  absent    v1.0.0
  held      all 10 from v1.0.1 to v1.0.10
"""


@pytest.mark.parametrize("name", ["#404", "#x", "nothing", ""])
def test_what_names_no_change_is_refused(bot, name):
    run = bot.run("where", name)

    assert (run.code, run.stdout) == (2, "") and name in run.stderr


def test_a_pull_request_is_not_merged_yet_and_then_stuck_behind_another(github, origin, hosted, hosted_bot):
    old, new = "branch-25.10", "branch-25.12"
    origin.commit("topic", {"app.txt": "fixed\n"}, "Fix it", start=old)
    origin.commit(new, {"app.txt": "other\n"})
    hosted.open_pull("topic", old, "Fix it")
    assert "not merged yet" in hosted_bot.run("where", "#1").stdout
    hosted.merge_pull(1, "merge")
    hosted_bot.forward(old)

    found = where(hosted_bot, "#1")
    github.fail("GET", r"/repos/", status=500, times=1000)

    assert (found[old]["status"], found[new]["waits_for"]["pull_request"]) == ("held", 2)
    assert fates(hosted_bot, "#1") == {old: "held", new: "waiting"}
