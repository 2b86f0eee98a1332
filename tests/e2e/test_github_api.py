"""The bot and GitHub's API when things go wrong: limits, lost answers, moves, refusals and nonsense."""
import re
import time

import pytest

from standin import GitHub

SOURCE, TARGET = "branch-25.10", "branch-25.12"
SUCCESS = "**SUCCESS** - auto-merge"
BRANCH = r"/branches/branch-25\.12$"
WRITES = {"open": ("POST", r"/pulls$"), "merge": ("PUT", r"/merge$"), "comment": ("POST", r"/comments$")}


@pytest.fixture
def forward(github, origin, hosted_bot):
    """Puts a fix on the source. Returns a function that forwards it and checks that the token shows nowhere."""
    origin.commit(SOURCE, {"fix.txt": "fixed\n"})

    def run(*args, **env):
        done = hosted_bot.forward(SOURCE, "--to", TARGET, *args, env=env)
        assert github.token[:40] not in done.stdout + done.stderr
        return done
    return run


@pytest.fixture
def assert_landed_once(forward, hosted, origin):
    """Returns a function that runs the bot again, and expects one commit, one pull request and one comment."""
    parents = [origin.tip(TARGET), origin.tip(SOURCE)]

    def check(first):
        assert (first.code, first.statuses) == (0, ["merged"]), first
        assert forward().statuses == ["up-to-date"]
        assert first.result["commit"] == origin.tip(TARGET)
        if hosted.protections:  # the forge merged a head of the bot's
            assert origin.parents(TARGET)[0] == parents[0] and origin.contains(TARGET, parents[1])
        else:
            assert origin.parents(TARGET) == parents
        [pull] = hosted.pulls
        assert pull.merged
        assert [comment.body.startswith(SUCCESS) for comment in pull.comments if comment.author == "mergebot"] == [True]
    return check


@pytest.fixture
def assert_failed(forward, origin):
    """Returns a function that expects a run to have failed with the given words, leaving the target alone."""
    tip = origin.tip(TARGET)

    def check(run, *words):
        assert (run.code, run.statuses) == (3, ["failed"]), run
        for word in words:
            assert word in run.result["reason"]
        assert origin.tip(TARGET) == tip
    return check


@pytest.fixture
def elsewhere(tmp_path):
    """A second site on loopback, which must hear nothing."""
    with GitHub(tmp_path / "elsewhere") as site:
        yield site


def sent(github, method, path_regex):
    return [each for each in github.requests if each.method == method and re.search(path_regex, each.path)]


@pytest.mark.parametrize("kind, status", [("primary", 403), ("secondary", 403), ("secondary", 429)])
def test_a_short_rate_limit_is_sat_out(github, forward, assert_landed_once, kind, status):
    github.rate_limit(kind, seconds=1, status=status, method="POST", path_regex="/pulls$")

    run = forward()

    refused, accepted = sent(github, "POST", "/pulls$")
    assert accepted.received - refused.received >= 1
    assert "rate limit" in run.stderr
    assert_landed_once(run)


def test_a_secondary_limit_that_names_no_time_is_sat_out_ever_longer(github, forward, assert_landed_once):
    github.fail("GET", BRANCH, status=403, times=2, body={"message": "You have exceeded a secondary rate limit."})

    run = forward()

    assert re.findall(r"waiting (\d+) s", run.stderr) == ["60", "120"]
    assert_landed_once(run)


@pytest.mark.parametrize("kind", ["primary", "secondary"])
def test_a_long_rate_limit_ends_the_run_and_says_until_when(github, forward, assert_failed, assert_landed_once, kind):
    github.rate_limit(kind, seconds=3600)
    start = time.time()

    run = forward()

    ends = [time.strftime("%F %T UTC", time.gmtime(at + 3600)) for at in range(int(start), int(time.time()) + 4)]
    assert_failed(run, "rate limit")
    assert any(end in run.result["reason"] for end in ends)
    assert len(github.requests) == 1
    assert_landed_once(forward())


def test_a_rate_limit_that_never_lifts_ends_the_run(github, forward, assert_failed):
    github.rate_limit("secondary", seconds=0, times=1000)

    assert_failed(forward(), "rate limit")
    assert len(github.requests) < 10


