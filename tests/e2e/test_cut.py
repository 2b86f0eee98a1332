"""`mergebot release cut`, in both models."""
import pytest

from standin.github import BOT
from support.bot import Bot
from support.repo import Repo

OLD, NEW, NEXT = "branch-25.10", "branch-25.12", "branch-26.02"
EARLIER, RELEASE = "release/25.10", "release/25.12"
BUMP = f"mergebot/cut/{RELEASE}-on-main"
WORKFLOW = ".github/workflows/build.yml"


def files(version, ref):
    return {"VERSION": f"{version}\n",
            WORKFLOW: f"jobs:\n  build:\n    uses: acme/shared-workflows/.github/workflows/build.yml@{ref}\n"}


def cut(bot, *args):
    return bot.run("--json", "release", "cut", *args)


def outcomes(run):
    return [(result["target"], result["status"]) for result in run.results]


def build_line_by_line(repo):
    repo.commit(OLD, files("25.10.00", OLD) | {"api.py": "# deprecated in 25.12\n"}, "Start")
    repo.commit(NEW, files("25.12.00", NEW), "Update to 25.12", start=OLD)
    repo.git("symbolic-ref", "HEAD", f"refs/heads/{NEW}")


def build_trunk(repo):
    repo.commit("main", files("25.10.00", "main") | {"app.txt": "one\n"}, "Start")
    repo.commit(EARLIER, files("25.10.00", EARLIER), f"Prepare {EARLIER}", start="main")
    repo.commit("main", {"VERSION": "25.12.00\n"}, "Update to 25.12")
    repo.commit("main", {}, f"Merge branch '{EARLIER}'", merge=[EARLIER])


@pytest.fixture
def hosted(github):
    return github.create_repo("acme/app")


@pytest.fixture
def origin(hosted):
    return Repo(hosted.git_dir)


def test_the_next_branch_is_pushed_with_its_bump_once_and_joins_the_chain(repo, bot):
    build_line_by_line(repo)
    before = repo.branches()

    plan = bot.run("release", "cut", "--dry-run", "--alpha-tag")
    assert "-25.12.00\n+26.02.00\n" in plan.stdout and "api.py:1: # deprecated in 25.12" in plan.stdout
    assert (plan.code, repo.branches(), repo.git("tag")) == (0, before, "")

    first = cut(bot, "--alpha-tag")
    assert (first.code, outcomes(first), first.result["commit"]) == (0, [(NEXT, "merged")], repo.tip(NEXT))
    assert {path: repo.read(NEXT, path) for path in files("", "")} == files("26.02.00", NEXT)
    assert [(left["path"], left["line"]) for left in first.json["left"]] == [("api.py", 1)]
    assert (repo.parents(NEXT), repo.tip("v26.02.00a^{}")) == ([before[NEW]], repo.tip(NEXT))

    repo.commit(NEXT, {"feature.txt": "new\n"})
    for again in (cut(bot), cut(bot, "v26.2", "--alpha-tag")):
        assert (again.code, outcomes(again)) == (0, [(NEXT, "up-to-date")])
    assert repo.branches().keys() == {OLD, NEW, NEXT}
    repo.merge(NEW, repo.commit(OLD, {"old.txt": "fixed\n"}))
    assert outcomes(bot.forward(OLD)) == [(NEW, "up-to-date"), (NEXT, "merged")]
    assert outcomes(cut(bot, "26.06")) == [("branch-26.06", "merged")]


@pytest.mark.parametrize("work, branch, status",
                         [({}, NEXT, "up-to-date"), ({"a.txt": "a\n"}, "branch-26.04", "merged")])
def test_an_old_cut_is_followed_by_another_once_its_line_has_work(repo, bot, work, branch, status):
    build_line_by_line(repo)
    repo.commit(NEXT, files("26.02.00", NEXT), f"Open it\n\nMergebot-Cut: {NEXT} opens 26.02.00\n", start=NEW)
    if work:
        repo.commit(NEXT, work)

    assert outcomes(cut(bot)) == [(branch, status)]


def test_a_branch_that_was_made_without_its_bump_gets_a_proposal(repo, bot):
    build_line_by_line(repo)
    repo.branch(NEXT, NEW)

    run = cut(bot)

    assert (run.code, outcomes(run), repo.tip(NEXT)) == (0, [(NEXT, "proposed")], repo.tip(NEW))
    assert repo.read(run.result["commit"], "VERSION") == "26.02.00\n"


