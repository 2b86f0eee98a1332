"""The jobs that are put through faults. Each function sets its stage, and returns the job to play on it."""
from __future__ import annotations

import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from standin.actions import Outcome
from standin.model import Pull
from support.faults.stage import Stage

OLD, NEW, NEXT = "branch-25.10", "branch-25.12", "branch-26.02"
Job = Callable[[], object]


@dataclass(frozen=True)
class Scenario:
    prepare: Callable[[Stage], Job]
    leaves: tuple[str, ...]  # patterns that the undisturbed end state matches, which show that the job was done
    may_differ: str | None  # a pattern for the text that is left out of the comparison
    may_wait: bool  # for the next reconcile, to make up for a fault


SCENARIOS: dict[str, Scenario] = {}


def scenario(*leaves: str, may_differ: str | None = None, may_wait: bool = False
             ) -> Callable[[Callable[[Stage], Job]], None]:
    def add(prepare: Callable[[Stage], Job]) -> None:
        SCENARIOS[prepare.__name__] = Scenario(prepare, leaves, may_differ, may_wait)
    return add


def lay_out(stage: Stage, settings: str = "") -> None:
    stage.origin.commit(OLD, {"app.txt": "one\n", "requirements.txt": "jax>=0.2.9\n"}, "Start")
    stage.origin.commit(NEW, {"mergebot.yml": settings}, "Set up the bot", start=OLD)
    for version in ("0.3.14", "0.3.15"):
        stage.index.publish("jax", version)


def fix(stage: Stage) -> str:
    return stage.origin.commit(OLD, {"app.txt": "fixed\n"}, "Fix the app")


def open_pull(stage: Stage, base: str = NEW) -> Pull:
    stage.origin.commit("topic", {"topic.txt": "new\n"}, "Add a topic", start=base)
    return stage.hosted.open_pull("topic", base, "Add a topic", author="author")


def ci(error: str | None = None, jax: str = "0.3.14") -> dict[str, Outcome]:
    lines = [f"Successfully installed jax-{jax}", "12 passed"]
    if error:
        lines[1:] = ["Traceback (most recent call last):", '  File "/app/test_app.py", line 1, in <module>',
                     '  File "/venv/lib/python3.10/site-packages/jax/core.py", line 4, in <module>', error]
    return {"test": Outcome("failure" if error else "success", "\n".join(lines) + "\n")}


# --- Commands ---

@scenario(r"pull 1 .* merged as <", "comment on 1")
def forward_by_pull_request(stage: Stage) -> Job:
    lay_out(stage)
    fix(stage)
    return lambda: stage.run("forward", OLD)


@scenario(r"parents <\w+> <\w+> by mergebot")
def forward_by_push(stage: Stage) -> Job:
    lay_out(stage, "forward: {via: push}\n")
    fix(stage)
    return lambda: stage.run("forward", OLD)


@scenario(r"pull 1 .* merged as <", r"parents <\w+> <\w+> by mergebot")
def forward_by_merge_call(stage: Stage) -> Job:
    lay_out(stage)
    fix(stage)
    stage.hosted.protect(NEW, pull_request=True)
    return lambda: stage.run("forward", OLD)


@scenario(r"pull 1 .* open, .*'forward'", "exit code 1")
def forward_with_conflict(stage: Stage) -> Job:
    lay_out(stage, "forward: {labels: [forward]}\n")
    fix(stage)
    stage.origin.commit(NEW, {"app.txt": "changed\n"}, "Change the app")
    return lambda: stage.run("forward", OLD)


@scenario(f"pull 1 .* into {OLD}: open", f"pull 2 .* into {NEW}: open", may_differ=r"^pull \d+")
def block(stage: Stage) -> Job:
    """A branch that fails holds up no other, so the pull requests may be opened in the other order."""
    lay_out(stage)
    return lambda: stage.run("block", "jax>=0.3.15", "--reason", "it breaks")


@scenario("pull 2 .* closed, merged as None", "pull 3 .* open")
def unblock(stage: Stage) -> Job:
    """The block has reached one branch, and is still proposed for the other."""
    lay_out(stage)
    stage.run("block", "jax>=0.3.15", "--reason", "it breaks")
    stage.hosted.merge_pull(1)
    return lambda: stage.run("unblock", "jax")


@scenario("pull 2 .* mergebot/probe.* merged as <", "issue 1001")
def sweep(stage: Stage) -> Job:
    """CI has passed the probe of a newer release, which eases the block."""
    lay_out(stage, f"branches: {{skip: [{OLD}]}}\n"
                   "compat:\n  merge: green\n  rules:\n    - {block: 'jax>=0.3.15', reason: it breaks}\n")
    stage.run("sweep", "--offline")
    stage.hosted.merge_pull(1)
    stage.index.publish("jax", "0.3.16")
    stage.run("sweep")
    stage.hosted.set_status(stage.hosted.pulls[-1].head_sha, "ci", "success")
    return lambda: stage.run("sweep")


