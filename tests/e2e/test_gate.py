"""The merge gate and the comment commands, under the server and against the stand-in."""
import subprocess

import pytest

from standin.actions import Actions, Outcome
from standin.model import CheckRun
from support.server import SECRET

OLD, MAIN = "branch-25.10", "branch-25.12"
GATE = "<!-- mergebot:gate -->"


class Scene:
    """Pull request 1 by `author`, who may only read. `maintainer` and `reviewer` may write."""

    def __init__(self, github, hosted, origin, server):
        self.github, self.hosted, self.origin, self.server = github, hosted, origin, server
        for login, role in {"author": "read", "reader": "read", "triager": "triage", "reviewer": "write"}.items():
            github.user(login, role)

    def start(self, base_files=None, files=None, base=MAIN, fork=None, ready=True):
        self.origin.commit(MAIN, {"mergebot.yml": "forward: {preview: off}\n", **(base_files or {})})
        self.origin.commit("topic", files or {"fix.txt": "fixed\n"}, start=base)
        self.pull = self.hosted.open_pull("topic", base, "Fix it", author="author", fork=fork)
        if ready:
            self.make_ready()
        self.server.start().settle()
        self.hosted.add_hook(self.server.webhook_url, SECRET)
        return self

    def settle(self):
        seen = -1
        while seen != (seen := len(self.github.deliveries)):
            self.server.settle()

    def say(self, text, login="maintainer"):
        comment = self.hosted.add_comment(self.pull.number, text, login)
        self.settle()
        return comment

    def pass_checks(self):
        self.hosted.set_status(self.origin.tip(self.pull.head), "test", "success")

    def make_ready(self):
        self.hosted.approve(self.pull.number, "reviewer")
        self.pass_checks()
        if self.hosted.events.hooks:
            self.settle()

    def push(self, login, text="more\n"):
        return self.hosted.push_as(login, lambda: self.origin.commit("topic", {"more.txt": text}))

    @property
    def said(self):
        return [comment.body for comment in self.pull.comments if comment.author.startswith("mergebot")]

    @property
    def status(self):
        [body] = [body for body in self.said if body.endswith(GATE)]
        return body


@pytest.fixture
def scene(github, hosted, origin, server):
    return Scene(github, hosted, origin, server)


def test_one_comment_follows_what_is_missing_until_it_merges(scene, github, hosted, origin):
    github.page_size = 2
    github.user("expert")
    github.teams["acme/core"] = ["expert", "author"]
    scene.start({".github/CODEOWNERS": "/app.txt @acme/core\n"}, ready=False,
                files={"app.txt": None, "moved.txt": "one\ntwo\nthree\n", ".github/CODEOWNERS": ""})
    forged = hosted.add_comment(1, f"Merged.\n\n{GATE}", "reader")

    assert scene.say("Thanks!\r\n/merge").reactions == ["+1"]
    assert all(words in scene.status for words in ("1 more approval", "`app.txt`: `@acme/core`", "none has passed"))

    hosted.approve(1, "reader")
    hosted.review(1, "expert", "CHANGES_REQUESTED")
    scene.make_ready()
    assert "changes requested by `expert`" in scene.status and "more approval" not in scene.status

    hosted.approve(1, "expert")
    scene.settle()
    assert origin.parents(MAIN)[1] == scene.pull.head_sha
    assert len(scene.said) == 1 and scene.status.startswith(f"**Merged** as {origin.tip(MAIN)}")
    assert forged.body == f"Merged.\n\n{GATE}"


def test_commands_from_a_reader_in_a_quote_or_edited_in_achieve_nothing(scene, hosted):
    scene.start()
    edited = hosted.add_comment(1, "Looks good")
    hosted.edit_comment(edited, "/merge")
    hosted.add_comment(1, "> /merge\n\n```\n/merge\n```")
    tries = [hosted.add_comment(1, "/merge\n/hold\n/help", "reader") for _ in range(4)]
    scene.say("/merge", "author")

    assert not scene.pull.merged
    assert [comment.reactions for comment in tries] == [["-1"]] * 3 + [[]]
    assert ["been edited" in scene.said[0], "takes write access" in scene.said[1], len(scene.said)] == [True, True, 2]


