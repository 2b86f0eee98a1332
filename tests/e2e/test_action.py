"""The GitHub Action's steps, run as a runner would run them, against the stand-in."""
import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from support.bot import BINARY, Bot

FOLDER = Path(__file__).parents[2] / "deploy/action"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text())
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
SOURCE, TARGET, NEWEST = "branch-25.10", "branch-25.12", "branch-26.02"


@dataclass
class Step:
    code: int
    log: str
    outputs: dict
    summary: str

    @property
    def commands(self):
        """The lines that a runner would obey."""
        heard = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        return [line for line in heard.splitlines() if line.lstrip().startswith("::") or "##[" in line]

    @property
    def levels(self):
        return [command.split("::")[1] for command in self.commands]

    @property
    def hops(self):
        return [(each["source"], each["target"], each["status"]) for each in json.loads(self.outputs["results"])]


def run_step(step, home, env, folder=FOLDER):
    outputs, summary = home / "outputs", home / "summary"
    outputs.write_text("")
    summary.write_text("")
    env = {**env, "GITHUB_ACTION_PATH": str(folder), "RUNNER_TEMP": str(home), "GITHUB_OUTPUT": str(outputs),
           "GITHUB_STEP_SUMMARY": str(summary)}
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=home, env=env, text=True, timeout=120,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert "Traceback" not in done.stdout
    return Step(done.returncode, done.stdout, dict(line.split("=", 1) for line in outputs.read_text().splitlines()),
                summary.read_text())


@pytest.fixture
def action(tmp_path, github, origin):
    """Runs the last step for a push of `ref`, or on a schedule. The token may show in no argument or output."""
    home = tmp_path / "runner"
    env = Bot(home, home).env | {"GITHUB_SERVER_URL": github.url, "GITHUB_REPOSITORY": "acme/app",
                                 "MERGEBOT_FORGE": "github"}
    program, arguments = home / "mergebot", home / "arguments"
    program.write_text(f'#!/bin/sh\necho "$@" >>"{arguments}"\nexec "{BINARY}" "$@"\n')
    program.chmod(0o755)
    arguments.touch()

    def run(ref=None, **given):
        inputs = {name: each["default"] for name, each in ACTION["inputs"].items()} | {"token": github.token}
        inputs |= {name.replace("_", "-"): value for name, value in given.items()}
        known = {f"inputs.{name}": value for name, value in inputs.items()} | {"steps.find.outputs.program": program}
        variables = {name: str(known[value.strip("${} ")]) for name, value in STEPS["run"]["env"].items()}
        event = {"GITHUB_EVENT_NAME": "push" if ref else "schedule", "GITHUB_REF": ref or f"refs/heads/{TARGET}"}
        step = run_step(STEPS["run"], home, env | variables | event)
        assert github.token not in repr(step) + arguments.read_text()
        assert step.outputs.keys() == ACTION["outputs"].keys()
        assert not (home / "ran").exists()
        return step

    return run


def test_a_push_is_forwarded(action, origin, hosted):
    fix = origin.commit(SOURCE, {"fix.txt": "fixed\n"})

    plan = action(f"refs/heads/{SOURCE}", dry_run="True")
    assert plan.hops == [(SOURCE, TARGET, "merged")] and "dry run" in plan.summary and not hosted.pulls
    step = action(f"refs/heads/{SOURCE}")

    assert (step.code, step.outputs["status"], step.commands) == (0, "merged", [])
    assert origin.contains(TARGET, fix) and hosted.pulls[0].merged
    assert f'<a href="{step.outputs["url"]}">#1</a>' in step.summary


@pytest.mark.parametrize("ref", ["refs/heads/x$(touch${IFS}ran)<b>`id`", f"refs/tags/{SOURCE}",
                                 "refs/heads/branch-25.08"])
def test_a_push_of_anything_but_a_live_link_is_no_failure(action, origin, github, ref):
    origin.commit(TARGET, {"mergebot.yml": "branches:\n  states:\n    branch-25.08: closed\n"})
    origin.commit("branch-25.08", {"old.txt": "old\n"}, start=SOURCE)
    origin.git("update-ref", ref, "branch-25.08")

    step = action(ref)

    assert (step.code, step.outputs["status"], step.levels) == (0, "skipped", ["notice"])
    assert not github.requests and "<b>" not in step.summary


def test_a_schedule_takes_each_hop_once_and_goes_on_past_a_conflict(action, origin):
    origin.commit(NEWEST, {"newest.txt": "new\n"}, start=TARGET)
    origin.commit("branch-25.08", {"old.txt": "old\n"}, start=SOURCE)
    origin.commit(SOURCE, {"app.txt": "ours\n"})
    origin.commit(TARGET, {"app.txt": "theirs\n"})

    step = action()

    assert step.hops == [("branch-25.08", SOURCE, "merged"), (SOURCE, TARGET, "conflict"), (TARGET, NEWEST, "merged")]
    assert (step.code, step.outputs["status"]) == (0, "conflict")