@scenario('Revert "Add a topic"', "pull 2 .* merged as <", "pull 3 .* merged as <", "comment on 1")
def revert(stage: Stage) -> Job:
    lay_out(stage, "branches: {flow: chain}\n")
    stage.hosted.merge_pull(open_pull(stage, OLD).number)
    stage.origin.merge(NEW, OLD)
    return lambda: stage.run("revert", "#1", "--reason", "it breaks", "--merge")


@scenario(f"default branch {NEXT}", f"pull 1 .* into {NEXT}")
def release_cut(stage: Stage) -> Job:
    stage.origin.commit(OLD, {"VERSION": "25.10.00\n"}, "Start")
    stage.origin.commit(NEW, {"VERSION": "25.12.00\n"}, "Update to 25.12", start=OLD)
    stage.github.user("mergebot", "admin")
    open_pull(stage)
    return lambda: stage.run("release", "cut", "26.02", "--move-default", "--retarget")


@scenario("pull 1 .* closed", "#3 takes over", "pull 3 .* into release/25.12")
def release_cut_from_trunk(stage: Stage) -> Job:
    """A forward is waiting, and has to go to the new branch instead."""
    stage.hosted.default_branch = "main"
    stage.hosted.git.set_head("main")
    stage.origin.commit("main", {"VERSION": "25.10.00\n", "mergebot.yml": "branches: {flow: chain}\n"}, "Start")
    stage.origin.commit("release/25.10", {"fix.txt": "fixed\n"}, "Fix it", start="main")
    stage.origin.commit("main", {"VERSION": "25.12.00\n"}, "Update to 25.12")
    stage.hosted.protect("main", reviews=1)
    stage.run("forward", "release/25.10")
    return lambda: stage.run("release", "cut", "26.02")


@scenario("refs/tags/v25.10.0 tag", "release v25.10.0: draft False.*app.tgz", "pull 2 .* merged as <")
def release_publish(stage: Stage) -> Job:
    tip = stage.origin.commit(OLD, {"VERSION": "25.10.0-SNAPSHOT\n"}, "fix: mend the app")
    stage.origin.commit(NEW, {"VERSION": "25.12.0-SNAPSHOT\n"}, "Open 25.12", start=OLD)
    stage.hosted.set_status(tip, "tests", "success")
    stage.hosted.immutable_releases = True
    (asset := stage.folder / "app.tgz").write_bytes(b"\0app")
    return lambda: stage.run("release", "publish", OLD, "--asset", str(asset))


# --- The server's jobs ---

@scenario(r"pull 1 .* merged as <", "comment on 1")
def sync(stage: Stage) -> Job:
    lay_out(stage)
    stage.serve()
    return lambda: stage.deliver(lambda: fix(stage))


@scenario(r"pull 1 .* merged as <")
def recheck(stage: Stage) -> Job:
    lay_out(stage)
    stage.hosted.protect(NEW, reviews=1)
    stage.deliver(lambda: fix(stage))
    return lambda: stage.deliver(lambda: stage.hosted.approve(1))


@scenario("status of .* mergebot/forward .* Will conflict")
def preview(stage: Stage) -> Job:
    lay_out(stage)
    stage.origin.commit(NEW, {"topic.txt": "taken\n"}, "Take the name")
    stage.origin.commit("topic", {"topic.txt": "new\n"}, "Add a topic", start=OLD)
    stage.serve()
    return lambda: stage.deliver(lambda: stage.hosted.open_pull("topic", OLD, "Add a topic"))


@scenario("status of .* mergebot/config")
def broken_settings(stage: Stage) -> Job:
    lay_out(stage)
    stage.serve()
    return lambda: stage.deliver(lambda: stage.origin.commit(NEW, {"mergebot.yml": "forwrd: {}\n"}))


@scenario("status of .* mergebot/chain failure")
def stopped_chain(stage: Stage) -> Job:
    """Someone merges the newer branch into the older."""
    lay_out(stage, f"branches: {{states: {{{OLD}: open}}}}\n")
    stage.origin.git("tag", "v25.12.0", NEW)
    fix(stage)
    stage.serve()
    return lambda: stage.deliver(lambda: stage.origin.merge(OLD, NEW))


@scenario(r"pull 1 .* merged as <", r"reactions \['\+1'\]", r"\*\*Merged\*\*")
def gate_merge(stage: Stage) -> Job:
    """The comment comes before the approval."""
    lay_out(stage)
    pull = open_pull(stage)
    stage.hosted.set_status(pull.head_sha, "test", "success")
    stage.serve()

    def job() -> None:
        stage.deliver(lambda: stage.hosted.add_comment(1, "/merge"))
        stage.deliver(lambda: stage.hosted.approve(1))
    return job


