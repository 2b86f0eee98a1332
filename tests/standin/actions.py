"""GitHub Actions for one repository: a test plays the runners."""

import json
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from . import payloads, shapes
from .model import PERSON, CheckRun, new_id
from .repo import Repo
from .server import Server
from .webhooks import Courier, Delivery
from .wire import Json, Refusal, Reply, Request

ATTACHED: WeakKeyDictionary[Repo, "Actions"] = WeakKeyDictionary()


@dataclass
class Outcome:
    """How a job ends."""

    conclusion: str | None  # None while it runs
    log: str | bytes | None = None  # None if the runner never sent it
    annotation: str | None = None


@dataclass
class Job:
    name: str
    outcome: Outcome
    attempt: int
    id: int = field(default_factory=new_id)
    check_id: int = field(default_factory=new_id)


@dataclass
class Run:
    sha: str
    branch: str
    event: str
    workflow: str
    fork: str | None  # OWNER/NAME
    created: float
    updated: float
    attempt: int = 1
    jobs: dict[str, Job] = field(default_factory=dict, repr=False)  # of the latest attempt
    id: int = field(default_factory=new_id)

    @property
    def conclusion(self) -> str | None:
        ends = {job.outcome.conclusion for job in self.jobs.values()}
        return None if None in ends else "failure" if "failure" in ends else "success"


def _stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class Actions:
    """Logs come from a second port, as GitHub's come from another host. It refuses a request with a token."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.runs: list[Run] = []
        self.delivers = True
        self.breaks_next_log = False  # the connection closes half way through it
        self._logs: dict[str, bytes] = {}  # by signature
        self._store = Server(self._serve_log, repo.hub.time)
        self._courier = Courier(self._check_delivery)
        ATTACHED[repo] = self

    def __enter__(self) -> "Actions":
        return self

    def __exit__(self, *exception: object) -> None:
        del ATTACHED[self.repo]
        self._store.stop()
        self._courier.stop()

    def run(self, sha: str, branch: str, jobs: Mapping[str, Outcome], event: str = "push", workflow: str = "CI",
            fork: str | None = None, age_days: float = 0) -> Run:
        """Adds a run that has ended so."""
        then = time.time() - age_days * 86400
        run = Run(sha, branch, event, workflow, fork, then, then)
        with self.repo.lock:
            self._end_jobs(run, jobs)
            self.runs.append(run)
        self.announce(run)
        return run

    def finish(self, run: Run, jobs: Mapping[str, Outcome]) -> None:
        """Ends the jobs that are running again."""
        with self.repo.lock:
            assert run.conclusion is None, "the run has not been started again"
            run.updated = time.time()
            self._end_jobs(run, jobs)
        self.announce(run)

    def rerun(self, run: Run) -> None:
        """Starts its failed jobs again."""
        with self.repo.lock:
            if run.conclusion is None:
                raise Refusal(403, "This workflow is already running")
            if run.conclusion != "failure":
                raise Refusal(403, "This workflow run cannot be retried")
            run.attempt += 1
            self._end_jobs(run, {name: Outcome(None) for name, job in run.jobs.items()
                                 if job.outcome.conclusion == "failure"})

    def announce(self, run: Run) -> None:
        """Delivers its end to the repository's own webhooks, and waits for their answers."""
        with self.repo.lock:
            payload = payloads.common(self.repo, PERSON) | {"action": "completed", "workflow_run": self.shape_run(run)}
        for hook in self.repo.events.hooks if self.delivers else []:
            self._courier.send(hook, "workflow_run", payload)
        self._courier.wait()

    def sign_log(self, log: str | bytes) -> str:
        """Returns the address at which it can be had."""
        signature = secrets.token_hex()
        self._logs[signature] = log.encode() if isinstance(log, str) else log
        return f"{self._store.url}/logs?sig={signature}"

    def shape_run(self, run: Run) -> Json:
        url, home = f"{shapes.api_url(self.repo)}/actions/runs/{run.id}", shapes.repository(self.repo)
        fork: dict[str, Any] = {"id": shapes.id_of(run.fork), "full_name": run.fork, "fork": True} if run.fork else {}
        return {"id": run.id, "node_id": f"WFR_{run.id:x}", "name": run.workflow, "display_title": run.workflow,
                "workflow_id": shapes.id_of(run.workflow), "path": ".github/workflows/ci.yml", "run_number": 1,
                "run_attempt": run.attempt, "event": run.event, "head_branch": run.branch, "head_sha": run.sha,
                "status": "completed" if run.conclusion else "in_progress", "conclusion": run.conclusion,
                "created_at": _stamp(run.created), "updated_at": _stamp(run.updated), "head_commit": None,
                "repository": home, "head_repository": home | fork, "pull_requests": [], "url": url,
                "html_url": f"{shapes.html_url(self.repo)}/actions/runs/{run.id}",
                **{f"{name}_url": f"{url}/{name}"
                   for name in ("jobs", "logs", "check_suite", "cancel", "rerun", "artifacts", "workflow")}}

    def shape_job(self, run: Run, job: Job) -> Json:
        api, conclusion = shapes.api_url(self.repo), job.outcome.conclusion
        return {"id": job.id, "node_id": f"CR_{job.id:x}", "name": job.name, "run_id": run.id, "head_sha": run.sha,
                "run_attempt": job.attempt, "workflow_name": run.workflow, "head_branch": run.branch, "labels": [],
                "status": "completed" if conclusion else "in_progress", "conclusion": conclusion,
                "run_url": f"{api}/actions/runs/{run.id}", "url": f"{api}/actions/jobs/{job.id}",
                "check_run_url": f"{api}/check-runs/{job.check_id}",
                "created_at": _stamp(run.created), "started_at": _stamp(run.created),
                **dict.fromkeys(("html_url", "completed_at", "runner_id", "runner_name", "runner_group_id",
                                 "runner_group_name"))}

    def _end_jobs(self, run: Run, jobs: Mapping[str, Outcome]) -> None:
        for name, outcome in jobs.items():
            job = run.jobs[name] = Job(name, outcome, run.attempt)
            self.repo.check_runs.setdefault(run.sha, {})[name] = CheckRun(name, outcome.conclusion, job.check_id)

    def _serve_log(self, request: Request) -> Reply:
        log = self._logs.get(request.query.get("sig", ""))
        if request.headers["Authorization"]:
            self.repo.hub.violations.append("a token was sent to the store of logs")
        if log is None or request.headers["Authorization"]:
            return Reply(403, b"<Error><Code>AuthenticationFailed</Code></Error>")
        if self.breaks_next_log:
            self.breaks_next_log = False
            return Reply(200, b"%x\r\n%b" % (len(log), log[:len(log) // 2]),
                         {"Transfer-Encoding": "chunked", "Connection": "close"})
        return Reply(200, log, {"Content-Type": "text/plain"})

    def _check_delivery(self, delivery: Delivery) -> None:
        if contract := self.repo.hub.contract:
            self.repo.hub.violations += contract.check_reply("GET /repos/{owner}/{repo}/actions/runs/{run_id}", 200,
                                                             json.dumps(delivery.payload["workflow_run"]).encode())
