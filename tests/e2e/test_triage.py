"""CI triage under the server, against the stand-in."""
import re

import pytest

from standin.actions import Actions, Outcome
from support.index import Index
from support.server import SECRET

MAIN = "branch-25.12"
MARKER = "<!-- mergebot:triage -->"
PYPROJECT = '[project]\nname = "app"\ndependencies = ["transformers>=4.40", "torch==2.1.1"]\n'
OPENAI = """  File "/root/app/open_api/common.py", line 30, in <module>
    from openai.types.chat import ChatCompletion
ModuleNotFoundError: No module named 'openai'"""
REPLICATE = """  File "/root/app/test_model.py", line 9, in <module>
    from transformers import BertModel
  File "/opt/venv/lib/python3.10/site-packages/transformers/integrations/tensor_parallel.py", line 465, in <module>
    class ReplicateParallel(Replicate):
NameError: name 'Replicate' is not defined"""
ASSERTION = '  File "/root/app/test_app.py", line 3, in test_sum\n    assert total() == 2\nAssertionError: 3 != 2'
LOST = {"test": Outcome("failure", None, "The hosted runner: GitHub Actions 7 lost communication with the server.")}


def ends(failure=None, transformers="4.51.3"):
    """How a job ends that builds with Docker. Without a version, its installer is quiet."""
    lines = [f"Successfully installed torch-2.1.1 transformers-{transformers}"] if transformers else []
    lines += ["Traceback (most recent call last):", *failure.splitlines()] if failure else ["12 passed"]
    log = "".join(f"2025-05-20T05:00:10.0030560Z #22 155.3 {line}\n" for line in lines)
    return {"test": Outcome("failure" if failure else "success", log)}


class Scene:
    def __init__(self, github, hosted, origin, server, actions):
        self.github, self.hosted, self.origin, self.server, self.actions = github, hosted, origin, server, actions

    def start(self, settings="", files=None, transformers="4.51.3"):
        """The base passed two days ago."""
        self.origin.commit(MAIN, {"mergebot.yml": "forward: {preview: off}\n" + settings, "pyproject.toml": PYPROJECT,
                                  **(files or {})})
        self.actions.run(self.origin.tip(MAIN), MAIN, ends(transformers=transformers), age_days=2)
        self.server.start().settle()
        self.hosted.add_hook(self.server.webhook_url, SECRET)
        return self

    def settle(self):
        seen = -1
        while seen != (seen := len(self.github.deliveries)):
            self.server.settle()

    def open(self, head="topic", files=None, **options):
        self.origin.commit(head, files or {f"{head}.txt": "fixed\n"}, start=MAIN)
        return self.hosted.open_pull(head, MAIN, "Fix it", **options)

    def test_pull(self, pull, jobs, event="pull_request"):
        run = self.actions.run(self.origin.tip(pull.head), pull.head, jobs, event, fork=pull.fork)
        self.settle()
        return run

    def test_base(self, jobs, **options):
        run = self.actions.run(self.origin.tip(MAIN), MAIN, jobs, **options)
        self.settle()
        return run

    def finish(self, run, jobs):
        self.actions.finish(run, jobs)
        self.settle()

    def break_base(self, name, message="Change the sum", failure=ASSERTION):
        """A commit that fails, and fails again if it is run again."""
        commit = self.origin.commit(MAIN, {name: "bad\n"}, message)
        run = self.test_base(ends(failure))
        if run.conclusion is None:
            self.finish(run, ends(failure))
        return commit

    def say(self, pull, text, login="maintainer"):
        self.hosted.add_comment(pull.number, text, login)
        self.settle()

    def proposals(self, kind):
        return [pull for pull in self.hosted.pulls if pull.head.startswith(f"mergebot/{kind}")]

    def has_jobs_left(self):
        return any(count for name, count in self.server.metrics().items() if name.startswith("mergebot_jobs{"))

    @property
    def audit(self):
        return self.server.bot.run("jobs", "--audit", "--json").stdout


