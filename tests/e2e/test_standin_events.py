"""The stand-in's webhooks: what is delivered, and what is not."""
import pytest

from support.repo import Repo


@pytest.fixture
def told(github, hosted, origin):
    """Returns the events since it was last called. The hook leads to the stand-in itself, which answers 404."""
    hosted.add_hook(f"{github.url}/hook", "secret")
    seen = []

    def news():
        fresh = github.deliveries[len(seen):]
        seen.extend(fresh)
        return [(each.event, each.payload.get("action") or each.payload.get("ref")) for each in fresh]
    return news


def test_a_direct_write_is_told_only_when_noticed_and_only_once(github, hosted, origin, told):
    tip = origin.commit("branch-25.10", {"fix.txt": "fixed\n"}, "Fix it\n\nAt last.")
    hosted.set_status(tip, "ci", "success")
    assert told() == [("status", None)]

    hosted.notice()
    hosted.notice()

    assert told() == [("push", "refs/heads/branch-25.10")]
    push = github.deliveries[-1]
    assert (push.status, push.payload["after"]) == (404, tip)
    assert push.payload["head_commit"]["message"] == "Fix it\n\nAt last."
    assert [request.path for request in github.git_requests] == ["/hook"] * 2


def test_a_push_over_http_is_told_with_its_tags_and_deletions(tmp_path, github, hosted, origin, told):
    origin.git("branch", "old", "branch-25.10")
    clone = Repo.init(tmp_path / "clone")
    url = hosted.clone_url.replace("//", f"//x-access-token:{github.token}@")
    clone.git("fetch", str(hosted.git_dir), "branch-25.10:new")

    clone.git("push", url, "new", "new:refs/tags/v1", ":old")

    assert told() == [("push", "refs/heads/new"), ("push", "refs/heads/old"), ("push", "refs/tags/v1")]
    assert [each.payload["deleted"] for each in github.deliveries] == [False, True, False]


def test_the_life_of_a_pull_request_is_told(hosted, origin, told):
    origin.commit("topic", {"a.txt": "a\n"}, "Add a", start="branch-25.10")
    hosted.open_pull("topic", "branch-25.10", "Add a")
    origin.commit("topic", {"b.txt": "b\n"}, "Add b")
    hosted.notice()
    hosted.approve(1, "reviewer")
    hosted.merge_pull(1)

    assert told() == [("pull_request", "opened"), ("push", "refs/heads/topic"), ("pull_request", "synchronize"),
                      ("pull_request_review", "submitted"), ("push", "refs/heads/branch-25.10"),
                      ("pull_request", "closed")]
