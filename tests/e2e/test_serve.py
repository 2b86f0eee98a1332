"""The server against the stand-in: from a push to the newest branch."""
import pytest

from support.repo import Repo
from support.server import SECRET

OLD, MID, NEW = "branch-25.10", "branch-25.12", "branch-26.02"
HEAD = f"mergebot/forward/{OLD}-to-{MID}"


@pytest.fixture
def chain(origin):
    """Three branches in step, with an empty configuration on the default one."""
    origin.commit(MID, {"mergebot.yml": ""})
    origin.commit(NEW, {"next.txt": "next\n"}, start=MID)
    return origin


@pytest.fixture
def live(chain, hosted, server):
    """A server that has had its first look, and from now on hears of things by webhook alone."""
    server.start().settle()
    hosted.add_hook(server.webhook_url, SECRET)
    return server


def configure(chain, text):
    commit = chain.commit(MID, {"mergebot.yml": text})
    chain.merge(NEW, MID)
    return commit


def clash(chain):
    chain.commit(MID, {"app.txt": "one\nTWO\nthree\n"})
    chain.merge(NEW, MID)
    return chain.commit(OLD, {"app.txt": "one\n2\nthree\n"})


def audit(server):
    return server.bot.run("jobs", "--audit", "--json").stdout


def test_a_git_push_reaches_the_newest_branch_with_one_pull_request_a_hop(chain, github, hosted, live, tmp_path):
    chain.git("clone", "--quiet", "--bare", ".", str(tmp_path / "desk.git"))
    desk = Repo(tmp_path / "desk.git")
    fix = desk.commit(OLD, {"fix.txt": "fixed\n"})

    desk.git("push", hosted.clone_url.replace("://", f"://x-access-token:{github.user('writer')}@"), OLD)

    live.wait_for(lambda: chain.contains(NEW, fix))
    live.settle()
    assert [(pull.base, pull.merged, len(pull.comments)) for pull in hosted.pulls] == [(MID, True, 1), (NEW, True, 1)]


def test_a_persons_fix_sets_the_chain_going_again(chain, hosted, live):
    fix = clash(chain)
    hosted.notice()
    live.wait_for(lambda: hosted.pulls)
    live.settle()

    chain.commit(HEAD, {"app.txt": "both\n", "feature.txt": "new\n", "mergebot.yml": ""}, merge=[MID])
    hosted.notice()

    live.wait_for(lambda: chain.contains(NEW, fix))
    live.settle()
    assert (chain.read(NEW, "app.txt"), [pull.merged for pull in hosted.pulls]) == ("both\n", [True, True])


def test_a_push_while_the_server_was_down_is_merged_after_it_starts(chain, server):
    server.start().settle()
    server.stop()
    fix = chain.commit(OLD, {"fix.txt": "fixed\n"})

    server.start().settle()

    assert chain.contains(NEW, fix)


def test_a_lost_delivery_only_delays_the_merge(chain, server):
    server.start(MERGEBOT_RECONCILE="@every 1s").settle()

    fix = chain.commit(OLD, {"fix.txt": "fixed\n"})

    server.wait_for(lambda: chain.contains(NEW, fix))


def test_a_first_install_reports_the_backlog_and_lands_none_of_it(chain, github, server):
    for minor in range(40):
        chain.commit(f"branch-1.{minor}", {f"fix{minor}": "x\n"}, start=OLD)
    fix = chain.commit(OLD, {"fix.txt": "fixed\n"})
    before = chain.branches()

    for _ in range(2):
        server.start().settle()
        server.stop()

    assert chain.branches() == before and audit(server).count('"backlog"') == 41
    assert not [request for request in github.requests if "/pulls" in request.path]

    server.start().deliver_push(OLD)
    server.settle()
    assert chain.contains(NEW, fix) and chain.read(NEW, "fix39") is None


def test_a_repository_that_never_asked_is_left_alone(origin, server):
    server.start().settle()
    origin.commit(OLD, {"fix.txt": "fixed\n"})
    before = origin.branches()

    assert server.deliver_push(OLD) == 202
    server.settle()

    assert origin.branches() == before and "no mergebot.yml" in audit(server)


def test_a_history_of_forward_merges_is_asking_enough(origin, server):
    origin.commit(OLD, {"earlier.txt": "x\n"})
    origin.merge(MID, OLD)
    fix = origin.commit(OLD, {"fix.txt": "fixed\n"})

    server.start().deliver_push(OLD)
    server.settle()

    assert origin.contains(MID, fix)