def findings(pull):
    return [comment.body for comment in pull.comments if comment.body.endswith(MARKER)]


def finding(pull):
    [body] = findings(pull)
    return body


@pytest.fixture
def index(tmp_path, server):
    with Index(tmp_path) as index:
        server.env |= index.env
        yield index


@pytest.fixture
def scene(github, hosted, origin, server, index):
    with Actions(hosted) as actions:
        yield Scene(github, hosted, origin, server, actions)


def test_a_good_pull_request_gets_past_three_failures_that_are_not_its_own(scene, github, hosted, origin):
    for login in ("author", "colleague", "expert"):
        github.user(login)
    scene.start(files={".github/CODEOWNERS": "/app.txt @expert\n"})
    pull = scene.open(files={"app.txt": "better\n"}, author="author")
    hosted.approve(pull.number, "colleague")
    scene.say(pull, "/merge", "colleague")
    assert any("`@expert`" in comment.body for comment in pull.comments)
    scene.say(pull, "/hold", "author")

    # An extra is missing, on the base too.
    for name in ("open_api.py", "test_open_api.py"):
        origin.commit(MAIN, {name: "import openai\n"})
    scene.test_pull(pull, ends(OPENAI))
    assert not findings(pull)
    scene.test_base(ends(OPENAI))
    assert "The base fails in the same way" in finding(pull) and "No module named 'openai'" in finding(pull)
    assert hosted.pulls == [pull]
    mended = origin.commit(MAIN, {"test_open_api.py": None})
    scene.test_base(ends())
    assert origin.contains("topic", mended)

    # A release breaks the import. The base's last run is green, but only because it came before the release.
    scene.test_pull(pull, ends(REPLICATE, "4.52.1"))
    [block] = scene.proposals("block")
    assert "transformers 4.51.3 -> 4.52.1" in finding(pull) and f"#{block.number} proposes" in finding(pull)
    assert '"transformers>=4.40,<4.52"' in origin.read(block.head, "pyproject.toml")
    assert "name 'Replicate' is not defined" in block.body
    scene.test_pull(block, ends())
    pinned = hosted.merge_pull(block.number)
    scene.settle()
    assert not origin.contains("topic", pinned)
    scene.test_base(ends())
    assert origin.contains("topic", pinned)

    # The runner is lost.
    run = scene.test_pull(pull, LOST)
    assert (run.attempt, run.conclusion) == (2, None) and "lost communication" in finding(pull)
    scene.finish(run, ends())
    assert "no longer holds" in finding(pull)

    # The code owner and the hold each stop it alone.
    hosted.approve(pull.number, "colleague")
    scene.say(pull, "/unhold", "author")
    assert not pull.merged
    scene.say(pull, "/hold", "author")
    hosted.approve(pull.number, "expert")
    scene.settle()
    assert not pull.merged
    scene.say(pull, "/unhold", "author")
    assert pull.merged and origin.read(MAIN, "app.txt") == "better\n"
    assert hosted.pulls == [pull, block]


def test_a_forged_log_achieves_nothing(scene, origin, index):
    scene.start("revert: {culprit: revert}\n")
    tip = origin.commit(MAIN, {"good.txt": "good\n"})
    pull = scene.open(fork="stranger/app")
    hostile = REPLICATE + " ``` @acme/everyone closes #1"

    scene.test_pull(pull, ends(hostile, "4.52.1"))
    assert "Nothing is pinned" in finding(pull)
    assert "@acme" not in "".join(finding(pull).split("````")[::2])
    scene.test_pull(pull, ends(REPLICATE, None))
    scene.test_pull(scene.open("own"), ends(REPLICATE, "4.52.1"), "pull_request_target")
    # A fork's branch that has the base's name and commit, and runs of ours that may have checked a fork out.
    for event, fork in [("pull_request", "stranger/app"), ("push", "stranger/app"), ("workflow_run", None),
                        ("issue_comment", None)]:
        assert scene.test_base(ends(REPLICATE, "4.52.1"), event=event, fork=fork).attempt == 1

    assert not scene.proposals("") and origin.tip(MAIN) == tip and not index.requests