@scenario("attempt 2", "Merge branch .* into topic")
def gate_chores(stage: Stage) -> Job:
    lay_out(stage, "forward: {preview: off}\n")
    stage.actions.run(open_pull(stage).head_sha, "topic", ci("AssertionError"), "pull_request")
    stage.origin.commit(NEW, {"later.txt": "later\n"})
    stage.serve()

    def job() -> None:
        for command in ("/retest", "/update"):
            stage.deliver(lambda: stage.hosted.add_comment(1, command))
    return job


@scenario("pull 2 .* merged as <", "#2 reverts this pull request", r"reactions \['\+1'\]",
          may_differ=r"\*\*(merged\*\* in #2, `reverts #1|up-to-date\*\*, `#1 is out already).*")
def gate_revert(stage: Stage) -> Job:
    """The reply reports on the last try, which may find that an earlier one has done the work."""
    lay_out(stage)
    stage.hosted.merge_pull(open_pull(stage).number)
    stage.serve()
    return lambda: stage.deliver(lambda: stage.hosted.add_comment(1, "/revert it breaks"))


@scenario("attempt 2", "lost communication")
def triage_rerun(stage: Stage) -> Job:
    lay_out(stage)
    head = open_pull(stage).head_sha
    lost = {"test": Outcome("failure", None, "The hosted runner lost communication with the server.")}
    stage.serve()
    return lambda: stage.deliver(lambda: stage.actions.run(head, "topic", lost, "pull_request"))


@scenario("jax 0.3.14 -> 0.3.15", "pull 2 .* mergebot/block")
def triage_block(stage: Stage) -> Job:
    lay_out(stage, f"branches: {{skip: [{OLD}]}}\n")
    stage.actions.run(stage.origin.tip(NEW), NEW, ci(), age_days=2)
    head = open_pull(stage).head_sha
    run = stage.actions.run(head, "topic", ci("NameError: name 'Replicate' is not defined", "0.3.15"), "pull_request")
    stage.serve()
    return lambda: stage.deliver(lambda: stage.actions.announce(run))


@scenario("is mended on .* merged into it", "Merge branch .* into topic")
def triage_update(stage: Stage) -> Job:
    """The base, on whose failure a pull request was waiting, is green again."""
    lay_out(stage, "forward: {preview: off}\n")
    head, broken = open_pull(stage).head_sha, ci("ModuleNotFoundError: No module named 'openai'")
    stage.actions.run(stage.origin.tip(NEW), NEW, broken, "schedule")
    stage.deliver(lambda: stage.actions.run(head, "topic", broken, "pull_request"))
    mended = stage.origin.commit(NEW, {"mended.txt": "yes\n"})
    return lambda: stage.deliver(lambda: stage.actions.run(mended, NEW, ci()))


@scenario('Revert "Break it"', "pull 1 .* merged as <")
def triage_revert(stage: Stage) -> Job:
    """The re-run of a suspect commit fails too."""
    lay_out(stage, "revert: {culprit: revert}\n")
    stage.actions.run(stage.origin.tip(NEW), NEW, ci(), age_days=2)
    culprit, broken = stage.origin.commit(NEW, {"bad.txt": "bad\n"}, "Break it"), ci("AssertionError: 3 != 2")
    stage.deliver(lambda: stage.actions.run(culprit, NEW, broken))
    return lambda: stage.deliver(lambda: stage.actions.finish(stage.actions.runs[-1], broken))


@scenario("pull 1 .* open", "issue 1001", r"old audit entries \[\(0,")
def timers(stage: Stage) -> Job:
    """The schedules are overdue: prune, sweep-all and its sweep."""
    lay_out(stage, f"branches: {{skip: [{OLD}]}}\ncompat: {{rules: [{{block: 'jax>=0.3.15', reason: it breaks}}]}}\n")
    stage.serve(until=lambda: len(stage.query("SELECT * FROM schedules")) == 2)
    stage.server.stop()
    stage.query("UPDATE schedules SET fired_at = 1")
    stage.query("INSERT INTO audit VALUES (NULL, 0, 0, '', '', '', '', '', '', NULL)")
    return lambda: stage.serve(until=lambda: not stage.query("SELECT * FROM schedules WHERE fired_at = 1"))


@scenario(rf"hops \[\('{OLD}', 'backlog'\)\]", may_wait=True)
def first_start(stage: Stage) -> Job:
    """An App's reconcile finds the repository, whose backlog must not land. One that cannot list the
    repositories leaves them to the next."""
    lay_out(stage)
    key = stage.folder / "app.pem"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    app = stage.github.create_app(key)
    del stage.bot.env["GH_TOKEN"]
    stage.bot.env |= {"MERGEBOT_APP_ID": app.client_id, "MERGEBOT_APP_KEY_FILE": str(key)}
    stage.serve(until=lambda: len(stage.query("SELECT * FROM schedules")) == 2)
    app.install(stage.hosted)
    fix(stage)
    return stage.serve
