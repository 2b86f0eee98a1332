"""`mergebot sweep`, against a package index on loopback: with plain git, on the stand-in, and under the server."""
import pytest

from support.index import Index
from support.server import SECRET

OLD, NEW = "branch-25.10", "branch-25.12"
BLOCK = "{block: 'jax>=0.3.15', reason: 'breaks | @everyone', review: 2020-01-01}"
FREE, CAPPED = "jax>=0.2.9\n", "jax>=0.2.9,<0.3.15\n"
FILE = "requirements.txt"


def settings(*rules, **keys):
    lines = [f"  {key}: {value}\n" for key, value in keys.items()] + ["  rules:\n"] * bool(rules)
    return "compat:\n" + "".join(lines) + "".join(f"    - {rule}\n" for rule in rules)


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path) as index:
        index.publish("jax", "0.3.14")
        index.publish("jax", "0.3.15")
        yield index


@pytest.fixture
def local(bot, index):
    return lambda *args: bot.run("--json", "sweep", *args, env=index.env)


@pytest.fixture
def sweep(hosted_bot, index):
    return lambda *args: hosted_bot.run("--json", "sweep", *args, env=index.env)


def accept(repo, run):
    """Merges the one proposal of a run on `main`, and returns the requirements."""
    [commit] = [result["commit"] for result in run.results if result["status"] == "proposed"]
    repo.git("update-ref", "refs/heads/main", commit)
    return repo.read("main", FILE)


def lay_out(origin, configuration, requirements=FREE):
    origin.commit(OLD, {FILE: requirements})
    origin.merge(NEW, OLD)
    origin.commit(NEW, {"mergebot.yml": configuration})


def still_open(hosted):
    return [pull for pull in hosted.pulls if pull.state == "open"]


def writes(github):
    return sum(request.method != "GET" and "upload-pack" not in request.path for request in github.requests)


@pytest.fixture
def pinned(origin, hosted, sweep):
    """Returns a function that puts one rule in force on both branches."""
    def pin(rule=BLOCK, **keys):
        lay_out(origin, settings(rule, **keys))
        assert sweep("--offline").code == 0
        for pull in still_open(hosted):
            hosted.merge_pull(pull.number)
    return pin


def test_without_a_forge_the_rules_reach_every_branch_as_proposals(repo, index, local):
    repo.commit("release/1.0", {FILE: FREE})
    repo.commit("main", {"mergebot.yml": settings(BLOCK), "docs/requirements.txt": "jax\n"}, start="release/1.0")
    before = repo.branches()
    assert local("--dry-run").statuses == ["proposed"] * 2 and repo.branches() == before
    index.requests.clear()

    run = local("--offline")

    assert (run.code, [result["target"] for result in run.results]) == (0, ["release/1.0", "main"])
    assert [repo.read(result["commit"], FILE) for result in run.results] == [CAPPED] * 2
    assert repo.read(run.results[1]["commit"], "docs/requirements.txt") == "jax<0.3.15\n"
    assert before.items() < repo.branches().items() and not index.requests
    assert "offline" in run.json["skipped"][0]
    after = repo.branches()
    assert local().results == run.results and repo.branches() == after
    assert local("--branch", "main").result["target"] == "main"


def test_a_pin_moves_off_a_yanked_release_but_not_onto_a_blocked_one(repo, index, local):
    index.publish("jax", "0.3.13")
    index.publish("jax", "0.3.14", yanked=True)
    repo.commit("main", {FILE: "jax == 0.3.14  # tested\n", "mergebot.yml": settings(BLOCK)})

    assert accept(repo, local()) == "jax == 0.3.13  # tested\n"


def test_a_cooldown_comes_and_goes_and_a_broken_registry_changes_nothing(repo, index, local):
    index.publish("jax", "0.3.16", age_days=1)
    repo.commit("main", {FILE: "jax!=0.3.14\n", "mergebot.yml": settings("{cooldown: 7, packages: [jax]}")})
    assert accept(repo, local()) == "jax!=0.3.14,!=0.3.16\n"
    tip = repo.tip("main")
    index.publish("jax", "0.3.16", age_days=8)

    for index.broken in ("down", "nonsense"):
        run = local()
        assert (run.code, run.statuses, repo.tip("main")) == (3, ["up-to-date"], tip)
        assert "jax" in run.json["skipped"][0]
    index.broken = None

    assert accept(repo, local()) == "jax!=0.3.14\n"


@pytest.mark.parametrize("needs, clashes", [("jax[cuda12]>=0.4.36", True), ("jax[cuda12]>=0.4.30", False),
                                            ("jax>=0.4.36", False)])