@pytest.mark.parametrize("forward_first", [False, True])
@pytest.mark.parametrize("method", ["merge", "squash"])
def test_the_first_forward_after_a_cut_from_main_changes_no_file(origin, hosted, hosted_bot, method, forward_first):
    build_trunk(origin)

    def forward():
        tree = origin.tree("main")
        assert outcomes(hosted_bot.forward(RELEASE)) == [("main", "resolved")]
        assert origin.tree("main") == tree and origin.contains("main", RELEASE)

    first, second = cut(hosted_bot), cut(hosted_bot)
    assert (first.code, outcomes(first)) == (0, [(RELEASE, "merged"), ("main", "proposed")])
    assert (outcomes(second)[0], second.results[1], len(hosted.pulls)) == ((RELEASE, "up-to-date"), first.results[1], 1)
    if forward_first:
        forward()
    hosted.merge_pull(1, method)
    if not forward_first:
        forward()

    assert {path: origin.read(RELEASE, path) for path in files("", "")} == files("25.12.00", RELEASE)
    assert {path: origin.read("main", path) for path in files("", "")} == files("26.02.00", "main")
    last = cut(hosted_bot, "--alpha-tag")
    assert (last.statuses, origin.branches().keys()) == (["up-to-date"] * 2, {EARLIER, RELEASE, "main"})
    assert origin.tip("v26.02.00a^{}") == hosted.pulls[0].merge_commit_sha


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_the_refs_of_a_branch_that_was_made_by_hand_stay_out_of_main(origin, hosted, hosted_bot, method):
    build_trunk(origin)
    origin.branch(RELEASE, "main")
    assert cut(hosted_bot).statuses == ["proposed"] * 2
    hosted.merge_pull(1, method)
    hosted.merge_pull(2, method)
    tree = origin.tree("main")

    forward = hosted_bot.forward(RELEASE).result

    assert origin.read(RELEASE, WORKFLOW) == files("", RELEASE)[WORKFLOW]
    assert (origin.tree("main"), origin.tree(forward["commit"])) == (tree, tree)


def test_a_cut_that_was_stopped_is_finished_with_the_version_that_it_was_given(github, origin, hosted, hosted_bot):
    build_trunk(origin)
    github.fail("POST", "/git-receive-pack", status=403, skip=1)

    stopped = cut(hosted_bot, "26.06")
    assert (stopped.code, stopped.statuses) == (3, ["merged", "failed"])

    assert outcomes(cut(hosted_bot)) == [(RELEASE, "up-to-date"), ("main", "proposed")]
    assert (origin.read(BUMP, "VERSION"), len(hosted.pulls)) == ("26.06.00\n", 1)


@pytest.mark.parametrize("method, path, skip", [
    ("POST", "/git-receive-pack", 0), ("POST", "/git-receive-pack", 2),
    ("POST", "/pulls", 0), ("POST", "/pulls", 1), ("PATCH", "/pulls/1", 0)])
def test_a_cut_that_is_stopped_midway_ends_the_same(github, origin, hosted, hosted_bot, method, path, skip):
    build_trunk(origin)
    origin.commit("main", {"mergebot.yml": "branches: {flow: chain}\n"})
    origin.commit(EARLIER, {"fix.txt": "fixed\n"})
    hosted.protect("main", reviews=1)
    hosted_bot.forward(EARLIER)
    repair = origin.commit(hosted.pulls[0].head, {"repair.txt": "by hand\n"})
    github.fail(method, path, status=403, skip=skip)

    assert (cut(hosted_bot).code, cut(hosted_bot).code) == (3, 0)

    old, bump, new = hosted.pulls
    assert (old.state, bump.state, new.state, new.base) == ("closed", "open", "open", RELEASE)
    assert origin.contains(new.head_sha, repair) and origin.read(bump.head_sha, "VERSION") == "26.02.00\n"
    assert [name for name in origin.branches() if name.startswith("release/")] == [EARLIER, RELEASE]


def test_a_bump_that_people_added_to_is_not_relabelled_with_another_version(origin, hosted, hosted_bot):
    build_trunk(origin)
    cut(hosted_bot)
    tip = origin.commit(BUMP, {"missed.txt": "26.02\n"})

    refused = cut(hosted_bot, "26.06")

    assert refused.code != 0 and "which moves on to 26.02.00" in refused.stdout
    assert (cut(hosted_bot).code, origin.tip(BUMP), len(hosted.pulls)) == (0, tip, 1)
    assert "26.02.00" in hosted.pulls[0].title


def test_a_second_proposal_keeps_the_version_that_it_was_given(repo, bot):
    build_trunk(repo)
    cut(bot)
    repo.commit(BUMP, {"missed.txt": "26.02\n"})
    cut(bot, "26.06")

    assert (cut(bot).json["version"], repo.read(f"{BUMP}--2", "VERSION")) == ("26.06.00", "26.06.00\n")


