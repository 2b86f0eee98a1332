"""REST handlers for workflow runs, their jobs and logs. A repository without an Actions has no runs."""

import json
from collections.abc import Callable, Sequence

from . import shapes
from .actions import ATTACHED, Job, Run
from .call import Call, Item
from .wire import Json, Reply, json_reply, not_found


def _runs(call: Call) -> list[Run]:
    return ATTACHED[call.repo].runs if call.repo in ATTACHED else []


def _jobs(call: Call) -> list[Job]:
    return [job for run in _runs(call) for job in run.jobs.values()]


def _only(items: list[Item]) -> Item:
    if not items:
        raise not_found()
    return items[0]


def _run(call: Call) -> Run:
    return _only([run for run in _runs(call) if run.id == int(call.parameters["run_id"])])


def _counted(call: Call, key: str, items: Sequence[Item], shape: Callable[[Item], Json]) -> Reply:
    page = call.page(items, shape)
    return json_reply(200, {"total_count": len(items), key: json.loads(page.content)}, page.headers)


def list_runs(call: Call) -> Reply:
    asked = call.request.query | call.parameters

    def fits(run: Run) -> bool:
        facts = {"head_sha": run.sha, "branch": run.branch, "event": run.event, "status": run.conclusion,
                 "workflow_id": str(shapes.id_of(run.workflow))}
        return all(asked.get(key, value) == value for key, value in facts.items())

    runs = [run for run in reversed(_runs(call)) if fits(run)]
    return _counted(call, "workflow_runs", runs, lambda run: ATTACHED[call.repo].shape_run(run))


def get_run(call: Call) -> Reply:
    run = _run(call)
    return json_reply(200, ATTACHED[call.repo].shape_run(run))


def list_jobs(call: Call) -> Reply:
    run = _run(call)
    return _counted(call, "jobs", list(run.jobs.values()), lambda job: ATTACHED[call.repo].shape_job(run, job))


def rerun_failed_jobs(call: Call) -> Reply:
    run = _run(call)
    ATTACHED[call.repo].rerun(run)
    return json_reply(201, {})


def get_log(call: Call) -> Reply:
    log = _only([job for job in _jobs(call) if job.id == int(call.parameters["job_id"])]).outcome.log
    if log is None:
        raise not_found()
    return Reply(302, headers={"Location": ATTACHED[call.repo].sign_log(log)})


def list_annotations(call: Call) -> Reply:
    job = _only([job for job in _jobs(call) if job.check_id == int(call.parameters["check_run_id"])])
    return call.page([job.outcome.annotation] if job.outcome.annotation else [], lambda message: {
        "path": ".github", "blob_href": "", "start_line": 1, "end_line": 1, "annotation_level": "failure",
        "message": message, **dict.fromkeys(("start_column", "end_column", "title", "raw_details"))})


# The method, the path below the repository, and the handler.
OPERATIONS: list[tuple[str, str, Callable[[Call], Reply]]] = [
    ("GET", "/actions/runs", list_runs),
    ("GET", "/actions/workflows/{workflow_id}/runs", list_runs),
    ("GET", "/actions/runs/{run_id}", get_run),
    ("GET", "/actions/runs/{run_id}/jobs", list_jobs),
    ("POST", "/actions/runs/{run_id}/rerun-failed-jobs", rerun_failed_jobs),
    ("GET", "/actions/jobs/{job_id}/logs", get_log),
    ("GET", "/check-runs/{check_run_id}/annotations", list_annotations),
]