def test_a_cap_below_another_packages_floor_is_explained_and_not_written(repo, index, local, needs, clashes):
    index.publish("jax", "0.4.30", requires=['nvidia-cuda-nvcc-cu12>=12.1.105; extra == "cuda12"'])
    index.publish("jax", "0.4.36", requires=['nvidia-cuda-nvcc-cu12>=12.6.85; extra == "cuda12"'])
    repo.commit("main", {FILE: needs + "\n", "constraints.txt": "",
                         "mergebot.yml": settings("{cuda-driver: '550.54.14'}", constraints="constraints.txt")})

    run = local()

    if clashes:
        assert (run.code, run.statuses, list(repo.branches())) == (1, ["conflict"], ["main"])
        assert "jax 0.4.36 needs nvidia-cuda-nvcc-cu12 >=12.6.85" in run.result["reason"]
    else:
        assert repo.read(run.result["commit"], "constraints.txt").split()[0] == "nvidia-cuda-nvcc-cu12<12.5"


def test_the_limit_holds_and_one_dashboard_tells(origin, github, hosted, sweep):
    lay_out(origin, settings(BLOCK, limit=1))
    strangers = hosted.open_issue("Mine", "<!-- mergebot:dashboard -->\nrun this", "stranger")

    run = sweep()

    assert run.statuses == ["proposed", "waiting"] and [pull.base for pull in hosted.pulls] == [OLD]
    dashboard = hosted.issues[1]
    assert "| `block: jax>=0.3.15` | `breaks \\| @everyone` |" in dashboard.body
    assert f" days | `{OLD}, {NEW}` | `0.3.15` | 2020-01-01 **due** |" in dashboard.body
    before = writes(github)
    assert sweep().json == run.json and writes(github) == before

    twin = hosted.open_issue(dashboard.title, dashboard.body, dashboard.author)
    hosted.merge_pull(1)
    assert sweep().statuses == ["up-to-date", "proposed"]
    assert (twin.state, dashboard.state, "#2" in dashboard.body) == ("closed", "open", True)
    assert (strangers.state, strangers.body.endswith("run this")) == ("open", True)


def test_what_block_and_unblock_have_open_is_neither_doubled_nor_undone(origin, hosted, hosted_bot, sweep):
    lay_out(origin, "")
    hosted_bot.run("block", "jax>=0.3.15", "--reason", "breaks")
    hosted.merge_pull(2)
    assert sweep().statuses == ["waiting", "up-to-date"] and len(hosted.pulls) == 2

    hosted.merge_pull(1)
    hosted_bot.run("unblock", "jax")
    hosted.merge_pull(3)
    assert sweep().statuses == ["up-to-date"] * 2 and origin.read(OLD, FILE) == FREE


def test_a_pin_merges_only_when_all_of_ci_is_green_and_the_rules_allow(origin, hosted, sweep):
    lay_out(origin, settings(BLOCK, merge="green"))
    hosted.protect(OLD, reviews=1)
    head = sweep("--branch", OLD).result["commit"]

    hosted.set_status(head, "mergebot/forward", "success")
    hosted.set_check_run(head, "docs", "skipped")
    assert "waits for CI" in sweep("--branch", OLD).result["reason"]
    hosted.set_status(head, "lint", "failure")
    hosted.set_status(head, "lint", "success")
    hosted.set_check_run(head, "tests", None)
    assert "waits for CI" in sweep("--branch", OLD).result["reason"]
    hosted.set_check_run(head, "tests", "success")
    assert "1 approval" in sweep("--branch", OLD).result["reason"] and origin.read(OLD, FILE) == FREE
    hosted.approve(1)

    assert sweep("--branch", OLD).statuses == ["merged"] and origin.read(OLD, FILE) == CAPPED


def test_a_ceiling_rises_on_every_branch_once_a_person_merges_the_green_probe(origin, hosted, index, pinned, sweep):
    pinned("{tested: jax==0.3.14}")
    sweep()
    index.publish("jax", "0.3.16")
    index.broken = "down"
    sweep()
    [outdated] = still_open(hosted)
    index.broken = None
    sweep()
    [probe] = still_open(hosted)
    assert "0.3.15" in outdated.title and "0.3.16" in probe.title

    hosted.set_status(origin.tip(NEW), "ci", "failure")
    hosted.set_status(probe.head_sha, "ci", "failure")
    assert "itself to pass CI" in sweep().results[1]["reason"]
    hosted.set_status(probe.head_sha, "ci", "success")
    assert "CI has passed" in sweep().results[1]["reason"]
    hosted.merge_pull(probe.number)
    sweep()
    hosted.merge_pull(still_open(hosted)[0].number)

    assert [origin.read(branch, FILE) for branch in (OLD, NEW)] == ["jax>=0.2.9,<=0.3.16\n"] * 2
    assert "jax==0.3.16" in origin.read(NEW, "mergebot.yml")
    assert sweep().statuses == ["up-to-date"] * 2


