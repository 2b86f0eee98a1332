"""The merge gate against a real Gitea, in one long scenario."""
import base64

import pytest

from support.server import SECRET, Server


@pytest.fixture
def project(gitea, tmp_path):
    return gitea.create_project(tmp_path / "clone.git")


@pytest.fixture
def server(project, tmp_path):
    server = Server(tmp_path / "server", project.gitea.url, project.gitea.tokens["mergebot"], project.owner)
    yield server
    server.stop()


def test_a_forks_pull_request_passes_the_gate(project, server):
    gitea, git = project.gitea, project.git
    git.commit("main", {"mergebot.yml": "forward: {preview: off}\n",
                        ".gitea/CODEOWNERS": f"fix\\\\.txt @{project.owner}/Owners\n"})
    project.push("main")
    gitea.add_user("author")
    project.call("PUT", "/collaborators/author", {"permission": "read"})
    project.call("POST", "/forks", {}, "author")
    label = project.call("POST", "/labels", {"name": "automerge", "color": "#ededed"})["id"]
    [team] = gitea.call("GET", f"/orgs/{project.owner}/teams")

    def write(repository, path, user):
        body = {"content": base64.b64encode(b"text\n").decode(), "branch": "main"}
        return gitea.call("POST", f"/repos/{repository}/contents/{path}", body, user)["commit"]["sha"]

    def say(text, user="owner"):
        project.call("POST", "/issues/1/comments", {"body": text}, user)

    def pull():
        return project.call("GET", "/pulls/1")

    def wait_until_told(words):
        server.wait_for(lambda: any(words in each["body"] for each in project.call("GET", "/issues/1/comments")))
        server.settle()

    write("author/app", "fix.txt", "author")
    project.call("POST", "/pulls", {"head": "author:main", "base": "main", "title": "Fix it"}, "author")
    server.start(MERGEBOT_PAUSE_MS="300").settle()
    project.call("POST", "/hooks", {"type": "gitea", "active": True, "events": ["pull_request", "status"],
                                    "config": {"url": server.webhook_url, "content_type": "json", "secret": SECRET}})
    say("/merge", "author")
    wait_until_told("make the bot one")

    gitea.call("PUT", f"/teams/{team['id']}/members/mergebot")
    project.call("POST", "/issues/1/labels", {"labels": [label]})
    wait_until_told(f"`fix.txt`: `@{project.owner}/Owners`")
    wait_until_told("it takes write access")

    write("author/app", "more.txt", "author")
    wait_until_told("`author` pushed after it")
    assert pull()["labels"] == []

    seen = pull()["head"]["sha"]
    project.call("PATCH", "/pulls/1", {"allow_maintainer_edit": True}, "author")
    project.call("POST", "/pulls/1/reviews", {"event": "APPROVED"})
    base = write(project.name, "other.txt", "owner")
    say("/merge squash\n/update")
    head = server.wait_for(lambda: (now := pull()["head"]["sha"]) != seen and now)
    wait_until_told(f"**Waiting** to merge {head}")
    project.call("POST", f"/statuses/{head}", {"context": "test", "state": "success"})
    wait_until_told("**Merged** as")
    assert project.fetch().parents("main") == [base] and git.read("main", "fix.txt") == "text\n"
