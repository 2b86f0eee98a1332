"""CI triage against a real Gitea with Actions. The test plays the runner."""
import json

import pytest

from support.index import Index
from support.server import Server, request, wait_for

WORKFLOW = "on:\n  push: {branches: [main]}\n  pull_request:\njobs:\n  test:\n    runs-on: x\n    steps: [run: make]\n"
FAILURE = ["Traceback (most recent call last):",
           '  File "/venv/lib/python3.12/site-packages/demo/api.py", line 7, in load',
           "NameError: name 'Replicate' is not defined"]


class Runner:
    def __init__(self, project):
        self.gitea = project.gitea
        self.headers = {"Content-Type": "application/json"}
        token = project.call("POST", "/actions/runners/registration-token")["token"]
        runner = self.call("Register", {"name": "runner", "token": token, "labels": ["x"]})["runner"]
        self.headers |= {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def call(self, method, body):
        status, text = request(self.gitea.address, "POST", f"/api/actions/runner.v1.RunnerService/{method}",
                               json.dumps(body).encode(), self.headers)
        assert status == 200, text
        return json.loads(text)

    def play(self, result, lines):
        """Ends the next job, and returns its commit."""
        task = wait_for(lambda: self.call("FetchTask", {}).get("task"), self.gitea.log)
        time = "2025-05-20T05:00:10Z"
        self.call("UpdateLog", {"taskId": task["id"], "noMore": True,
                                "rows": [{"time": time, "content": line} for line in lines]})
        self.call("UpdateTask", {"state": {"id": task["id"], "result": f"RESULT_{result}", "stoppedAt": time}})
        return task["context"]["sha"]


@pytest.fixture
def project(gitea, tmp_path):
    return gitea.create_project(tmp_path / "clone.git")


@pytest.fixture
def server(gitea, project, tmp_path):
    with Index(tmp_path) as index:
        server = Server(tmp_path / "server", gitea.url, gitea.tokens["mergebot"], project.owner)
        server.env |= index.env
        yield server
        server.stop()


def test_a_moved_dependency_is_blocked_once_the_bot_may_list_runs(gitea, project, server):
    project.git.commit("main", {".github/workflows/ci.yml": WORKFLOW, "mergebot.yml": "", "requirements.txt": "demo\n"})
    project.git.commit("topic", {"fix.txt": "fixed\n"}, start="main")
    project.push("main", "topic")
    runner = Runner(project)
    runner.play("SUCCESS", ["Successfully installed demo-1.0"])
    project.call("POST", "/pulls", {"head": "topic", "base": "main", "title": "Fix it"})
    head = runner.play("FAILURE", ["Successfully installed demo-2.0", *FAILURE])
    server.start()

    def announce():
        server.deliver("status", {"sha": head, "state": "failure", "repository": {"full_name": project.name}})
        server.settle()

    announce()
    assert not project.comments(1) and "only for a repository's owners" in server.log_path.read_text()

    [owners] = gitea.call("GET", f"/orgs/{project.owner}/teams")
    gitea.call("PUT", f"/teams/{owners['id']}/members/mergebot")
    announce()
    announce()

    [comment] = project.comments(1)
    assert "A dependency has moved" in comment
    assert project.fetch().read(project.pulls()[1]["head"]["ref"], "requirements.txt") == "demo<2.0\n"