def test_writes_keep_their_distance(github, forward):
    assert forward(MERGEBOT_PAUSE_MS="700").statuses == ["merged"]

    opened, commented = [each.received for each in github.requests if each.method != "GET"]
    assert commented - opened >= 0.7


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("fault", ["fail", "hang", "drop"])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_whose_answer_is_lost_happens_once(github, hosted, forward, assert_landed_once, write, fault, after):
    if write == "merge":
        hosted.protect(TARGET, pull_request=True)
    getattr(github, fault)(*WRITES[write], after=after)

    run = forward(MERGEBOT_TIMEOUT="3" if fault == "hang" else "30")

    assert len(sent(github, *WRITES[write])) == (1 if after else 2)
    assert_landed_once(run)


@pytest.mark.parametrize("fault", ["fail", "drop"])
def test_a_read_is_tried_again(github, forward, assert_landed_once, fault):
    getattr(github, fault)("GET", BRANCH, times=3)

    assert_landed_once(forward())


def test_an_outage_ends_the_run(github, forward, assert_failed):
    github.fail("*", "^/api/", status=503, times=1000)

    assert_failed(forward(), "503", "run again")
    assert len(github.requests) == 5


def test_a_head_that_github_has_not_seen_yet_is_offered_again(github, forward, assert_landed_once):
    github.fail("POST", "/pulls$", status=422, times=2, body={
        "message": "Validation Failed", "errors": [{"resource": "PullRequest", "field": "head", "code": "invalid"}]})

    assert_landed_once(forward())


def test_a_pull_request_that_the_list_did_not_show_yet_is_reused(github, forward, assert_landed_once):
    github.fail("POST", "/pulls$", after=True)
    github.before("POST", "/pulls$", lambda: github.fail("GET", "/pulls$", status=200, body=[]))

    run = forward()

    assert [each.status for each in sent(github, "POST", "/pulls$")] == [502, 422]
    assert_landed_once(run)


def test_a_merge_is_asked_for_again_when_the_base_was_busy(github, hosted, forward, assert_landed_once):
    hosted.protect(TARGET, pull_request=True)
    github.fail("PUT", "/merge$", status=405,
                body={"message": "Base branch was modified. Review and try the merge again."})

    assert_landed_once(forward())


def test_a_comment_on_the_last_page_is_found(github, hosted, forward, assert_landed_once):
    github.page_size = 2
    github.before("POST", "/comments$", lambda: [hosted.add_comment(1, f"Remark {n}") for n in range(5)])
    github.fail("POST", "/comments$", after=True)

    run = forward()

    assert [each.query.get("page") for each in sent(github, "GET", "/comments$")][:3] == [None, "2", "3"]
    assert_landed_once(run)


def test_a_rule_on_the_last_page_counts(github, hosted, forward):
    github.page_size = 1
    hosted.protect(TARGET, checks=["build"])

    run = forward()

    assert run.statuses == ["waiting"]
    assert "build" in run.result["reason"]


def test_a_renamed_repository_keeps_working_with_one_warning(hosted, forward, assert_landed_once):
    hosted.rename(f"{hosted.owner}/renamed")

    run = forward()

    assert run.stderr.count(f"is now called {hosted.full_name}") == 1
    assert_landed_once(run)


def test_a_write_follows_a_transfer_that_happens_meanwhile(github, hosted, forward, assert_landed_once):
    github.before("POST", "/pulls$", lambda: hosted.rename("buyer/moved"))

    run = forward()

    assert [each.status for each in sent(github, "POST", "/pulls$")] == [307, 201]
    assert_landed_once(run)


def test_the_open_pull_request_is_found_after_a_transfer(github, hosted, forward):
    hosted.protect(TARGET, reviews=1)
    assert forward().statuses == ["waiting"]
    github.before("GET", "/pulls$", lambda: hosted.rename("buyer/moved"))

    run = forward()

    assert (run.statuses, run.result["pull_request"]) == (["waiting"], 1)
    assert len(sent(github, "POST", "/pulls$")) == 1


@pytest.mark.parametrize("spelling", ["http://{host}/api/v3/x", "//{host}/api/v3/x", "{own}@{host}/api/v3/x"])
@pytest.mark.parametrize("header", ["Location", "Link"])
def test_an_address_on_another_site_is_not_followed(github, elsewhere, forward, assert_failed, header, spelling):
    url = spelling.format(host=elsewhere.url.removeprefix("http://"), own=github.url)
    if header == "Location":
        github.fail("GET", BRANCH, status=301, headers={"Location": url})
    else:
        github.fail("GET", "/rules/branches/", status=200, body=[], headers={"Link": f'<{url}>; rel="next"'})

    assert_failed(forward(), "another site")
    assert elsewhere.requests == elsewhere.git_requests == []