def test_only_listed_owners_are_served(chain, github, server):
    chain.commit(OLD, {"fix.txt": "fixed\n"})
    server.start(MERGEBOT_OWNERS="acme/other").settle()

    assert server.deliver_push(OLD) == 202
    server.settle()

    assert not [request for request in github.git_requests if "/acme/app" in request.path]


def test_a_chain_in_step_costs_no_call_to_the_api(chain, github, server):
    server.start().settle()
    chain.commit(OLD, {"fix.txt": "fixed\n"})
    server.deliver_push(OLD)
    server.settle()
    before = len(github.requests)

    server.deliver_push(OLD)
    server.settle()

    assert github.requests[before:] == []


def test_a_broken_configuration_is_reported_on_its_commit_and_pauses_the_repository(chain, hosted, live):
    broken = configure(chain, "forward: {via: pigeon}")
    chain.commit(MID, {"later.txt": "x\n"})
    fix = chain.commit(OLD, {"fix.txt": "fixed\n"})
    hosted.notice()

    [status] = live.wait_for(lambda: hosted.statuses(broken))
    live.settle()
    assert (status.context, status.state) == ("mergebot/config", "failure") and "mergebot.yml:1:" in status.description
    assert not chain.contains(MID, fix)

    mended = chain.commit(MID, {"mergebot.yml": "forward: {via: push}"})
    hosted.notice()
    live.wait_for(lambda: chain.contains(NEW, fix))
    assert [status.state for status in hosted.statuses(mended)] == ["success"]


def test_a_waiting_pull_request_lands_when_its_check_passes(chain, hosted, live):
    hosted.protect(MID, checks=["build"])
    fix = chain.commit(OLD, {"fix.txt": "fixed\n"})
    hosted.notice()
    live.wait_for(lambda: hosted.pulls)
    live.settle()
    assert not chain.contains(MID, fix)

    hosted.set_status(chain.tip(HEAD), "build", "success")

    live.wait_for(lambda: chain.contains(NEW, fix))


def test_an_unprotected_branch_is_no_way_into_a_protected_one(chain, hosted, live):
    for branch in (OLD, MID):
        hosted.protect(branch, reviews=1, bypass=["mergebot"])
    before = chain.tip(MID)

    chain.commit("branch-25.11", {"backdoor.txt": "x\n"}, start=OLD)
    hosted.notice()

    live.wait_for(lambda: hosted.pulls)
    live.settle()
    assert (chain.tip(MID), [pull.state for pull in hosted.pulls]) == (before, ["open"])


def test_the_authors_of_a_standing_conflict_are_reminded_once(chain, github, hosted, server):
    github.user("author", email="maintainer@example.com")
    configure(chain, "forward: {remind-after: 1s}")
    server.start(MERGEBOT_RECONCILE="@every 1s").settle()
    clash(chain)

    server.wait_for(lambda: hosted.pulls and hosted.pulls[0].comments)
    server.deliver_push(OLD)
    server.settle()

    [comment] = hosted.pulls[0].comments
    assert comment.body.startswith("@author This has waited")


@pytest.mark.parametrize("setting, files, state, says", [
    ("inform", {"fix.txt": "fixed\n"}, "success", f"Will forward cleanly, up to {NEW}"),
    ("inform", {"next.txt": "mine\n"}, "success", f"Will conflict in {NEW}: next.txt"),
    ("fail", {"feature.txt": "mine\n"}, "failure", f"Will conflict in {MID}: feature.txt"),
])
def test_a_pull_request_is_told_how_it_will_forward(chain, hosted, live, setting, files, state, says):
    configure(chain, f"forward: {{preview: {setting}}}")
    head = chain.commit("topic", files, start=OLD)
    before = chain.branches()

    hosted.open_pull("topic", OLD, "A change")

    [status] = live.wait_for(lambda: hosted.statuses(head))
    assert (status.context, status.state, status.description) == ("mergebot/forward", state, says)
    assert chain.branches() == before


def test_a_pull_request_is_not_blamed_for_an_earlier_conflict(chain, hosted, live):
    configure(chain, "forward: {preview: fail}")
    clash(chain)
    head = chain.commit("topic", {"fix.txt": "fixed\n"}, start=OLD)

    hosted.open_pull("topic", OLD, "A change")

    [status] = live.wait_for(lambda: hosted.statuses(head))
    assert status.state == "success" and "behind an earlier conflict" in status.description