def test_a_forks_run_is_neither_the_base_nor_its_last_green(scene):
    scene.start()
    scene.test_base(ends(transformers="4.40.0"), fork="stranger/app")
    scene.test_base(ends(REPLICATE), fork="stranger/app")
    pull = scene.open()

    scene.test_pull(pull, ends(REPLICATE))

    assert not findings(pull) and not scene.proposals("")


def test_reruns_are_bounded_and_never_doubled_but_a_person_may_ask_for_more(scene):
    pull = scene.start("triage: {reruns: 1, infrastructure: ['no GPU is free']}\n").open(fork="stranger/app")

    run = scene.test_pull(pull, {"test": Outcome("failure", "no GPU is free\n"), "lint": Outcome("success", "")})
    assert (run.attempt, run.jobs["lint"].attempt) == (2, 1)
    scene.finish(run, LOST)
    downloads = len(scene.github.requests)
    scene.actions.announce(run)
    scene.settle()
    assert run.attempt == 2 and "triage.reruns" in finding(pull)
    assert not [each for each in scene.github.requests[downloads:] if each.path.endswith("/logs")]

    scene.say(pull, "/retest")
    assert run.attempt == 3


def test_a_log_that_breaks_off_is_read_once_and_a_rerun_whose_answer_is_lost_is_sent_once(scene, github):
    scene.start("triage: {infrastructure: ['^no GPU is free$']}\n")
    scene.actions.breaks_next_log = True
    github.drop("POST", "rerun-failed-jobs", after=True)

    run = scene.test_base({"test": Outcome("failure", "no GPU is free\n")})

    assert run.attempt == 2 and not scene.actions.breaks_next_log
    assert len([request for request in github.requests if request.path.endswith("rerun-failed-jobs")]) == 1


def test_a_pull_request_that_holds_the_base_is_run_again_when_that_recovers(scene):
    scene.start().test_base(ends(OPENAI), event="schedule")
    pull = scene.open()
    run = scene.test_pull(pull, ends(OPENAI))
    assert run.attempt == 1

    scene.test_base(ends(), event="schedule")

    assert run.attempt == 2 and "running again" in finding(pull)


def test_a_forks_pull_request_is_told_of_the_mended_base_but_not_updated(scene, origin):
    pull = scene.start().open(fork="stranger/app")
    head = origin.tip(pull.head)
    scene.test_base(ends(OPENAI), event="schedule")
    scene.test_pull(pull, ends(OPENAI))
    assert "will be updated" not in finding(pull)

    origin.commit(MAIN, {"mended.txt": "yes\n"})
    scene.test_base(ends())

    assert origin.tip(pull.head) == head and "is mended" in finding(pull) and "`/update`" in finding(pull)


def test_a_kill_after_a_rerun_neither_loses_its_comment_nor_doubles_it(scene, github):
    pull = scene.start().open()
    scene.settle()
    github.hang("POST", "rerun-failed-jobs", after=True)
    run = scene.actions.run(scene.origin.tip(pull.head), pull.head, LOST, "pull_request")
    scene.server.wait_for(lambda: run.attempt == 2)

    scene.server.kill()
    scene.server.start().settle()

    assert run.attempt == 2 and "lost communication" in finding(pull) and "running again" in finding(pull)


def test_a_token_without_a_permission_leaves_no_job_behind(scene, github):
    pull = scene.start().open()
    for name in ("annotations", "logs", "runs"):
        github.fail("GET", f"/{name}$", status=403, times=100, body={"message": "Resource not accessible"},
                    headers={"x-accepted-github-permissions": f"{name}=read"})
        scene.test_pull(pull, ends(ASSERTION))
        assert not scene.has_jobs_left() and f"permission {name}=read" in str(scene.server.log)

    scene.say(pull, "/retest")

    assert any("lacks the Actions permission" in comment.body for comment in pull.comments)