def test_a_main_that_was_fast_forwarded_to_the_release_is_ruled_out_by_a_setting(repo, bot):
    build_line_by_line(repo)
    repo.branch("main", repo.commit(NEW, {"mergebot.yml": "branches: {last: ''}\n"}))
    repo.git("symbolic-ref", "HEAD", "refs/heads/main")

    assert outcomes(cut(bot)) == [(NEXT, "merged")]


@pytest.mark.parametrize("name", ["release-1.4", "stable/1.4", "1.4.x", "1-4-stable"])
def test_no_line_is_cut_from_a_maintenance_branch_that_is_a_fix_ahead_of_main(repo, bot, name):
    repo.commit("main", {"VERSION": "1.4.0\n"})
    repo.commit(name, {"fix.txt": "fixed\n"}, start="main")

    assert outcomes(cut(bot)) == [(name, "up-to-date"), ("main", "proposed")]


def test_a_version_file_that_lags_behind_the_tags_opens_no_released_line(repo, bot):
    repo.commit("main", {"VERSION": "1.4.0\n"})
    repo.git("tag", "v1.5.0", "main")

    run = cut(bot)

    assert (run.code, list(repo.branches())) == (2, ["main"]) and "released already, as v1.5.0" in run.json["error"]


def test_a_first_cut_leaves_main_in_the_chain(repo, bot):
    repo.commit("main", {"VERSION": "1.4.0-SNAPSHOT\n"})

    run = cut(bot)

    assert outcomes(run) == [("release/1.4", "merged"), ("main", "proposed")]
    assert repo.read("mergebot/cut/release/1.4-on-main", "VERSION") == "1.5.0-SNAPSHOT\n"
    repo.commit("release/1.4", {"fix.txt": "fixed\n"})
    assert outcomes(bot.forward("release/1.4")) == [("main", "merged")]


def test_a_main_without_a_version_is_cut_after_its_last_release(repo, bot):
    repo.commit("main", {"app.txt": "one\n"})
    assert "release cut 1.0" in cut(bot).json["error"]
    repo.git("tag", "v1.3.2", "main")

    assert outcomes(cut(bot)) == [("release/1.4", "merged"), ("main", "up-to-date")]
    assert (cut(bot).statuses, cut(bot, "1.4").statuses) == (["up-to-date"] * 2, ["up-to-date"] * 2)


@pytest.mark.parametrize("received", [OLD, NEW])
def test_a_main_that_only_receives_releases_is_left_alone(repo, bot, received):
    build_line_by_line(repo)
    repo.branch("main", received)
    repo.commit(NEW, {"feature.txt": "new\n"})
    repo.git("symbolic-ref", "HEAD", "refs/heads/main")

    assert outcomes(cut(bot)) == [(NEXT, "merged")]


def test_develop_stays_the_last_link_after_a_cut(repo, bot):
    repo.commit("main", {"VERSION": "1.3.0\n"})
    repo.commit("release/1.3", {"fix.txt": "fixed\n"}, start="main")
    repo.commit("develop", {"VERSION": "1.4.0\n"}, start="main")
    repo.merge("develop", "release/1.3")
    repo.git("tag", "v1.3.0", "release/1.3")
    repo.commit("main", {"VERSION": "1.2.0\n"})

    assert outcomes(cut(bot)) == [("release/1.4", "merged"), ("develop", "proposed")]
    assert outcomes(cut(bot)) == [("release/1.4", "up-to-date"), ("develop", "proposed")]


@pytest.mark.parametrize("args, settings, says", [
    (["25.12"], "", "25.12 is not newer than the line 25.12, which 'main' is at; VERSION is the line that it moves"),
    (["25.12.1"], "", "is not newer"),
    (["1.0"], "", "is not newer"),
    (["26.13"], "", "26.13 looks like a slip: the line 25.12 would usually be followed by 26.02"),
    (["2602"], "", "looks like a slip"),
    (["next"], "", "'next' is no version"),
    (["26.02\n"], "", "is no version"),
    (["99999999999.1"], "", "is no version"),
    (["--retarget"], "", "--retarget needs a forge"),
    ([], f"branches: {{list: [{EARLIER}, main]}}", "branches.list does not name it"),
    ([], f"branches: {{skip: [{RELEASE}]}}", "left out by branches.skip"),
])
def test_what_cannot_be_cut_is_refused_before_any_change(repo, bot, args, settings, says):
    build_trunk(repo)
    repo.commit("main", {"mergebot.yml": settings})
    before = repo.branches()

    run = cut(bot, *args)

    assert (run.code, repo.branches()) == (2, before) and says in run.json["error"]


