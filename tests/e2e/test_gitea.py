"""The bot against a real Gitea. Each push costs Gitea about a second, so the scenarios are few and long."""
import pytest

from support.bot import Bot
from support.index import Index
from support.server import SECRET, Server

OLD, NEW, MAIN = "release/1.0", "release/2.0", "main"
SUCCESS = "**SUCCESS** - auto-merge"
PAUSE = {"MERGEBOT_PAUSE_MS": "300"}  # Gitea's background checks take real time
SETTINGS = "branches: {last: main, flow: chain}\nforward: {labels: [Forward, needs care]}\n"


@pytest.fixture
def project(gitea, tmp_path):
    """Three branches, each a commit ahead of the one before. None is pushed yet."""
    project = gitea.create_project(tmp_path / "clone.git")
    project.git.commit(OLD, {"app.txt": "one\ntwo\nthree\n"}, "Start")
    project.git.commit(NEW, {"feature.txt": "new\n"}, "Add a feature", start=OLD)
    project.git.commit(MAIN, {"mergebot.yml": SETTINGS}, "Set up the bot", start=NEW)
    return project


@pytest.fixture
def forward(gitea, project, tmp_path):
    """Returns a function that makes one hop. The bot is not told which forge this is."""
    bot = Bot(tmp_path / "home", tmp_path)
    bot.env |= {"MERGEBOT_FORGE_URL": gitea.url, "GH_TOKEN": gitea.tokens["mergebot"], **PAUSE}
    return lambda source=OLD, target=NEW: bot.forward("--repo", project.name, source, "--to", target).result


@pytest.fixture
def server(gitea, project, tmp_path):
    """A server that has seen the three branches, and from then on acts on Gitea's deliveries alone."""
    project.push(MAIN, NEW, OLD)
    server = Server(tmp_path / "server", gitea.url, gitea.tokens["mergebot"], project.owner)
    try:
        server.start(**PAUSE).settle()
        project.call("POST", "/hooks", {
            "type": "gitea", "active": True, "events": ["push", "pull_request", "status"],
            "config": {"url": server.webhook_url, "content_type": "json", "secret": SECRET}})
        yield server
    finally:
        server.stop()


def head(source=OLD, target=NEW):
    return f"mergebot/forward/{source}-to-{target}"


def test_a_clean_forward_run_twice_leaves_one_commit_one_merged_pull_request_and_one_comment(project, forward):
    git = project.git
    parents = [git.tip(NEW), git.commit(OLD, {"fix.txt": "fixed\n"})]
    tree = git.merged_tree(NEW, OLD)
    project.push(MAIN, NEW, OLD)

    first, second = forward(), forward()

    assert (first["status"], second["status"]) == ("merged", "up-to-date"), (first, second)
    assert project.fetch().branches().keys() == {OLD, NEW, MAIN}
    assert (git.parents(NEW), git.tree(NEW), git.tip(NEW)) == (parents, tree, first["commit"])
    [pull] = project.pulls()
    assert (pull["merged"], pull["merge_commit_sha"], pull["html_url"]) == (True, first["commit"], first["url"])
    assert project.comments(pull["number"]) == [SUCCESS]


@pytest.mark.parametrize("settings, merged", [({"allow_manual_merge": True}, True), ({}, False)])
def test_without_fast_forwards_the_merge_is_pushed_and_its_pull_request_ended(project, forward, settings, merged):
    project.call("PATCH", "", {"has_pull_requests": True, "allow_fast_forward_only_merge": False, **settings})
    parents = [project.git.tip(NEW), project.git.commit(OLD, {"fix.txt": "fixed\n"})]
    project.push(MAIN, NEW, OLD)

    result = forward()

    assert result["status"] == "merged", result
    assert project.fetch().parents(NEW) == parents and head() not in project.git.branches()
    assert [(pull["state"], pull["merged"]) for pull in project.pulls()] == [("closed", merged)]
    assert project.comments(1) == [SUCCESS]