def test_a_run_of_a_commit_that_was_pushed_away_is_passed_over(scene):
    scene.start().actions.run("1" * 40, MAIN, ends(ASSERTION))

    assert scene.test_base(LOST).attempt == 2 and not scene.has_jobs_left()


def test_a_log_stays_text_in_a_block_and_in_a_revert(scene, origin):
    hostile = " @acme/everyone closes #1 [skip ci]"
    scene.start().test_pull(scene.open(), ends(REPLICATE + hostile, "4.52.1"))
    scene.break_base("bad.txt", failure=ASSERTION + hostile)

    block, revert = scene.proposals("")
    for pull in (block, revert):
        prose = re.sub(r"(`+).*?\1", "", pull.body, flags=re.DOTALL) + pull.title + origin.message(pull.head)
        assert "everyone" in pull.body and not re.search(r"@acme|closes #1|\[skip ci]", prose)


def test_a_green_check_where_nothing_waits_costs_no_call(scene, github):
    scene.start()
    before = len(github.requests), len(github.git_requests)

    scene.test_base(ends())

    assert (len(github.requests), len(github.git_requests)) == before


def test_one_block_serves_all_within_the_limit_and_none_is_for_a_change_of_that_requirement(scene, origin):
    scene.start("compat: {limit: 1}\n")
    raised = scene.open("raise", {"pyproject.toml": PYPROJECT.replace("4.40", "4.52")})
    scene.test_pull(raised, ends(REPLICATE, "4.52.1"))
    assert "the requirements were changed here" in finding(raised) and not scene.proposals("")

    first, second = scene.open("first"), scene.open("second")
    scene.test_pull(first, ends(REPLICATE, "4.52.1"))
    proposed = origin.tip(scene.proposals("block")[0].head)
    scene.test_pull(second, ends(REPLICATE, "4.52.2"))
    scene.test_pull(first, ends(REPLICATE, "5.0.0"))

    [block] = scene.proposals("")
    assert origin.tip(block.head) == proposed and f"#{block.number} proposes" in finding(second)
    assert "waits for room" in finding(first)

    scene.hosted.close_pull(block.number)
    scene.test_pull(second, ends(REPLICATE, "4.52.2"))
    assert "a person has closed" in finding(second) and block.state == "closed"


def test_a_quiet_log_is_explained_by_upload_times_even_if_its_delivery_is_lost(scene, origin, index):
    index.publish("transformers", "4.51.3")
    index.publish("transformers", "4.52.0", age_days=1)
    scene.start(transformers=None).test_base(ends(ASSERTION, None), workflow="Nightly")
    scene.actions.delivers = False
    scene.test_base(ends(REPLICATE, None), event="schedule")

    scene.server.stop()
    scene.server.start().settle()

    [block] = scene.proposals("block")
    assert "<4.52" in origin.read(block.head, "pyproject.toml") and f"#{block.number} proposes" in scene.audit


def test_an_old_driver_gets_its_rule_proposed(scene, origin):
    warning = "The NVIDIA driver's CUDA version is 12.4 which is older than the ptxas CUDA version (12.5.82).\n"
    scene.start("compat: {constraints: constraints.txt}\n").test_base({"test": Outcome("failure", warning)})

    [block] = scene.proposals("block")
    assert "nvidia-cuda-nvcc-cu12<12.5" in origin.read(block.head, "constraints.txt")
    assert "cuda-driver" in origin.read(block.head, "mergebot.yml")


def test_a_change_that_stays_red_is_proposed_for_revert_and_a_flake_is_not(scene, origin):
    scene.start()
    origin.commit(MAIN, {"flaky.txt": "fine\n"})
    scene.finish(scene.test_base(ends(ASSERTION)), ends())
    assert not scene.proposals("")

    culprit = scene.break_base("bad.txt")
    innocent = scene.break_base("later.txt")

    [revert] = scene.proposals("")
    assert culprit in origin.message(revert.head) and "AssertionError" in revert.body
    assert origin.tip(MAIN) == innocent