def test_the_default_branch_and_peoples_pull_requests_follow_on_request(github, origin, hosted, hosted_bot):
    build_line_by_line(origin)
    for topic, base in (("feature", NEW), ("fix", OLD)):
        origin.commit(topic, {f"{topic}.txt": "new\n"}, start=base)
        hosted.open_pull(topic, base, "Improve it")

    refused = cut(hosted_bot, "--move-default", "--retarget")
    assert refused.code == 3 and "right to administer" in refused.json["error"]
    run = hosted_bot.run("--json", "release", "cut", "--move-default", "--retarget",
                         env={"GH_TOKEN": github.user("owner", "admin")})

    assert (run.code, run.json["retargeted"], hosted.default_branch) == (0, [1], NEXT)
    assert [pull.base for pull in hosted.pulls] == [NEXT, OLD]


@pytest.mark.parametrize("people", ["nothing", "a repair", "a hold"])
def test_an_open_forward_is_redirected_with_what_people_did_to_it(origin, hosted, hosted_bot, people):
    build_trunk(origin)
    origin.commit("main", {"mergebot.yml": "branches: {flow: chain}\n"})
    origin.commit(EARLIER, {"fix.txt": "fixed\n"})
    hosted.protect("main", reviews=1)
    assert hosted_bot.forward(EARLIER).statuses == ["waiting"]
    old = hosted.pulls[0]
    if people == "a repair":
        origin.commit(old.head, {"repair.txt": "by hand\n"})
    if people == "a hold":
        hosted.add_label(1, "hold")

    run = cut(hosted_bot)
    cut(hosted_bot)

    _, _, new = hosted.pulls
    assert (old.state, new.base) == ("closed", RELEASE) and "#3 takes over" in old.comments[-1].body
    assert outcomes(run)[2] == (RELEASE, "merged" if people == "nothing" else "proposed")
    assert origin.read(new.head_sha, "fix.txt") == "fixed\n"
    assert origin.read(new.head_sha, "repair.txt") == ("by hand\n" if people == "a repair" else None)


def test_the_bots_right_to_bypass_does_not_cut_a_protected_branch_from_an_open_one(origin, hosted, hosted_bot):
    build_trunk(origin)
    hosted.protect(EARLIER, reviews=1, bypass=[BOT], by_pattern=True)

    refused = cut(hosted_bot)
    assert refused.code == 2 and "past review" in refused.json["error"] and RELEASE not in origin.branches()

    hosted.protect("main", reviews=1, bypass=[BOT])
    tip = origin.tip("main")
    assert (cut(hosted_bot).statuses, origin.tip("main")) == (["merged", "proposed"], tip)


def test_a_rule_against_the_bots_commit_makes_the_bump_a_pull_request(origin, hosted, hosted_bot):
    build_line_by_line(origin)
    hook = origin.path / "hooks/update"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f'#!/bin/sh\n[ "$1" != refs/heads/{NEXT} ] || [ "$3" = {origin.tip(NEW)} ]\n')
    hook.chmod(0o755)

    assert (outcomes(cut(hosted_bot)), origin.tip(NEXT)) == ([(NEXT, "proposed")], origin.tip(NEW))
    hosted.merge_pull(1, "squash")
    assert (outcomes(cut(hosted_bot)), origin.read(NEXT, "VERSION")) == ([(NEXT, "up-to-date")], "26.02.00\n")


def test_release_alone_names_its_commands(bot):
    alone, helped = bot.run("release"), bot.run("release", "--help")

    assert alone.code == 2 and "'release cut'" in alone.stderr
    assert helped.code == 0 and "  release cut " in helped.stdout
    assert bot.run("help", "release", "cut").stdout.startswith("Usage: mergebot release cut [VERSION]")


def test_gitea_moves_its_default_branch_and_a_pull_request(gitea, tmp_path):
    project = gitea.create_project(tmp_path / "clone.git")
    build_line_by_line(project.git)
    project.git.commit("feature", {"feature.txt": "new\n"}, start=NEW)
    project.push(NEW, OLD, "feature")
    project.call("PATCH", "", {"default_branch": NEW})
    project.call("POST", "/pulls", {"head": "feature", "base": NEW, "title": "Improve it"})
    bot = Bot(tmp_path / "home", tmp_path)
    bot.env |= {"MERGEBOT_FORGE_URL": gitea.url, "GH_TOKEN": gitea.tokens["owner"], "MERGEBOT_PAUSE_MS": "300"}

    run = cut(bot, "--repo", project.name, "--move-default", "--retarget")

    assert (run.code, outcomes(run)) == (0, [(NEXT, "merged")]), run
    assert (project.call("GET", "")["default_branch"], project.pulls()[0]["base"]["ref"]) == (NEXT, NEXT)