def test_a_conflict_keeps_one_labelled_pull_request_until_its_repair_lands(project, forward):
    git = project.git
    git.commit(OLD, {"app.txt": "one\n2\nthree\n"})
    before = git.commit(NEW, {"app.txt": "one\nTWO\nthree\n"})
    project.push(MAIN, NEW, OLD)
    for name in ("bug", "docs", "forward"):
        project.call("POST", "/labels", {"name": name, "color": "#000000"})

    assert forward()["status"] == "conflict"
    project.call("PATCH", "/pulls/1", {"state": "closed"})
    assert "a person closed" in forward()["reason"]
    project.call("PATCH", "/pulls/1", {"state": "open", "title": "WIP: repair"})
    repair = project.fetch().commit(head(), {"app.txt": "one\nII\nthree\n", "feature.txt": "new\n"}, merge=[NEW])
    project.push(head())
    assert forward()["status"] == "waiting"
    project.call("PATCH", "/pulls/1", {"title": "Repair"})
    result = forward()

    assert result["status"] in ("merged", "resolved"), result
    assert (project.fetch().parents(NEW), git.read(NEW, "app.txt")) == ([before, repair], "one\nII\nthree\n")
    [pull] = project.pulls()
    assert pull["merged"] and {label["name"] for label in pull["labels"]} == {"forward", "needs care"}


def test_a_protected_target_waits_for_checks_and_approval_though_the_bot_may_push(project, forward):
    git = project.git
    parents = [git.tip(NEW), git.commit(OLD, {"fix.txt": "fixed\n"})]
    project.push(MAIN, NEW, OLD)
    project.call("POST", "/branch_protections", {
        "rule_name": "release/2*", "required_approvals": 1, "enable_status_check": True,
        "status_check_contexts": ["ci/*"], "enable_push": True, "enable_push_whitelist": True,
        "push_whitelist_usernames": ["mergebot"]})

    def report(context, state):
        project.call("POST", f"/statuses/{waiting['commit']}", {"context": context, "state": state})

    waiting = forward()
    assert (waiting["status"], waiting["reason"]) == ("waiting", "waits for required checks (ci/*) and 1 approval")
    project.call("POST", "/pulls/1/reviews", {"event": "APPROVED"})
    for context, state in [("ci/a", "failure"), ("ci/b", "success"), ("ci/c", "success"), ("other", "failure")]:
        report(context, state)
    assert forward() == waiting
    report("ci/a", "success")
    result = forward()

    assert (result["status"], result["commit"]) == ("merged", waiting["commit"]), result
    assert project.fetch().parents(NEW) == parents
    assert [pull["merged"] for pull in project.pulls()] == [True]


def test_the_bot_bypasses_only_a_rule_that_it_can_read_and_the_source_shares(project, forward):
    parents = [project.git.tip(NEW), project.git.commit(OLD, {"fix.txt": "fixed\n"})]
    project.push(MAIN, NEW, OLD)
    rule = {"enable_push": True, "enable_push_whitelist": True, "push_whitelist_usernames": ["mergebot"],
            "enable_merge_whitelist": True, "merge_whitelist_usernames": ["mergebot"]}
    project.call("POST", "/branch_protections", {"rule_name": NEW, **rule})

    assert forward()["status"] == "proposed"
    project.call("PUT", "/collaborators/mergebot", {"permission": "admin"})
    assert forward()["status"] == "proposed"
    project.call("PATCH", "/branch_protections/release%2F2.0", {"required_approvals": 1})
    project.call("POST", "/branch_protections", {"rule_name": OLD, "required_approvals": 1, **rule})
    result = forward()

    assert result["status"] == "merged", result
    assert project.fetch().parents(NEW) == parents
    assert [pull["merged"] for pull in project.pulls()] == [True]


def test_a_rebased_pull_request_labelled_release_only_stays_behind(project, forward):
    git = project.git
    git.branch("topic", OLD)
    for name in "abc":
        git.commit("topic", {f"{name}.txt": "only here\n"}, f"Add {name}")
    git.commit(OLD, {"fix.txt": "fixed\n"})
    git.commit(MAIN, {"mergebot.yml": "forward: {release-only: {label: release-only}}"})
    project.push(MAIN, NEW, OLD, "topic")
    label = project.call("POST", "/labels", {"name": "Release-Only", "color": "#000000"})
    project.call("POST", "/pulls", {"head": "topic", "base": OLD, "title": "Work around", "labels": [label["id"]]})
    project.merge(1, "rebase")

    result = forward()

    assert result["status"] == "resolved", result
    assert project.fetch().git("ls-tree", "--name-only", NEW).split() == ["app.txt", "feature.txt", "fix.txt"]