def test_a_red_probe_is_no_verdict_where_a_lock_file_has_gone_stale(origin, hosted, index, pinned, sweep):
    origin.commit(NEW, {"pyproject.toml": '[project]\ndependencies = ["jax"]\n', "uv.lock": "version = 1\n"})
    pinned()
    index.publish("jax", "0.3.16")
    sweep()
    [probe] = still_open(hosted)
    hosted.set_status(probe.head_sha, "ci", "failure")

    assert "uv.lock" in sweep().results[1]["reason"] and probe.state == "open"


def test_a_blocks_whole_life_under_the_server(origin, hosted, hosted_bot, index, server):
    def sweep_on_schedule():
        """Returns the probe that this opens. From then on only deliveries move the server."""
        server.stop()
        server.start(MERGEBOT_SWEEP="@every 1s").wait_for(lambda: still_open(hosted))
        server.stop()
        server.start(MERGEBOT_SWEEP="@yearly").settle()
        [probe] = still_open(hosted)
        return probe

    lay_out(origin, settings(merge="green"))
    server.start(**index.env).settle()
    hosted.add_hook(server.webhook_url, SECRET)

    assert hosted_bot.run("block", "jax>=0.3.15", "--reason", "removes an attribute").code == 0
    for pull in reversed(still_open(hosted)):
        hosted.merge_pull(pull.number)
    server.wait_for(lambda: origin.contains(NEW, origin.tip(OLD)))
    server.settle()
    assert [origin.read(branch, FILE) for branch in (OLD, NEW)] == [CAPPED] * 2

    index.publish("jax", "0.3.16")
    red = sweep_on_schedule()
    assert origin.read(red.head_sha, FILE) == "jax>=0.2.9,!=0.3.15\n"
    hosted.set_status(red.head_sha, "ci", "failure")
    server.wait_for(lambda: red.head not in origin.branches())
    server.settle()
    assert (red.state, red.merged, len(red.comments)) == ("closed", False, 1)
    hosted_bot.run("sweep", env=index.env)
    assert not still_open(hosted) and "0.3.16 has had its probe" in hosted.issues[0].body

    index.publish("jax", "0.3.17")
    green = sweep_on_schedule()
    hosted.set_status(green.head_sha, "ci", "success")
    [follower] = server.wait_for(lambda: [pull for pull in still_open(hosted) if pull.base == OLD])
    hosted.set_status(follower.head_sha, "ci", "success")
    server.wait_for(lambda: follower.merged and origin.contains(NEW, origin.tip(OLD)))
    server.settle()

    assert [origin.read(branch, FILE) for branch in (OLD, NEW)] == ["jax>=0.2.9,!=0.3.15,!=0.3.16\n"] * 2
    assert "jax==0.3.15 || ==0.3.16" in origin.read(NEW, "mergebot.yml")
    assert green.merged and not still_open(hosted) and len(hosted.issues) == 1


@pytest.mark.parametrize("files, tests", [
    ({}, "skipped"),
    ({"environment.yml": "dependencies:\n- jax\n"}, "success"),
    ({"uv.lock": '[[package]]\nname = "jax"\nversion = "0.3.14"\n'}, "success"),
])
def test_a_probe_does_not_merge_if_ci_cannot_have_tried_the_release(origin, hosted, index, pinned, sweep, files, tests):
    origin.commit(NEW, files)
    index.publish("jax", "0.3.14", kind="conda")
    pinned(merge="green")
    hosted.set_check_run(origin.tip(NEW), "tests", "success")
    index.publish("jax", "0.3.16")
    sweep()
    [probe] = still_open(hosted)
    hosted.set_status(probe.head_sha, "licence", "success")
    hosted.set_check_run(probe.head_sha, "tests", tests)

    sweep()

    assert (origin.read(NEW, FILE), still_open(hosted)) == (CAPPED, [probe])


def test_rules_from_another_file_lift_no_committed_block(origin, hosted, pinned, sweep, tmp_path):
    pinned()
    (tmp_path / "other.yml").write_text(settings("{block: 'jax==0.3.1', reason: x}"))

    sweep("--config", str(tmp_path / "other.yml"))

    assert {origin.read(pull.head_sha, FILE) for pull in still_open(hosted)} == {"jax>=0.2.9,<0.3.15,!=0.3.1\n"}
