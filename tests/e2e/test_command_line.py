"""Options, help, exit codes, and which repository and token a command uses."""
import os
import pty
import subprocess

import pytest

from support.bot import BINARY


@pytest.fixture
def pair(repo):
    repo.commit("v1.0", {"a": "a\n"})
    repo.commit("v1.1", {"b": "b\n"}, start="v1.0")
    repo.commit("v1.0", {"c": "c\n"})
    return repo


@pytest.mark.parametrize("args", [
    ["--json", "forward", "v1.0", "--to", "v1.1"],
    ["forward", "--to=v1.1", "--json", "--", "v1.0"],
    ["--to", "v1.1", "-C", ".", "forward", "v1.0", "--json"],
])
def test_options_may_stand_anywhere(pair, bot, args):
    assert bot.run(*args).statuses == ["merged"]


@pytest.mark.parametrize("args, says", [
    ([], "name a command"),
    (["froward"], "no command 'froward'"),
    (["forward"], "usage: mergebot forward BRANCH"),
    (["forward", "v1.0", "v1.1"], "usage: mergebot forward BRANCH"),
    (["forward", "v1.0", "--frob"], "--frob"),
    (["forward", "--", "--help"], "--help"),
    (["forward", "v9.9"], "v9.9"),
    (["forward", "v1.0", "-C", "/"], "not in a git repository"),
    (["forward", "v1.0", "--config", "missing.yml"], "cannot read 'missing.yml'"),
    (["forward", "v1.0", "--config", "/dev/zero"], "larger than the limit"),
])
def test_wrong_usage_exits_2_with_one_json_object(pair, bot, args, says):
    run = bot.run("--json", *args)

    assert (run.code, run.results) == (2, [])
    assert says in run.json["error"] and says in run.stderr


@pytest.mark.parametrize("args", [["--help"], ["forward", "--help"], ["help", "forward"]])
def test_help_shows_examples(bot, args):
    run = bot.run(*args)

    assert run.code == 0 and "mergebot forward branch-25.10" in run.stdout and "--dry-run" in run.stdout


@pytest.mark.parametrize("env, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour(pair, bot, env, coloured):
    ours, theirs = pty.openpty()
    subprocess.run([BINARY, "-q", "forward", "v1.0"], cwd=pair.path, env={**bot.env, "TERM": "xterm", **env},
                   stdout=theirs, check=True)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)

    assert b"merged" in shown and (b"\x1b[32m" in shown) == coloured


def test_a_forge_needs_a_token(origin, hosted_bot, github):
    run = hosted_bot.forward("branch-25.10", env={"GH_TOKEN": ""})

    assert run.code == 2 and "GH_TOKEN" in run.json["error"]
    assert not github.requests and not github.git_requests


def test_a_token_file_and_a_name_need_no_clone(origin, hosted_bot, github, tmp_path):
    origin.commit("branch-25.10", {"fix.txt": "fixed\n"})
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbf" + github.token.encode() + b"\r\n")

    run = hosted_bot.forward("branch-25.10", "--repo", "acme/app", "-C", "/",
                             env={"GH_TOKEN": "", "MERGEBOT_TOKEN_FILE": str(tmp_path / "token")})

    assert (run.result["status"], run.result["pull_request"]) == ("merged", 1)


def test_the_token_goes_to_its_own_forge_only(origin, hosted_bot, github):
    run = hosted_bot.forward("branch-25.10", env={"MERGEBOT_FORGE_URL": "http://127.0.0.1:1"})

    assert run.code == 3 and github.git_requests
    assert not any(name.lower() == "authorization" for request in github.git_requests for name in request.headers)