def test_a_strangers_push_cancels_and_a_replayed_merge_does_not_renew(scene, github, server):
    scene.start(ready=False).say("/merge")
    [delivery] = [each for each in github.deliveries if each.payload.get("comment", {}).get("body") == "/merge"]
    scene.push("author")
    scene.make_ready()
    assert "`author` pushed after it" in scene.status

    server.deliver("issue_comment", delivery.payload)
    scene.settle()
    assert not scene.pull.merged

    server.stop()
    server.start(MERGEBOT_STORE=server.env["MERGEBOT_STORE"] + ".new").deliver("issue_comment", delivery.payload)
    scene.settle()
    assert not scene.pull.merged and "`author` pushed after it" in scene.status


def test_a_writers_push_keeps_the_request_and_makes_the_approval_stale(scene, hosted):
    scene.start(ready=False)
    hosted.approve(1, "reviewer")
    hosted.allow_squash_merge = False
    scene.say("/merge squash")
    assert "`squash` is not allowed" in scene.status
    hosted.allow_squash_merge = True
    scene.push("maintainer")
    scene.pass_checks()
    scene.settle()
    assert not scene.pull.merged and "stale: `reviewer`" in scene.status

    scene.make_ready()
    assert scene.origin.message(MAIN).startswith("Fix it (#1)")


def test_a_push_that_races_the_merge_is_not_merged(scene, github, origin):
    scene.start()
    before = origin.tip(MAIN)
    github.before("PUT", "/merge$", lambda: (scene.push("author"), scene.pass_checks()))

    scene.say("/merge")

    assert origin.tip(MAIN) == before and "`author` pushed after it" in scene.status


def test_a_hold_whose_delivery_is_lost_stops_it_even_once_deleted(scene, github, hosted):
    scene.start()
    github.before("GET", "/reviews", lambda: hosted.add_comment(1, "/hold", "author", delivered=False))
    scene.say("/merge")
    assert "`author` has put it on hold" in scene.status

    scene.pull.comments[:] = [comment for comment in scene.pull.comments if comment.author != "author"]
    hosted.add_label(1, "Do-Not-Merge", "triager")
    scene.settle()
    assert "`author` has put it on hold" in scene.status
    scene.say("/unhold", "author")
    assert not scene.pull.merged and "`Do-Not-Merge`" in scene.status

    scene.say("/unhold")
    assert scene.pull.merged and scene.pull.labels == []


def test_a_hold_edited_into_a_comment_that_was_obeyed_stops_it(scene, hosted):
    hosted.edit_comment(scene.start().say("/help"), "/hold")
    scene.say("/merge")
    assert not scene.pull.merged and "has put it on hold" in scene.status

    scene.say("/unhold")
    assert scene.pull.merged


def test_the_label_counts_from_a_writer_and_comes_off_when_it_does_not(scene, hosted):
    scene.start(ready=False)
    hosted.add_label(1, "automerge", "triager")
    scene.settle()
    assert scene.pull.labels == [] and "the label takes write access" in scene.status

    hosted.add_label(1, "automerge")
    scene.push("author")
    scene.make_ready()
    assert (scene.pull.merged, scene.pull.labels) == (False, [])

    hosted.add_label(1, "automerge")
    scene.settle()
    assert scene.pull.merged


def test_a_new_base_a_push_in_the_same_second_taking_the_label_off_or_closing_ends_the_request(scene, hosted, origin):
    scene.start(ready=False).say("/merge")
    origin.branch("staging", MAIN)
    hosted.retarget(1, "staging")
    scene.settle()
    assert "base branch was changed" in scene.status

    hosted.add_label(1, "automerge")
    scene.settle()
    hosted.remove_label(1, "automerge")
    scene.settle()
    assert "withdrawn" in scene.status

    scene.push("author")
    hosted.seconds_per_deed = 0
    scene.say("/merge")
    assert "in the same second" in scene.status

    hosted.seconds_per_deed = 2
    hosted.add_label(1, "automerge")
    scene.settle()
    hosted.close_pull(1)
    scene.settle()
    assert "it was closed" in scene.status and scene.pull.labels == []