@pytest.mark.parametrize("env, says", [
    ({"MERGEBOT_WEBHOOK_SECRET": ""}, "no webhook secret"),
    ({"MERGEBOT_WEBHOOK_SECRET": "", "MERGEBOT_WEBHOOK_SECRET_FILE": "/dev/null"}, "is empty"),
    ({"MERGEBOT_OWNERS": ""}, "MERGEBOT_OWNERS"),
    ({"MERGEBOT_OWNERS": "*"}, "no URLs or wildcards"),
    ({"GH_TOKEN": ""}, "GH_TOKEN"),
    ({"MERGEBOT_APP_ID": "1"}, "MERGEBOT_APP_KEY_FILE"),
    ({"MERGEBOT_WORKERS": "0"}, "MERGEBOT_WORKERS"),
    ({"MERGEBOT_RECONCILE": "sometimes"}, "MERGEBOT_RECONCILE"),
])
def test_it_refuses_to_start_on_bad_settings(server, env, says):
    run = server.bot.run("serve", env=env)

    assert run.code == 2 and says in run.stderr and SECRET not in run.stderr


def test_settings_and_the_secret_may_come_from_files_as_editors_save_them(chain, server, tmp_path):
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbf" + SECRET.encode() + b"\r\n")
    (tmp_path / "server.yml").write_text(f"Owners: [ACME]\r\nwebhook_secret_file: {tmp_path / 'secret'}\r\n")
    fix = chain.commit(OLD, {"fix.txt": "fixed\n"})
    server.start(MERGEBOT_SETTINGS=str(tmp_path / "server.yml"), MERGEBOT_OWNERS="", MERGEBOT_WEBHOOK_SECRET="")

    assert server.deliver_push(OLD) == 202

    server.wait_for(lambda: chain.contains(NEW, fix))


def test_a_wrong_list_of_owners_loses_no_push(chain, server):
    server.start().settle()
    server.stop()
    fix = chain.commit(OLD, {"fix.txt": "fixed\n"})
    server.start(MERGEBOT_OWNERS="acme/other").settle()
    server.stop()

    server.start(MERGEBOT_OWNERS="acme").settle()

    assert chain.contains(NEW, fix)


@pytest.mark.parametrize("name, is_served", [("acme/new", True), ("stranger/app", False)])
def test_a_rename_is_followed_only_to_a_listed_owner(chain, hosted, server, name, is_served):
    server.start().settle()
    fix = chain.commit(OLD, {"fix.txt": "fixed\n"})
    hosted.rename(name)

    server.deliver_push(OLD, "acme/app")
    server.settle()

    assert chain.contains(NEW, fix) == is_served and '"renamed"' in audit(server)


def test_widening_the_settings_causes_no_stampede(chain, server):
    old = chain.commit("branch-24.10", {"old.txt": "x\n"}, start=OLD)
    configure(chain, "branches: {skip: branch-24.10}")
    server.start().settle()
    configure(chain, "")

    server.deliver_push(MID)
    server.settle()

    assert not chain.contains(OLD, old) and '"backlog"' in audit(server)


def test_the_push_that_turns_it_on_lands_no_backlog(origin, server):
    origin.commit(NEW, {"next.txt": "next\n"}, start=MID)
    behind = origin.commit(MID, {"old.txt": "x\n"})
    server.start().settle()
    origin.commit(MID, {"mergebot.yml": ""})

    server.deliver_push(MID)
    server.settle()

    assert not origin.contains(NEW, behind)


def test_a_required_preview_does_not_block_the_forward_itself(chain, hosted, live):
    configure(chain, "forward: {preview: fail}")
    hosted.protect(MID, checks=["mergebot/forward"])
    fix = chain.commit(OLD, {"fix.txt": "fixed\n"})

    hosted.notice()

    live.wait_for(lambda: chain.contains(NEW, fix))


def test_a_stop_without_a_pull_request_is_told_on_the_commit(chain, hosted, live):
    chain.git("tag", "v26.02.0", NEW)
    configure(chain, f"branches: {{states: {{{OLD}: open, {MID}: open}}}}")
    tip = chain.merge(OLD, "v26.02.0")

    hosted.notice()

    [status] = live.wait_for(lambda: hosted.statuses(tip))
    assert (status.context, status.state) == ("mergebot/chain", "failure")