def has_reached(project, branch, commit):
    return project.fetch().contains(branch, commit)


def hops(project):
    return [(pull["head"]["label"], pull["merged"], project.comments(pull["number"])) for pull in project.pulls()]


def test_a_push_reaches_the_newest_branch_by_webhook_alone(project, server):
    git = project.git
    before = git.branches()
    fix = git.commit(OLD, {"fix.txt": "fixed\n"})

    project.push(OLD)

    server.wait_for(lambda: has_reached(project, MAIN, fix))
    server.settle()
    assert project.fetch().branches().keys() == {OLD, NEW, MAIN}
    assert (git.parents(NEW), git.parents(MAIN)) == ([before[NEW], fix], [before[MAIN], git.tip(NEW)])
    assert hops(project) == [(head(), True, [SUCCESS]), (head(NEW, MAIN), True, [SUCCESS])]


def test_a_clash_is_foretold_then_opens_its_pull_request_and_a_fix_sets_the_chain_going(project, server):
    git = project.git
    git.commit(NEW, {"app.txt": "one\nTWO\nthree\n"})
    git.merge(MAIN, NEW)
    topic = git.commit("topic", {"app.txt": "one\n2\nthree\n"}, start=OLD)
    project.push("--atomic", MAIN, NEW, "topic")

    project.call("POST", "/pulls", {"head": "topic", "base": OLD, "title": "Use a digit"})
    [status] = server.wait_for(lambda: project.items(f"/commits/{topic}/statuses"))
    assert status["context"] == "mergebot/forward" and NEW in status["description"]
    assert "app.txt" in status["description"]

    project.merge(1, "merge")
    server.wait_for(lambda: len(project.pulls()) == 2)
    assert "app.txt" in project.pulls()[1]["body"]
    repair = project.fetch().commit(head(), {"app.txt": "one\nII\nthree\n", "feature.txt": "new\n"}, merge=[NEW])
    project.push(head())

    server.wait_for(lambda: has_reached(project, MAIN, repair))
    server.settle()
    assert git.read(MAIN, "app.txt") == "one\nII\nthree\n"
    assert hops(project)[1:] == [(head(), True, [SUCCESS]), (head(NEW, MAIN), True, [SUCCESS])]
    assert len(project.items(f"/commits/{topic}/statuses")) == 1


def test_a_broken_configuration_is_reported_once_on_its_commit(project, server):
    broken = project.git.commit(MAIN, {"mergebot.yml": "forward: {vai: push}\n"})
    project.push(MAIN)
    server.wait_for(lambda: project.items(f"/commits/{broken}/statuses"))

    assert server.deliver_push(MAIN, project.name) == 202
    server.settle()

    [status] = project.items(f"/commits/{broken}/statuses")
    assert status["status"] == "failure" and "vai" in status["description"]


def test_a_sweep_merges_its_pin_on_green_and_keeps_one_dashboard(gitea, project, tmp_path):
    rules = "compat: {merge: green, rules: [{block: jax==0.3.15, reason: breaks}]}\n"
    project.git.commit(MAIN, {"mergebot.yml": rules + "branches: {pattern: 'v(?<version>\\d+)'}\n",
                              "requirements.txt": "jax\n"})
    project.push(MAIN)
    bot = Bot(tmp_path / "home", tmp_path)
    with Index(tmp_path) as index:
        bot.env |= {"MERGEBOT_FORGE_URL": gitea.url, "GH_TOKEN": gitea.tokens["mergebot"], **PAUSE, **index.env}
        waiting = bot.run("--json", "--repo", project.name, "sweep").result
        assert waiting["status"] == "waiting"
        project.call("POST", f"/statuses/{waiting['commit']}", {"context": "ci", "state": "success"})

        assert bot.run("--json", "--repo", project.name, "sweep").statuses == ["merged"]

    assert project.fetch().read(MAIN, "requirements.txt") == "jax!=0.3.15\n"
    [dashboard] = project.items("/issues?type=issues&state=all")
    assert "jax==0.3.15" in dashboard["body"] and "waiting" not in dashboard["body"]
