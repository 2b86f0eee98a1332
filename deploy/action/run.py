"""The Action's last step: runs mergebot for a workflow's event, and tells the runner what came of it."""
from __future__ import annotations

import html
import json
import os
import secrets
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

MILDEST_FIRST = ["up-to-date", "merged", "resolved", "waiting", "proposed", "conflict", "failed"]
EXIT_NEEDS_PERSON = 1


class UsageError(Exception):
    pass


@dataclass(frozen=True)
class Inputs:
    command: str
    branch: str
    to: str
    dry_run: bool
    fail_on_conflict: bool


@dataclass
class Report:
    results: list[Json] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)  # notice, warning or error; and the text

    @property
    def has_failed(self) -> bool:
        return any(level == "error" for level, _ in self.notes)


def read_input(name: str) -> str:
    return os.environ.get("INPUT_" + name.upper().replace("-", "_"), "").strip()


def read_flag(name: str) -> bool:
    text = read_input(name)
    if text.lower() not in ("true", "false", ""):
        raise UsageError(f"the input '{name}' is '{text}'; use true or false")
    return text.lower() == "true"


def read_inputs() -> Inputs:
    inputs = Inputs(read_input("command").lower() or "forward", read_input("branch").removeprefix("refs/heads/"),
                    read_input("to").removeprefix("refs/heads/"), read_flag("dry-run"), read_flag("fail-on-conflict"))
    if inputs.command not in ("forward", "sweep"):
        raise UsageError(f"the input 'command' is '{inputs.command}'; use forward or sweep")
    if inputs.to and (inputs.command != "forward" or not inputs.branch):
        raise UsageError("the input 'to' needs the command forward, and the input 'branch' to say what goes there")
    if not os.environ.get("GH_TOKEN"):
        raise UsageError("the input 'token' is empty; check the secret's name, or leave the input out")
    return inputs


def call(report: Report, command: str, *arguments: str, **variables: str) -> Json:
    """Returns what mergebot printed, which is empty if it died. An error that no result tells goes into the report."""
    environment = {"MERGEBOT_FORGE_URL": os.environ["GITHUB_SERVER_URL"], **os.environ, **variables}
    words = [os.environ["PROGRAM"], command, "--json", "--repo=" + os.environ["GITHUB_REPOSITORY"], *arguments]
    # The log quotes the repository, whose text the runner must not take for commands.
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    process = subprocess.run(words, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    print(process.stderr.decode(errors="replace").rstrip(), f"::{resume}::", sep="\n", flush=True)

    try:
        answer: Json = json.loads(process.stdout)
    except ValueError:
        answer = {}
    is_told = any(result["status"] == "failed" for result in answer.get("results", []))
    if "error" in answer:
        report.notes.append(("error", answer["error"]))
    elif not answer or (process.returncode not in (0, EXIT_NEEDS_PERSON) and not is_told):
        report.notes.append(("error", f"mergebot {command} ended with status {process.returncode}; see the log"))
    return answer


def choose_branches(report: Report) -> list[str]:
    """What to forward when the workflow names nothing: the pushed branch, or every live one that flows somewhere."""
    chain = call(report, "status", MERGEBOT_FORGE="none")  # git alone knows the chain, so this costs no API call
    if report.has_failed:
        return []
    if chain["flow"] == "cherry-pick":
        report.notes.append(("warning", "Nothing was forwarded: this project's history shows cherry-picks. To merge "
                                        "forward all the same, set branches.flow in mergebot.yml."))
        return []
    if os.environ["GITHUB_EVENT_NAME"] == "push":
        ref = os.environ["GITHUB_REF"]
        pushed = [branch["name"] for branch in chain["branches"] if ref == "refs/heads/" + branch["name"]]
        if not pushed:
            report.notes.append(("notice", f"Nothing to do: {ref} is no live branch of the chain."))
        return pushed
    return [branch["name"] for branch in chain["branches"] if branch["forward"] or branch["doubt"]]


def act(inputs: Inputs, report: Report) -> None:
    options = ["--dry-run"] if inputs.dry_run else []
    if inputs.command == "sweep":
        options += [f"--branch={inputs.branch}"] if inputs.branch else []
        report.results += call(report, "sweep", *options).get("results", [])
        return
    options += [f"--to={inputs.to}"] if inputs.to else []
    for branch in [inputs.branch] if inputs.branch else choose_branches(report):
        if all(result["source"] != branch for result in report.results):  # or an older branch's run has taken it
            report.results += call(report, "forward", *options, "--", branch).get("results", [])


def name_of(result: Json) -> str:
    return " -> ".join(filter(None, (result["source"], result["target"])))


def judge(inputs: Inputs, report: Report) -> None:
    """A conflict without a pull request fails the step, since nothing else would tell anyone of it."""
    for result in report.results:
        is_unseen = not result["url"] and not inputs.dry_run
        levels = {"waiting": "notice", "failed": "error",
                  "proposed": "warning" if inputs.command == "forward" else "notice",
                  "conflict": "error" if inputs.fail_on_conflict or is_unseen else "warning"}
        if level := levels.get(result["status"]):
            text = f"{result['status']}: {name_of(result)}: {result['reason']} {result['url'] or ''}"
            report.notes.append((level, text.rstrip()))


def as_html(text: str) -> str:
    """On one line: Markdown is not read inside an HTML block, which only an empty line ends."""
    return html.escape(" ".join(text.split()))


def summarise(report: Report, dry_run: bool) -> list[str]:
    lines = ["<h3>mergebot: a dry run</h3>" if dry_run else "<h3>mergebot</h3>"]
    if report.results:
        lines += ["<table>", "<tr><th>Status</th><th>Branches</th><th>Reason</th><th>Pull request</th></tr>"]
        for result in report.results:
            link = f'<a href="{as_html(result["url"])}">#{result["pull_request"]}</a>' if result["url"] else ""
            lines.append(f"<tr><td>{result['status']}</td><td><code>{as_html(name_of(result))}</code></td>"
                         f"<td><code>{as_html(result['reason'] or '')}</code></td><td>{link}</td></tr>")
        lines.append("</table>")
    elif not report.notes:
        lines.append("<p>Nothing to do.</p>")
    return lines + [f"<p>{level.title()}: <code>{as_html(text)}</code></p>" for level, text in report.notes]


def list_outputs(report: Report) -> list[str]:
    gravest = max(report.results, key=lambda result: MILDEST_FIRST.index(result["status"]),
                  default={"status": "skipped", "url": None})
    is_error = report.has_failed and gravest["status"] != "conflict"
    return [f"status={'failed' if is_error else gravest['status']}", f"url={''.join((gravest['url'] or '').split())}",
            f"results={json.dumps(report.results)}"]


def append(variable: str, lines: list[str]) -> None:
    with open(os.environ[variable], "a", encoding="utf-8", errors="replace") as file:
        file.writelines(line + "\n" for line in lines)


def main() -> int:
    report = Report()
    dry_run = False
    try:
        inputs = read_inputs()
        dry_run = inputs.dry_run
        act(inputs, report)
        judge(inputs, report)
    except UsageError as error:
        report.notes.append(("error", str(error)))

    for level, text in report.notes:
        escaped = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
        print(f"::{level}::{escaped.encode(errors='replace').decode()}")
    append("GITHUB_OUTPUT", list_outputs(report))
    append("GITHUB_STEP_SUMMARY", summarise(report, dry_run))
    return int(report.has_failed)


if __name__ == "__main__":
    sys.exit(main())