def test_redirects_and_pages_without_end_are_given_up(github, forward, assert_failed):
    github.fail("GET", BRANCH, status=301, times=6, headers={"Location": TARGET})
    assert_failed(forward(), "without end")

    github.fail("GET", "/rules/branches/", status=200, times=1000, body=[], headers={"Link": '<?page=2>; rel="next"'})
    assert_failed(forward(), "limit of 100 pages")


@pytest.mark.parametrize("body, says", [(b" " * (32 * 2 ** 20 + 1), "larger than the limit"),
                                        (b"[" + b"{}," * 2_000_000 + b"{}]", "too many values")],
                         ids=["bytes", "values"])
def test_a_reply_past_a_limit_is_refused_at_once(github, forward, body, says):
    github.fail("GET", "/pulls", status=200, body=body, times=5)

    run = forward()

    assert run.code == 3 and says in run.stdout + run.stderr, run
    assert sum("/pulls" in request.path for request in github.requests) == 1


def test_a_token_that_github_refuses_is_named_as_the_cause(github, forward, assert_failed):
    github.fail("*", "^/api/", status=401, times=1000, body={"message": "Bad credentials"})

    assert_failed(forward(), "Bad credentials", "GH_TOKEN")
    assert len(github.requests) == 1


def test_a_wrong_token_is_not_shown(forward):
    run = forward(GH_TOKEN="ghp_" + "wrong" * 8)

    assert run.code == 3
    assert "token" in run.stdout and "wrongwrong" not in run.stdout + run.stderr


@pytest.mark.parametrize("status, message, headers, advice", [
    (403, "Resource not accessible by integration", {"X-Accepted-GitHub-Permissions": "pull_requests=write"},
     "permission pull_requests=write"),
    (403, "GitHub Actions is not permitted to create or approve pull requests.", {}, "Allow GitHub Actions to create"),
    (404, "Not Found", {}, "private repository"),
])
def test_a_refusal_says_what_to_change(github, forward, assert_failed, status, message, headers, advice):
    github.fail("POST", "/pulls$", status=status, headers=headers, body={"message": message})

    assert_failed(forward(), message, advice)


def test_a_token_that_a_server_echoes_is_hidden(github, forward, assert_failed):
    github.fail("GET", BRANCH, status=400, body={"message": f"Cannot parse 'Bearer {github.token}'"})

    assert_failed(forward("--verbose"), "Cannot parse 'Bearer [token]'")


def test_the_token_reaches_no_log_url_or_file(github, hosted_bot, forward):
    run = forward("--verbose")

    assert run.stderr.count("/api/v3/") == len(github.requests)
    assert not any(github.token in each.target for each in github.requests)
    files = [path for path in hosted_bot.home.rglob("*") if path.is_file()]
    assert files and not any(github.token.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize("method, path_regex, body", [
    ("GET", BRANCH, "<html>Sign in to the guest network</html>"),
    ("GET", BRANCH, {"name": TARGET}),
    ("GET", BRANCH, {"name": "another", "protected": False}),
    ("GET", r"/repos/[^/]+/[^/]+$", {}),
    ("GET", "/rules/branches/", {}),
    ("GET", "/rules/branches/", [{"type": 7}]),
    ("GET", "/pulls$", ""),
    ("GET", "/pulls$", {"message": "ok"}),
    ("GET", "/pulls$", [{"number": 1}]),
    ("POST", "/pulls$", '{"number": 1, "state": "op'),
])
def test_nonsense_is_an_error(github, hosted, forward, assert_failed, method, path_regex, body):
    github.fail(method, path_regex, status=200, body=body)

    assert_failed(forward(), "the reply to", "is not")
    assert hosted.pulls == []


def test_rules_that_the_plan_hides_leave_an_unprotected_branch_unprotected(github, forward, assert_landed_once):
    github.fail("GET", "/rules/branches/", status=403, times=1000, body={"message": "Upgrade to GitHub Pro"})

    run = forward()

    assert sent(github, "PUT", "/merge$") == []
    assert_landed_once(run)


def test_a_long_title_is_cut_between_characters(tmp_path, hosted, forward):
    config = tmp_path / "mergebot.yml"
    config.write_text(f"forward:\n  title: {'é' * 300}\n", encoding="utf-8")

    assert forward("--config", str(config)).statuses == ["merged"]
    assert hosted.pulls[0].title == "é" * 126 + "…"