def test_the_bots_update_keeps_consent_and_approvals_and_it_bypasses_no_rule(scene, github, hosted, origin, server):
    hosted.protect(MAIN, checks=["test", "gpu"], strict=True, bypass=["mergebot"])
    scene.start()
    base = origin.commit(MAIN, {"other.txt": "other\n"})
    scene.say("/merge")
    assert origin.parents("topic")[1] == base
    scene.pass_checks()
    scene.settle()
    assert not scene.pull.merged and "gpu" in scene.status

    server.stop()
    hosted.set_status(origin.tip("topic"), "gpu", "success")
    assert github.deliveries
    server.start()
    scene.settle()
    assert scene.pull.merged


def test_an_app_takes_a_second_request_where_a_fork_hides_its_pushes(scene, github, hosted, server, tmp_path):
    key = tmp_path / "app.pem"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    github.create_app(key).install(hosted)
    del server.env["GH_TOKEN"]
    server.env |= {"MERGEBOT_APP_ID": github.app.client_id, "MERGEBOT_APP_KEY_FILE": str(key)}
    scene.start(fork="author/app").say("/merge")
    assert not scene.pull.merged and "only now seen it" in scene.status
    scene.say("/merge")
    assert scene.pull.merged_by == "mergebot[bot]" and scene.status.startswith("**Merged**")


def test_a_hold_takes_it_out_of_the_merge_queue(scene, hosted):
    hosted.protect(MAIN, queue=True)
    scene.start().say("/merge")
    assert hosted.book.queue == [scene.pull]
    scene.say("/hold")
    assert hosted.book.queue == []
    scene.say("/unhold")
    hosted.run_queue()
    scene.settle()
    assert scene.status.startswith(f"**Merged** as {scene.pull.merge_commit_sha}")


def test_a_forward_made_by_hand_is_never_squashed_and_a_newer_branch_never_flows_back(scene, hosted, origin):
    fix = origin.commit(OLD, {"old.txt": "fix\n"})
    scene.start(ready=False)
    origin.merge("topic", OLD)
    scene.make_ready()
    scene.say("/merge squash")
    assert scene.pull.merged and origin.contains(MAIN, fix)

    scene.pull = hosted.open_pull(MAIN, OLD, "Backwards", author="author")
    scene.make_ready()
    scene.say("/update\n/merge")
    assert "version branch" in scene.said[0] and "never merged into an older one" in scene.status
    assert origin.tip(OLD) == fix


def test_a_hold_stops_a_waiting_forward_which_merge_does_not_hurry(scene, hosted, origin):
    hosted.protect(MAIN, reviews=1)
    scene.start()
    fix = origin.commit(OLD, {"old.txt": "fix\n"})
    hosted.notice()
    scene.settle()
    scene.pull = hosted.pulls[-1]
    scene.say("/hold\n/merge squash")
    scene.make_ready()
    assert not origin.contains(MAIN, fix) and "merges this forward by itself" in scene.said[0]

    scene.say("/unhold")
    assert origin.contains(MAIN, fix)


def test_one_revert_takes_a_change_out_of_three_branches(scene, hosted, origin):
    newest = "branch-26.02"
    origin.commit(MAIN, {"mergebot.yml": "forward: {preview: off}\n"})
    origin.commit(newest, {"next.txt": "next\n"}, start=MAIN)
    scene.start(base=OLD).say("/revert too early\n/merge")
    assert "has not been merged" in scene.said[0] and origin.read(newest, "fix.txt") == "fixed\n"

    scene.say("/revert it breaks the build")

    assert [origin.read(branch, "fix.txt") for branch in (OLD, MAIN, newest)] == [None] * 3