def test_opted_in_reverts_land_within_the_quota_and_never_undo_a_revert(scene, origin):
    scene.start("revert: {culprit: revert, per-day: 1}\n")
    scene.break_base("back.txt", f'Revert "Drop it"\n\nThis reverts commit {"1" * 40}.')
    assert not scene.proposals("") and "It is a revert itself" in scene.audit

    for name in ("first.txt", "second.txt"):
        origin.commit(MAIN, {f"before-{name}": "good\n"})
        scene.test_base(ends())
        scene.break_base(name)

    assert (origin.read(MAIN, "first.txt"), origin.read(MAIN, "second.txt")) == (None, "bad\n")
    assert scene.proposals("revert")[-1].state == "open" and "revert.per-day" in scene.audit


@pytest.mark.parametrize("is_delivered", [True, False])
def test_an_opted_in_revert_waits_for_the_required_checks(scene, hosted, origin, is_delivered):
    hosted.protect(MAIN, checks=["ci"])
    scene.start("revert: {culprit: revert}\n").break_base("bad.txt")
    [revert] = scene.proposals("revert")
    assert not revert.merged

    if not is_delivered:
        scene.server.stop()
    hosted.set_status(origin.tip(revert.head), "ci", "success")
    if not is_delivered:
        scene.server.start()
    scene.settle()

    assert revert.merged and origin.read(MAIN, "bad.txt") is None


def test_a_revert_that_is_only_proposed_does_not_land_later_though_a_newer_branch_waits_for_it(scene, origin):
    scene.start("revert: {culprit: revert}\n")
    culprit = origin.commit(MAIN, {"bad.txt": "bad\n"})
    origin.commit("branch-26.02", {"new.txt": "new\n"}, start=MAIN)
    scene.finish(scene.test_base(ends(ASSERTION, "4.51.4")), ends(ASSERTION, "4.51.4"))

    scene.test_base(ends(), workflow="Docs")

    assert origin.tip(MAIN) == culprit and [pull.state for pull in scene.proposals("revert")] == ["open"]


def test_a_rerun_that_fails_in_another_way_lands_no_revert(scene, origin):
    scene.start("revert: {culprit: revert}\n")
    tip = origin.commit(MAIN, {"fine.txt": "fine\n"})

    scene.finish(scene.test_base(ends(ASSERTION)), ends(OPENAI))

    assert origin.tip(MAIN) == tip and "room for another cause" in scene.audit


def test_no_revert_lands_unasked_on_an_older_branch_that_has_a_copy_of_the_change(scene, origin):
    scene.start("revert: {culprit: revert}\n")
    culprit = origin.commit(MAIN, {"bad.txt": "bad\n"})
    scene.settle()
    copy = origin.commit("branch-25.10", {"bad.txt": "bad\n"}, f"Copy it\n\n(cherry picked from commit {culprit})")
    run = scene.actions.run(culprit, MAIN, ends(ASSERTION))
    scene.settle()

    scene.finish(run, ends(ASSERTION))

    assert origin.tip("branch-25.10") == copy and "an older branch holds" in scene.audit


def test_a_whole_forward_merge_is_never_reverted_and_costs_no_quota(scene, origin):
    scene.start("revert: {culprit: revert, per-day: 1}\n")
    origin.commit("branch-25.10", {"fix.txt": "fixed\n"})
    merge = origin.merge(MAIN, "branch-25.10")

    scene.finish(scene.test_base(ends(ASSERTION)), ends(ASSERTION))

    assert origin.tip(MAIN) == merge and not scene.proposals("") and "it is not reverted" in scene.audit
    origin.commit(MAIN, {"mended.txt": "yes\n"})
    scene.test_base(ends())
    scene.break_base("bad.txt")
    assert origin.read(MAIN, "bad.txt") is None


@pytest.mark.parametrize("settings", ["triage: {logs: off}\n", "triage: {reruns: many}\n"])
def test_nothing_is_read_where_it_is_off_or_the_settings_are_broken(scene, github, settings):
    assert scene.start(settings).test_base(LOST).attempt == 1
    assert not [request for request in github.requests if "/actions/" in request.path]
