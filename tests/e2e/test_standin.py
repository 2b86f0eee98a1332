"""The GitHub stand-in behaves as GitHub is documented to, seen through plain HTTP and the git command."""
import gzip
import http.client
import json
import os
import random
import subprocess
import time
from types import SimpleNamespace

import pytest

from standin import GitHub, shapes
from standin.gitdir import git_environment

APP = "/api/v3/repos/acme/app"
FIX = {"head": "bot/fix", "base": "main", "title": "Fix"}
checked = pytest.mark.skipif(not os.environ.get("GITHUB_OPENAPI"), reason="GITHUB_OPENAPI is not set")
both_kinds = pytest.mark.parametrize("classic", [True, False], ids=["classic", "ruleset"])


class World:
    """acme/app, where main and bot/fix have each gained a commit since the branch root."""

    def __init__(self, hub, folder):
        self.hub, self.folder = hub, folder
        self.repo = hub.create_repo("acme/app")
        self.connection = http.client.HTTPConnection(hub.url.removeprefix("http://"), timeout=30)
        self.commit("root", {"a": "a"})
        self.main = self.commit("main", {"b": "b"}, "root")
        self.fix = self.commit("bot/fix", {"c": "c"}, "root")

    def run(self, *args, stdin=None):
        return subprocess.run(["git", *args], input=stdin, text=True, capture_output=True, cwd=self.folder,
                              env=git_environment() | {"GIT_TERMINAL_PROMPT": "0"})

    def git(self, *args, stdin=None):
        done = self.run(f"--git-dir={self.repo.git_dir}", *args, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, branch, files, *parents):
        lines = [f"commit refs/heads/{branch}", "committer A <a@example.com> 1700000000 +0000", "data 1", "x"]
        lines += [f"{word} {parent}^0" for word, parent in zip(("from", "merge"), parents)]
        lines += [f"M 644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
        self.git("fast-import", "--force", stdin="\n".join(lines) + "\n")
        return self.git("rev-parse", branch)

    def merge_fix(self):
        return self.commit("merged", {"c": "c"}, "main", "bot/fix")

    def url(self, token=None):
        return self.repo.clone_url.replace("//", f"//x-access-token:{token or self.hub.token}@")

    def push(self, *refspecs, token=None):
        return self.run(f"--git-dir={self.repo.git_dir}", "push", self.url(token), *refspecs)

    def send(self, method, path, content=None, headers=()):
        headers = {"User-Agent": "test", "Authorization": f"Bearer {self.hub.token}", **dict(headers)}
        self.connection.request(method, path, content, {name: value for name, value in headers.items() if value})
        reply = self.connection.getresponse()
        return SimpleNamespace(status=reply.status, headers=reply.headers, content=reply.read())

    def api(self, method, path, body=None, headers=()):
        path = path.removeprefix(self.hub.url)
        reply = self.send(method, path if path.startswith("/api") else APP + path, body and json.dumps(body), headers)
        reply.json = json.loads(reply.content or "null")
        return reply

    def get(self, path):
        reply = self.api("GET", path)
        assert reply.status == 200, reply.json
        return reply.json

    def open(self, **changes):
        return self.api("POST", "/pulls", FIX | changes)

    def merge(self, **body):
        return self.api("PUT", "/pulls/1/merge", body or None)

    def state(self):
        return self.get("/pulls/1")["mergeable_state"]

    def take_violations(self):
        taken, self.hub.violations = "\n".join(self.hub.violations), []
        return taken


@pytest.fixture
def w(tmp_path):
    with GitHub(tmp_path / "github") as hub:
        world = World(hub, tmp_path)
        yield world
        world.connection.close()
    assert hub.violations == []


@pytest.mark.parametrize("headers, status", [
    ({"User-Agent": None}, 403), ({"Authorization": None}, 401), ({"Authorization": "Bearer wrong"}, 401),
    ({"X-GitHub-Api-Version": "2001-01-01"}, 400), ({"X-GitHub-Api-Version": "2022-11-28"}, 200)])
def test_required_headers_are_enforced(w, headers, status):
    assert w.api("GET", "", headers=headers).status == status


def test_a_token_has_its_accounts_permission(w):
    assert len(w.hub.token) > 500 and w.get("/api/v3/user")["login"] == "mergebot"
    assert w.get("")["permissions"]["push"] and w.get("")["allow_merge_commit"]
    w.hub.user("mergebot", "read")
    assert "allow_merge_commit" not in w.get("") and w.open().status == 403
    assert "403" in w.push("main:refs/heads/new").stderr
    w.hub.user("mergebot", "none")
    assert w.api("GET", "").status == 404
    assert "not found" in w.run("ls-remote", w.url()).stderr


def test_an_etag_holds_until_the_answer_changes(w):
    condition = {"If-None-Match": w.api("GET", "/pulls").headers["ETag"]}
    assert w.api("GET", "/pulls", headers=condition).status == 304
    w.open()
    assert w.api("GET", "/pulls", headers=condition).status == 200
    assert [(call.method, call.status, call.body) for call in w.hub.requests[1:3]] == [
        ("GET", 304, None), ("POST", 201, FIX)]


def test_git_needs_a_token_and_takes_chunked_or_compressed_requests(w):
    assert w.run("ls-remote", w.repo.clone_url).returncode != 0
    assert w.run("ls-remote", w.url("wrong")).returncode != 0
    assert w.run("clone", w.url(), "clone").returncode == 0
    (w.folder / "clone/big").write_bytes(random.Random(1).randbytes(200_000))
    w.run("-C", "clone", "add", "big")
    w.run("-C", "clone", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "big")
    assert w.run("-C", "clone", "-c", "http.postBuffer=70000", "push").returncode == 0
    assert w.hub.git_requests[-1].headers["Transfer-Encoding"] == "chunked"
    assert w.git("cat-file", "-s", "main:big") == "200000"

    reply = w.send("POST", "/acme/app.git/git-upload-pack", gzip.compress(f"0032want {w.fix}\n00000009done\n".encode()),
                   {"Content-Encoding": "gzip", "Content-Type": "application/x-git-upload-pack-request"})
    assert reply.content.startswith(b"0008NAK\nPACK") and w.hub.requests == []


def test_a_renamed_repository_redirects(w):
    old_url = w.url()
    w.repo.rename("acme/new")
    read, write = w.api("GET", "/pulls?state=all"), w.open()
    assert (read.status, write.status, w.repo.pulls) == (301, 307, [])
    assert read.headers["Location"] == f"{w.hub.url}/api/v3/repositories/{w.repo.id}/pulls?state=all"
    assert w.api("POST", write.headers["Location"], FIX).json["base"]["repo"]["full_name"] == "acme/new"
    assert w.fix in w.run("ls-remote", old_url, "refs/pull/1/head").stdout
    assert 301 in [call.status for call in w.hub.git_requests]


@pytest.mark.parametrize("changes, error", [
    ({}, "A pull request already exists for acme:bot/fix."),
    ({"head": "root"}, "No commits between main and root"),
    ({"head": "acme:orphan"}, "The orphan branch has no history in common with main"),
    ({"head": "missing"}, "head"), ({"base": "missing"}, "base"), ({"title": ""}, "title"),
    ({"title": "x" * 257}, "title is too long (maximum is 256 characters)"),
    ({"body": "x" * 65537}, "body is too long (maximum is 65536 characters)"),
    ({"draft": True}, "Draft pull requests are not supported in this repository.")])
def test_a_pull_request_is_refused_with_its_cause(w, changes, error):
    w.commit("orphan", {"z": "z"})
    w.repo.open_pull(**FIX)
    w.repo.allow_drafts = False
    reply = w.open(**changes)
    detail = reply.json["errors"][0]
    assert (reply.status, detail.get("message", detail.get("field")), len(w.repo.pulls)) == (422, error, 1)


def test_lists_filter_and_page(w):
    for head, base in ("bot/fix", "main"), ("bot/fix", "root"), ("main", "root"):
        w.repo.open_pull(head, base, "title")
    w.repo.close_pull(1)
    for query, numbers in {"": [3, 2], "head=acme:bot/fix&state=all": [2, 1], "head=bot/fix": [3, 2],
                           "base=main&state=closed": [1]}.items():
        assert [pull["number"] for pull in w.get(f"/pulls?{query}")] == numbers
    w.hub.page_size = 2
    link = w.api("GET", "/pulls?state=all&per_page=100").headers["Link"]
    last = w.api("GET", link[1:link.index('>; rel="next"')])
    assert [pull["number"] for pull in last.json] == [1] and "next" not in last.headers["Link"]


def test_a_pull_request_follows_its_branches(w):
    w.repo.mergeable_delay = 1
    assert w.open().json["mergeable"] is None
    assert [w.state(), w.state()] == ["unknown", "clean"]
    clash = w.commit("bot/fix", {"b": "other"}, "bot/fix")
    assert [w.state(), w.state(), w.repo.pulls[0].head_sha] == ["unknown", "dirty", clash]
    assert w.merge().status == 405
    assert w.push(":bot/fix").returncode == 0
    assert (w.repo.pulls[0].state, w.repo.pulls[0].merged) == ("closed", False)
    assert w.api("PATCH", "/pulls/1", {"state": "open"}).status == 422


def test_a_pull_request_is_edited_closed_and_reopened(w):
    w.open(body="old")
    assert w.api("PATCH", "/pulls/1", {"body": "né", "base": "root", "state": "closed"}).json["state"] == "closed"
    w.api("PATCH", "/pulls/1", {"state": "open"})
    [pull] = w.repo.pulls
    assert (pull.state, pull.title, pull.body, pull.base, pull.author) == ("open", "Fix", "né", "root", "mergebot")


@pytest.mark.parametrize("delay, seen", [(0, [True] * 3), (2, [False, False, True]), (None, [False] * 3)])
def test_a_pull_request_is_merged_once_its_base_contains_its_head(w, delay, seen):
    w.open()
    w.repo.indirect_merge_delay = delay
    w.merge_fix()
    assert w.push("merged:main").returncode == 0
    assert [w.get("/pulls/1")["merged"] for _ in seen] == seen


def test_the_merge_call_guards_the_head_and_follows_the_settings(w):
    w.open()
    assert w.merge(sha=w.main).status == 409
    w.repo.allow_merge_commit = False
    assert w.merge().json["message"] == "Merge commits are not allowed on this repository."
    w.repo.allow_merge_commit = w.repo.delete_branch_on_merge = True
    sha = w.merge(sha=w.fix, commit_title="Title", commit_message="Text").json["sha"]
    assert w.git("show", "-s", "--format=%H %P %B", "main") == f"{sha} {w.main} {w.fix} Title\n\nText"
    assert w.get("/pulls/1")["merge_commit_sha"] == sha and w.git("branch", "--list", "bot/fix") == ""
    assert w.merge().status == 405


@pytest.mark.parametrize("method, gained", [("merge", 3), ("squash", 1), ("rebase", 2)])
def test_a_person_merges_by_any_method_whatever_the_rules(w, method, gained):
    w.commit("bot/fix", {"c": "again"}, "bot/fix")
    w.repo.protect("main", reviews=1)
    w.repo.merge_pull(w.repo.open_pull(**FIX).number, method)
    assert w.repo.pulls[0].merged and len(w.git("rev-list", f"{w.main}..main").split()) == gained
    assert w.git("show", "main:b", "main:c") == "bagain"


def test_comments_and_labels(w):
    w.open()
    w.repo.add_comment(1, "theirs", "reviewer")
    path = f"/issues/comments/{w.api('POST', '/issues/1/comments', {'body': 'one'}).json['id']}"
    w.api("PATCH", path, {"body": "two"})
    assert [(each["user"]["login"], each["body"]) for each in w.get("/issues/1/comments")] == [
        ("reviewer", "theirs"), ("mergebot", "two")]
    assert [w.api("DELETE", path).status for _ in range(2)] == [204, 404]
    assert w.api("POST", "/issues/1/comments", {"body": "x" * 65537}).status == 422
    w.api("POST", "/issues/1/labels", {"labels": ["a b", "keep", "Keep"]})
    w.api("DELETE", "/issues/1/labels/a%20b")
    assert [label["name"] for label in w.get("/issues/1/labels")] == w.repo.pulls[0].labels == ["keep"]
    assert w.get("/pulls/1")["comments"] == 1


def test_classic_protection_is_shown_in_full_only_to_admins(w):
    w.repo.protect("bot/fix", classic=True, reviews=2, checks=["ci"], strict=True, bypass=["mergebot"])
    branch = w.get("/branches/bot/fix")
    assert branch == w.get("/branches/bot%2Ffix") and branch["commit"]["sha"] == w.fix
    assert branch["protected"] and branch["protection"]["required_status_checks"]["contexts"] == ["ci"]
    assert w.get("/rules/branches/bot/fix") == [] and w.api("GET", "/branches/bot/fix/protection").status == 404
    w.hub.user("mergebot", "admin")
    assert w.get("/branches/bot/fix/protection")["required_status_checks"]["strict"]
    assert w.api("GET", "/branches/main/protection").json["message"] == "Branch not protected"


def test_rulesets_list_their_rules_and_who_bypasses(w):
    w.repo.protect("main", reviews=1, checks=["ci"], linear=True, signatures=True, queue=True, update=True)
    w.repo.protect("main", bypass=["mergebot"])
    w.repo.protect("main", bypass=["mergebot"], bypass_mode="pull_request")
    rules = w.get("/rules/branches/main")
    assert {rule["type"] for rule in rules} == {
        "deletion", "non_fast_forward", "update", "required_linear_history", "required_signatures", "pull_request",
        "required_status_checks", "merge_queue"}
    w.hub.user("mergebot", "admin")
    assert [w.get(f"/rulesets/{key}")["current_user_can_bypass"]
            for key in sorted({rule["ruleset_id"] for rule in rules})] == ["never", "always", "pull_requests_only"]


@both_kinds
@pytest.mark.parametrize("rules, refspec, reason", [
    ({"pull_request": True}, "merged:main", "Changes must be made through a pull request."),
    ({"checks": ["ci"]}, "merged:main", 'Required status check "ci" is expected.'),
    ({"linear": True}, "merged:main", "This branch must not contain merge commits."),
    ({"signatures": True}, "merged:main", "Commits must have verified signatures."),
    ({"queue": True}, "merged:main", "Changes must be made through the merge queue"),
    ({}, "+bot/fix:main", "Cannot force-push to this branch")])
def test_a_push_that_breaks_a_rule_is_refused(w, classic, rules, refspec, reason):
    w.merge_fix()
    w.repo.protect("main", classic=classic, **rules)
    errors = w.push(refspec, "merged:refs/heads/free").stderr
    code, status = (("GH006", "protected branch hook declined") if classic
                    else ("GH013", "push declined due to repository rule violations"))
    assert f"remote: error: {code}" in errors and f"- {reason}" in errors and f"-> main ({status})" in errors
    assert w.git("rev-parse", "main", "free") == f"{w.main}\n{w.git('rev-parse', 'merged')}"


@both_kinds
def test_a_push_lands_by_bypass_or_with_passing_checks(w, classic):
    w.repo.protect("main", classic=classic, checks=["ci"], bypass=["lead"])
    merged = w.merge_fix()
    assert "Bypassed rule violations" in w.push("merged:main", token=w.hub.user("lead")).stderr
    assert w.git("rev-parse", "main") == merged
    w.repo.set_status(w.commit("next", {"d": "d"}, "main"), "CI", "success")
    assert w.push("next:main").returncode == 0


def test_an_approved_up_to_date_pull_request_may_be_pushed(w):
    w.repo.protect("main", reviews=1)
    w.merge_fix()
    w.open(head="merged")
    assert w.push("merged:main").returncode != 0
    w.repo.approve(1, "reviewer")
    assert w.push("merged:main").returncode == 0 and w.repo.pulls[0].merged


@both_kinds
def test_a_pull_request_waits_for_each_rule(w, classic):
    w.repo.protect("main", classic=classic, reviews=1, checks=["ci"], strict=True)
    w.open()
    assert w.state() == "behind"
    head = w.commit("bot/fix", {"b": "b"}, "bot/fix", "main")
    assert w.state() == "blocked" and "At least 1 approving review is required" in w.merge().json["message"]
    w.repo.approve(1, "reviewer")
    w.repo.set_status(head, "ci", "failure")
    assert w.state() == "blocked" and '"ci" is failing' in w.merge().json["message"]
    w.repo.set_status(head, "ci", "success")
    assert (w.state(), w.merge().status) == ("clean", 200)


@pytest.mark.parametrize("rules, status", [
    ({"bypass": ["mergebot"]}, 200), ({"classic": True}, 200), ({"classic": True, "enforce_admins": True}, 405),
    ({}, 405)])
def test_an_exempt_admin_merges_through_unmet_rules(w, rules, status):
    w.hub.user("mergebot", "admin")
    w.repo.protect("main", reviews=1, **rules)
    w.open()
    assert (w.state(), w.merge().status) == ("blocked", status)


def test_changing_a_workflow_needs_the_permission(w):
    w.repo.bot_may_write_workflows = False
    w.commit("bot/fix", {".github/workflows/ci.yml": "on: push"}, "main")
    w.open()
    refusal = "workflow `.github/workflows/ci.yml` without `workflows` permission"
    assert refusal in w.push("bot/fix:main").stderr and refusal in w.merge().json["message"]
    unpushed = w.git("rev-parse", "bot/fix")
    w.git("update-ref", "-d", "refs/pull/1/head")
    w.git("branch", "-D", "bot/fix")
    assert refusal in w.push(f"{unpushed}:refs/heads/new").stderr
    assert w.push(f"{unpushed}:main", token=w.hub.user("lead")).returncode == 0


def test_a_merge_queue_takes_pull_requests_through_graphql(w):
    def enqueue(head, field="expectedHeadOid"):
        query = ("mutation($id: ID!, $head: GitObjectID!) { enqueuePullRequest(input: {pullRequestId: $id, "
                 f"{field}: $head}}) {{ mergeQueueEntry {{ position }} }} }}")
        return w.api("POST", "/api/graphql", {"query": query, "variables": {"id": node, "head": head}}).json

    w.repo.protect("main", queue=True, checks=["ci"])
    node = w.open().json["node_id"]
    assert '"ci" is expected' in enqueue(w.fix)["errors"][0]["message"]
    w.repo.set_status(w.fix, "ci", "success")
    assert "merge queue" in w.merge().json["message"] and "errors" in enqueue(w.main)
    assert "errors" in enqueue(w.fix, "headOid") and "'headOid'" in w.take_violations()
    assert enqueue(w.fix) == {"data": {"enqueuePullRequest": {"mergeQueueEntry": {"position": 1}}}}
    assert not w.repo.pulls[0].merged
    w.repo.run_queue()
    assert w.git("show", "-s", "--format=%P", "main") == f"{w.main} {w.fix}"


@pytest.mark.parametrize("after", [False, True])
def test_a_failed_write_takes_effect_only_if_asked(w, after):
    w.hub.fail("POST", "/pulls$", after=after)
    w.hub.fail("POST", "git-receive-pack", after=after)
    assert (w.open().status, len(w.repo.pulls)) == (502, after)
    assert "502" in w.push("main:refs/heads/new").stderr and bool(w.git("branch", "--list", "new")) == after
    assert w.open().status == (422 if after else 201)


def test_a_connection_drops_or_hangs_until_the_stand_in_closes(w):
    w.hub.drop("POST", "/pulls$", after=True)
    w.hub.hang("GET", "/pulls$")
    with pytest.raises(http.client.RemoteDisconnected):
        w.open()
    assert len(w.repo.pulls) == 1
    w.connection.timeout = 0.2
    with pytest.raises(TimeoutError):
        w.get("/pulls?state=all")
    w.hub.close()
    assert [call.status for call in w.hub.requests] == [None, None]


def test_both_rate_limits_say_how_long_to_wait(w):
    start = time.time()
    w.hub.rate_limit("primary", seconds=60)
    w.hub.rate_limit("secondary", seconds=7)
    primary, secondary, served = (w.api("GET", "") for _ in range(3))
    assert (primary.status, secondary.status, served.status) == (403, 403, 200)
    assert primary.headers["x-ratelimit-remaining"] == "0" and int(primary.headers["x-ratelimit-reset"]) >= start + 60
    assert secondary.headers["retry-after"] == "7" and "secondary rate limit" in secondary.json["message"]


def test_a_callback_makes_a_push_lose_its_race(w):
    merged = w.merge_fix()
    w.hub.before("POST", "git-receive-pack", lambda: w.commit("main", {"d": "d"}, "main"), skip=1)
    assert w.push("merged:refs/heads/new").returncode == 0 and w.git("rev-parse", "main") == w.main
    assert "[remote rejected]" in w.push("merged:main").stderr and w.git("rev-parse", "main") not in (w.main, merged)


def test_an_exception_in_a_callback_is_a_violation(w):
    w.hub.before("GET", "/app$", lambda: w.repo.close_pull(7))
    assert w.api("GET", "").status == 500 and "Not Found" in w.take_violations()


@checked
@pytest.mark.parametrize("method, path, body, complaint", [
    ("GET", "/pull", None, "no such operation"),
    ("GET", "/pulls?branch=main", None, "unknown query parameter 'branch'"),
    ("GET", "/pulls?state=merged", None, "'merged' is not one of"),
    ("POST", "/pulls", {"title": "Fix", "head": "bot/fix"}, "'base' is a required property"),
    ("POST", "/pulls", FIX | {"maintainer_can_modify": "yes"}, "'yes' is not of type 'boolean'"),
    ("PUT", "/pulls/1/merge", {"method": "merge"}, "unknown request field 'method'")])
def test_the_contract_catches_a_wrong_request(w, method, path, body, complaint):
    w.api(method, path, body)
    assert complaint in w.take_violations()


@checked
@pytest.mark.parametrize("change", [{"id": "1"}, {"full_name": None}, {"owner": {}}])
def test_the_contract_catches_a_wrong_reply_every_time(w, monkeypatch, change):
    right = shapes.repository
    monkeypatch.setattr(shapes, "repository", lambda repo: right(repo) | change)
    for _ in range(2):
        w.get("")
        assert f"reply 200 at /{min(change)}" in w.take_violations()