def test_a_conflict_warns_while_it_has_its_pull_request(action, origin):
    name = "<img src=x>%0A ##[error]x"
    origin.commit(SOURCE, {name: "ours\n"})
    origin.commit(TARGET, {name: "theirs\n"})

    step, strict = action(branch=SOURCE), action(branch=SOURCE, fail_on_conflict="true")

    assert (step.code, step.levels, step.outputs["status"]) == (0, ["warning"], "conflict")
    assert step.outputs["url"] in step.commands[0] and "%250A" in step.commands[0]
    assert "&lt;img" in step.summary and "<img" not in step.summary
    assert (strict.code, strict.levels, strict.outputs["status"]) == (1, ["error"], "conflict")


def test_a_conflict_without_a_pull_request_fails(action, origin):
    origin.commit("branch-27.02", {"later.txt": "later\n"}, start=TARGET)
    origin.git("tag", "v27.02.0", "branch-27.02")
    origin.merge(SOURCE, "branch-27.02")

    step = action(branch=SOURCE, to=TARGET)

    assert (step.code, step.levels, step.outputs["status"], step.outputs["url"]) == (1, ["error"], "conflict", "")


def test_a_project_that_cherry_picks_is_left_alone(action, origin, github):
    for number in range(5):
        picked = origin.commit(TARGET, {f"{number}.txt": "fixed\n"}, f"Fix {number}")
        origin.commit(SOURCE, {f"{number}.txt": "fixed\n"}, f"Fix {number}\n\n(cherry picked from commit {picked})")

    step = action(f"refs/heads/{SOURCE}")

    assert (step.code, step.hops, step.levels) == (0, [], ["warning"]) and not github.requests


def test_a_hostile_branch_is_forwarded_like_any_other(action, origin):
    name = "--x;touch${IFS}ran;'\"$(id)<b>|"
    origin.git("update-ref", f"refs/heads/{name}", origin.commit(SOURCE, {"fix.txt": "fixed\n"}))

    step = action(branch=name, to=TARGET)

    assert (step.code, step.hops) == (0, [(name, TARGET, "merged")]) and "<b>" not in step.summary


def test_a_sweep_proposes_the_pins(action, origin, hosted):
    origin.commit(TARGET, {"requirements.txt": "jax>=0.2\n",
                           "mergebot.yml": "compat:\n  rules:\n    - block: jax>=0.3\n      reason: it breaks\n"})

    step = action(command="sweep", branch=TARGET)

    assert [hop[1:] for hop in step.hops] == [(TARGET, "proposed")] and len(hosted.pulls) == 1
    assert (step.code, step.outputs["status"]) == (1, "failed"), "no registry answers here"


@pytest.mark.parametrize("inputs, words", [
    ({"command": "serve\n::add-mask::x\n\n# big"}, "use forward or sweep"),
    ({"branch": "x\n::add-mask::x\nstatus=merged"}, "does not exist"),
    ({"branch": SOURCE, "to": "--allow-newer"}, "'--allow-newer' does not exist"),
    ({"to": TARGET}, "needs"),
    ({"dry_run": "yes please"}, "use true or false"),
    ({"token": ""}, "is empty"),
    ({"token": "a-wrong-token"}, "401"),
])
def test_a_bad_input_fails_with_its_cause(action, origin, inputs, words):
    before = origin.branches()

    step = action(**inputs)

    assert (step.code, step.outputs["status"], step.levels) == (1, "failed", ["error"])
    assert words in step.commands[0] and "\n\n" not in step.summary and origin.branches() == before


def test_no_expression_is_pasted_into_a_script_and_the_examples_use_real_inputs():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    for name in ("push", "schedule"):
        (job,) = yaml.safe_load((FOLDER / f"examples/{name}.yml").read_text())["jobs"].values()
        assert job["steps"][0]["with"].keys() <= ACTION["inputs"].keys()


def test_it_builds_only_if_there_is_no_mergebot_and_keys_the_cache_by_the_sources(tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "deploy/action")
    for name in ("bot", "rules", "webhooks", "bin"):
        (tmp_path / name).mkdir()
    for tool in ("bash", "dirname", "find", "sed", "sha256sum", "sort", "uname", "xargs"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    shutil.copy(FOLDER / "../../Makefile", tmp_path)

    def find():
        return run_step(STEPS["find"], tmp_path, {"PATH": str(tmp_path / "bin")}, folder).outputs

    first = find()
    assert re.fullmatch(r"mergebot-\d+\.\d+\.\d+-\w+-\w{20}", first["key"]) and find() == first
    (tmp_path / "rules/new.c").touch()
    assert find()["key"] != first["key"]
    (tmp_path / "bin/mergebot").symlink_to(BINARY)
    assert find() == {"program": str(tmp_path / "bin/mergebot")}
