"""Finding out which forge a site is. The Gitea suite covers Gitea's answer."""
import pytest

SOURCE = "branch-25.10"
UNSET = {"MERGEBOT_FORGE": ""}


def probes(github):
    return [request for request in github.requests if request.path == "/api/v3/meta"]


def test_a_site_is_asked_once_and_without_the_token(origin, github, hosted_bot):
    origin.commit(SOURCE, {"fix.txt": "fixed\n"})

    assert [hosted_bot.forward(SOURCE, env=UNSET).statuses for _ in range(2)] == [["merged"], ["up-to-date"]]

    [probe] = probes(github)
    assert "Authorization" not in probe.headers


@pytest.mark.parametrize("status", [404, 502])
def test_the_answer_of_a_proxy_is_an_error_and_is_not_kept(origin, github, hosted_bot, status):
    github.fail("GET", "^/api/", status=status, times=6)

    run = hosted_bot.forward(SOURCE, env=UNSET)

    assert run.code == 3 and "set MERGEBOT_FORGE" in run.stderr
    asked = len(probes(github))
    assert hosted_bot.forward(SOURCE, env=UNSET).statuses == ["up-to-date"]
    assert len(probes(github)) == asked + 1


def test_an_unknown_kind_is_refused(origin, hosted_bot):
    run = hosted_bot.forward(SOURCE, env={"MERGEBOT_FORGE": "gitlab"})

    assert run.code == 2 and "use github, gitea or none" in run.stderr