def test_forward_block_and_help_answer_in_one_reply(scene, hosted, origin):
    fix = origin.commit(OLD, {"requirements.txt": "jax\n"})
    scene.start(base=OLD).say("/forward\n/block `jax >= 0.5` breaks @everyone\n/block jax\n/help")

    [reply] = scene.said
    assert origin.contains(MAIN, fix)
    assert "<0.5" in origin.read(hosted.pulls[-1].head, "requirements.txt")
    assert all(words in reply for words in ("**merged**", "**proposed** in #", "give a requirement", "| `/unhold` |"))


def test_events_cost_nothing_where_nothing_waits(scene, github):
    scene.start(ready=False)
    before = len(github.requests), len(github.git_requests)
    scene.make_ready()
    scene.say("No command here")
    assert (len(github.requests), len(github.git_requests)) == before


def test_forward_lands_nothing_that_is_on_hold(scene, hosted, origin):
    hosted.protect(MAIN, reviews=1)
    scene.start()
    fix = origin.commit(OLD, {"old.txt": "fix\n"})
    hosted.notice()
    scene.settle()
    scene.pull = hosted.pulls[-1]
    scene.say("/hold")
    hosted.add_comment(scene.pull.number, "/unhold", "reader")
    scene.make_ready()
    scene.pull, forward = hosted.open_pull("topic", OLD, "Another", author="author"), scene.pull
    scene.say("/forward")
    assert not origin.contains(MAIN, fix) and "its hold to be lifted" in scene.said[-1]

    hosted.unprotect(MAIN)
    hosted.add_label(forward.number, "hold")
    forward.comments.clear()
    scene.say("/forward")
    assert not origin.contains(MAIN, fix)


def test_a_hold_takes_a_forward_out_of_the_merge_queue(scene, hosted, origin):
    hosted.protect(MAIN, queue=True)
    scene.start()
    origin.commit(OLD, {"old.txt": "fix\n"})
    hosted.notice()
    scene.settle()
    [scene.pull] = hosted.book.queue
    scene.say("/hold")
    assert hosted.book.queue == []
    scene.say("/unhold")
    assert hosted.book.queue == [scene.pull]


def test_a_newer_branch_does_not_flow_into_an_older_one_outside_the_chain(scene, hosted, origin):
    origin.branch("branch-25.08", OLD)
    settings = f"forward: {{preview: off}}\nbranches: {{list: [{OLD}, {MAIN}]}}\n"
    scene.start({"mergebot.yml": settings}, ready=False)
    scene.pull = hosted.open_pull("topic", "branch-25.08", "Backwards", author="author")
    scene.make_ready()
    scene.say("/merge")
    assert not scene.pull.merged and "never merged into an older one" in scene.status


def test_a_workflow_whose_next_job_has_no_check_yet_is_waited_for(scene, hosted):
    scene.start()
    with Actions(hosted) as actions:
        run = actions.run(scene.pull.head_sha, "topic", {"lint": Outcome("success"), "gpu": Outcome(None)})
        del hosted.check_runs[scene.pull.head_sha]["gpu"]
        scene.say("/merge")
        assert not scene.pull.merged and "yet to pass: `CI`" in scene.status

        actions.finish(run, {"gpu": Outcome("success")})
        scene.settle()
        assert scene.pull.merged


def test_a_failure_counts_until_its_own_workflow_has_passed_in_a_later_run(scene, hosted):
    scene.start()
    checks = hosted.check_runs[scene.pull.head_sha] = {}
    with Actions(hosted) as actions:
        def play(workflow, conclusion):
            run = actions.run(scene.pull.head_sha, "topic", {}, "pull_request", workflow)
            checks[str(run.id)] = CheckRun("check", conclusion, run=run.id)

        play("Labels", "failure")
        play("Style", "success")
        scene.say("/merge")
        assert "failed: `check`" in scene.status

        play("Labels", "success")
        scene.make_ready()
        assert scene.pull.merged
