"""Each step of each job fails in turn, in four ways, and the end state is that of an undisturbed run.

FAULT_CASES=all runs every case, and any other value those whose names match it as a pattern; -k picks scenarios.
"""
import difflib
import os
import re
import tempfile
from pathlib import Path

import pytest

from standin.model import BOT
from support.faults import preload
from support.faults.saboteur import Fault, Step, Way
from support.faults.scenarios import NEW, OLD, SCENARIOS
from support.faults.stage import Stage

CHOICE = os.environ.get("FAULT_CASES")
# Cases that once failed, and one in the middle of a release. None is a hang, which would lean on a short timeout.
SAMPLE = {
    "sweep": "GET /pulls/2 #1: an error before",
    "revert": f"push {OLD} #1: a kill|push {NEW} #1: a kill",
    "release_cut_from_trunk": "POST /issues/1/comments #1: an error before|PATCH /pulls/1 #1: a kill",
    "release_publish": "POST /releases #1: a kill",
    "recheck": "PUT /pulls/1/merge #1: an error before",
    "stopped_chain": "POST /statuses/ID #1: an error before",
    "gate_merge": "PUT /pulls/1/merge #1: a kill",
    "gate_chores": "store notes #1: an error before|PUT /pulls/1/update-branch #1: an error after",
    "triage_update": "PUT /pulls/1/update-branch #1: a kill",
    "triage_revert": "refs for a push #3: an error before",
}
PATTERNS = dict.fromkeys(SCENARIOS, "" if CHOICE == "all" else CHOICE) if CHOICE else SAMPLE


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return preload.build(tmp_path_factory.mktemp("preload"))


@pytest.fixture
def stage(library):
    """In a folder whose path is short enough for a socket."""
    with tempfile.TemporaryDirectory() as folder, Stage(Path(folder), library, NEW) as stage:
        yield stage


class Trial:
    """A scenario after its undisturbed run."""

    def __init__(self, stage, name):
        self.stage, self.scenario = stage, SCENARIOS[name]
        self.job = self.scenario.prepare(stage)
        stage.save()
        self.expected = stage.play(self.job)
        self.steps = list(stage.saboteur.steps)
        self.reconciled = None if stage.runs else stage.reconcile()
        text = "\n".join(self.expected)
        for pattern in (*self.scenario.leaves, r"exit code [01]|jobs left \[\]"):
            assert re.search(pattern, text), f"no {pattern} in\n{text}\n{self.output()}"

    def output(self):
        return ("".join(run.stderr for run in self.stage.runs) or
                "\n".join(line["message"] for line in self.stage.server.log[-12:]))

    def compare(self, *states):
        pattern = self.scenario.may_differ
        sides = ([re.sub(pattern, "…", line) for line in side] if pattern else side for side in states)
        return "\n".join(list(difflib.unified_diff(*sides, lineterm="", n=0))[2:])

    def judge(self, fault):
        """Returns what is wrong after the fault, or None."""
        found = self.stage.play(self.job, fault)
        if not self.stage.saboteur.has_struck:
            return "the run never came to that step"
        changes = self.compare(self.expected, found)
        if self.reconciled and not self.compare(self.reconciled, found):  # a server reconciles when it starts again
            return None
        if changes and self.scenario.may_wait:
            changes = self.compare(self.reconciled, self.stage.reconcile())
        return f"{changes}\n{self.output()}" if changes else None


@pytest.mark.parametrize("name", PATTERNS)
def test_a_fault_at_any_step_leaves_the_same_end_state(stage, name):
    trial = Trial(stage, name)
    faults = [Fault(step, way) for step in trial.steps for way in Way]
    chosen = [fault for fault in faults if re.search(PATTERNS[name], str(fault))]
    assert CHOICE or len(chosen) == len(PATTERNS[name].split("|")), list(map(str, trial.steps))

    failed = []
    for fault in chosen:
        if wrong := trial.judge(fault):
            failed.append(str(fault))
            print(f"=== {fault}\n{wrong}", flush=True)

    print(f"{name}: {len(trial.steps)} steps, {sum(step.is_store for step in trial.steps)} in the store; "
          f"{len(chosen)} cases, {len(failed)} failed")
    assert not failed


def test_a_doubled_comment_or_commit_is_noticed(stage):
    trial = Trial(stage, "forward_by_pull_request")
    forward = trial.job

    def double_comment():
        stage.hosted.add_comment(1, stage.hosted.pulls[0].comments[0].body, BOT)

    def double_commit():
        stage.origin.commit(NEW, {}, stage.origin.message(NEW), author=BOT)

    for plant, sign in ((double_comment, "+comment on 1"), (double_commit, f"+refs/heads/{NEW}")):
        trial.job = lambda: (forward(), plant())
        assert sign in trial.judge(Fault(Step("POST /pulls", 1), Way.AFTER))
