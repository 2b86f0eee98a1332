"""Fetching and pushing over HTTP, HTTPS, SSH and local paths, with no forge involved."""
import random
import subprocess
from urllib.parse import urlsplit

import pytest

from standin import GitHub
from support.bot import Bot
from support.relay import Relay, tls_1_3_only
from support.repo import Repo

OLD, NEW = "release/1.0", "release/2.0"
LIST_FOR_FETCH = r"service=git-upload-pack"
LIST_FOR_PUSH = r"service=git-receive-pack"
PUSH = r"/git-receive-pack$"


def diverge(repo):
    """Gives NEW a commit of its own, and OLD a fix to forward."""
    repo.commit("main", {"README": "hello\n"})
    repo.commit(OLD, {"old.txt": "old\n"}, start="main")
    repo.commit(NEW, {"new.txt": "new\n"}, start=OLD)
    repo.commit(OLD, {"fix.txt": "fixed\n"})
    return repo


def forward(bot, url=None, *options, **env):
    return bot.forward(OLD, "--to", NEW, *(["--repo", str(url)] if url else []), *options, env=env)


def assert_merged_once(run, repo):
    assert (run.code, run.statuses) in ((0, ["merged"]), (0, ["up-to-date"])), run
    assert repo.parents(NEW)[1] == repo.tip(OLD)
    assert repo.git("rev-list", "--count", "--merges", NEW) == "1"


def assert_failed(run, *words, code=3):
    assert run.code == code, run
    for word in words:
        assert word in run.stdout + run.stderr


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def port_of(server):
    return urlsplit(server.url).port


@pytest.fixture
def server(github):
    """The stand-in, used here as a plain git server."""
    return github


@pytest.fixture
def served(server):
    return diverge(Repo(server.create_repo("acme/app").git_dir))


@pytest.fixture
def url(server, served, bot):
    """The served repository's URL, for which the bot now has a token."""
    bot.env |= {"MERGEBOT_FORGE": "none", "MERGEBOT_FORGE_URL": server.url, "GH_TOKEN": server.token}
    return f"{server.url}/acme/app.git"


class TestHttp:
    def test_a_fetch_and_a_push_share_one_connection(self, bot, server, served, url):
        with Relay(port_of(server)) as front:
            run = forward(bot, url.replace(server.url, front.url), MERGEBOT_FORGE_URL=front.url)

        assert_merged_once(run, served)
        assert len(front.openings) == 1
        assert [request.status for request in server.git_requests] == [200] * 4

    def test_tls_1_3_works_directly_and_through_a_proxy(self, bot, server, served, url, tmp_path):
        certificate = tmp_path / "server.pem"
        with Relay(port_of(server), tls_1_3_only(certificate)) as front, Relay(front.port) as proxy:
            bot.env["MERGEBOT_FORGE_URL"] = front.url
            url = url.replace(server.url, front.url)
            untrusted = forward(bot, url)
            assert server.git_requests == []
            direct = forward(bot, url, "--dry-run", GIT_SSL_CAINFO=str(certificate))
            proxied = forward(bot, url, SSL_CERT_FILE=str(certificate), https_proxy=proxy.url)

        assert_failed(untrusted, "certificate", "SSL_CERT_FILE")
        assert direct.code == 0
        assert_merged_once(proxied, served)
        assert proxy.openings[0].startswith(b"CONNECT 127.0.0.1:%d " % front.port)
        assert b"Authorization" not in proxy.openings[0]

    def test_a_silent_server_is_given_up_on(self, bot, server, url):
        server.hang("GET", LIST_FOR_FETCH)
        server.fail("GET", LIST_FOR_FETCH, status=503, times=2)
        server.hang("GET", LIST_FOR_FETCH)

        assert_failed(forward(bot, url, MERGEBOT_TIMEOUT="1"), "silence", "MERGEBOT_TIMEOUT")
        assert len(server.git_requests) == 4

    def test_a_download_that_breaks_off_is_made_again(self, bot, server, served, url):
        served.commit(OLD, {"big": random.Random(1).randbytes(2_000_000)})
        with Relay(port_of(server), cut_after=1_000_000) as front:
            run = forward(bot, url.replace(server.url, front.url), MERGEBOT_FORGE_URL=front.url)

        assert_merged_once(run, served)
        assert len(front.openings) == 2

    @pytest.mark.parametrize("status, headers, words, requests", [
        (401, {}, "token", 1),
        (404, {}, "check the URL", 1),
        (429, {}, "rate limit", 4),
        (429, {"Retry-After": "3600"}, "run again in 3600 s", 1),
        (502, {}, "recovered", 4),
    ])
    def test_an_error_gives_the_servers_words_and_the_next_step(self, bot, server, url, status, headers, words,
                                                                requests):
        server.fail("GET", LIST_FOR_FETCH, status=status, times=9, body=f"No luck, {server.token}.\n",
                    headers={"Content-Type": "text/plain", **headers})

        assert_failed(forward(bot, url), f"HTTP {status} (No luck, ***.)", words)
        assert len(server.git_requests) == requests

    @pytest.mark.parametrize("source_moves", [False, True])
    def test_a_push_sends_only_what_is_new_among_many_refs(self, bot, server, served, url, source_moves):
        served.commit(OLD, {"big": random.Random(1).randbytes(100_000)})
        served.commit(OLD, {"later.txt": "later\n"})
        served.branch("kept", f"{OLD}^")
        tip = served.tip("main")
        (served.path / "packed-refs").write_text("".join(f"{tip} refs/changes/{n}\n" for n in range(5000)))
        if source_moves:
            server.before("GET", LIST_FOR_PUSH, lambda: served.commit(OLD, {"last.txt": "last\n"}))

        assert forward(bot, url).statuses == ["merged"]
        assert len(server.git_requests[-1].content) < 5000
        served.git("fsck", "--connectivity-only")

    @pytest.mark.parametrize("listing, words", [("0012ERR not today\n", "not today"), ("rubbish", "git's protocol"),
                                                ("00ff" + "1" * 40 + " HEAD", "ended early")])
    def test_a_broken_list_of_refs_is_explained(self, bot, server, url, listing, words):
        server.fail("GET", LIST_FOR_FETCH, status=200, times=9, body="001e# service=git-upload-pack\n0000" + listing,
                    headers={"Content-Type": "application/x-git-upload-pack-advertisement"})

        assert_failed(forward(bot, url), words)

    def test_a_web_page_is_no_repository(self, bot, server, url):
        server.fail("GET", LIST_FOR_FETCH, status=200, body="<html>Sign in</html>")

        assert_failed(forward(bot, url), "smart protocol")

    def test_a_token_that_may_only_read_is_told_so(self, bot, server, url):
        assert_failed(forward(bot, url, GH_TOKEN=server.user("reader", "read")), "denied to reader", "may write to")

    def test_a_renamed_repository_is_followed(self, bot, server, served, url):
        server.repos[0].rename("acme/renamed")

        assert_merged_once(forward(bot, url), served)

    def test_the_token_does_not_follow_a_redirect_to_another_port(self, bot, server, url, tmp_path):
        with GitHub(tmp_path / "other") as other:
            location = f"{other.url}/acme/app.git/info/refs?{LIST_FOR_FETCH}"
            server.fail("GET", LIST_FOR_FETCH, status=302, headers={"Location": location})
            run = forward(bot, url)

        assert_failed(run, "the token does not follow", other.url)
        assert [request.headers["Authorization"] for request in other.git_requests] == [None]

    def test_credentials_in_the_url_work_and_are_kept_nowhere(self, bot, server, served):
        url = f"http://x-access-token:{server.token}@127.0.0.1:{port_of(server)}/acme/"

        runs = [forward(bot, url + "app.git"), forward(bot, url + "missing.git")]

        assert_merged_once(runs[0], served)
        assert_failed(runs[1], "HTTP 404")
        assert server.token[:20] not in repr(runs)
        for path in bot.home.rglob("*"):
            assert server.token[:20].encode() not in bytes(path) + (path.read_bytes() if path.is_file() else b"")


class TestCompareAndSwap:
    @pytest.mark.parametrize("method, moment", [("GET", LIST_FOR_PUSH), ("POST", PUSH)])
    def test_a_lost_race_is_merged_again(self, bot, server, served, url, method, moment):
        rivals = []
        server.before(method, moment, lambda: rivals.append(served.commit(NEW, {"rival.txt": "first\n"})))

        assert_merged_once(forward(bot, url), served)
        assert served.parents(NEW)[:1] == rivals

    @pytest.mark.parametrize("method, moment", [("GET", LIST_FOR_PUSH), ("POST", PUSH)])
    def test_a_rewound_target_does_not_get_its_commit_back(self, bot, server, served, url, method, moment):
        dropped = served.commit(NEW, {"secret.txt": "oops\n"})
        server.before(method, moment, lambda: served.branch(NEW, f"{dropped}^"))

        assert_merged_once(forward(bot, url), served)
        assert not served.contains(NEW, dropped)

    @pytest.mark.parametrize("method, moment", [("GET", LIST_FOR_PUSH), ("POST", PUSH)])
    def test_a_deleted_target_is_not_made_again(self, bot, server, served, url, method, moment):
        server.before(method, moment, lambda: served.git("branch", "-D", NEW))

        assert forward(bot, url).statuses == ["failed"]
        assert NEW not in served.branches()

    @pytest.mark.parametrize("fault", ["fail", "drop", "hang"])
    def test_a_push_whose_answer_was_lost_lands_once(self, bot, server, served, url, fault):
        getattr(server, fault)("POST", PUSH, after=True)

        run = forward(bot, url, MERGEBOT_TIMEOUT="2")

        assert_merged_once(run, served)
        assert (run.result["status"], run.result["commit"]) == ("merged", served.tip(NEW))

    def test_a_refusal_gives_the_servers_reason(self, bot, repo):
        before = diverge(repo).tip(NEW)
        script(repo.path / "hooks/pre-receive", "printf 'the branch '; sleep 0.05; echo 'is frozen'; exit 1")

        run = forward(bot, repo.path)

        assert_failed(run, "hook declined", "the branch is frozen")
        assert repo.tip(NEW) == before


class TestSsh:
    @pytest.fixture
    def ssh(self, tmp_path):
        """Notes its arguments, and runs the last one here."""
        return script(tmp_path / "bin/ssh", 'printf "%s\\n" "$@" >"$0.arguments"; for last; do :; done; '
                                            'exec sh -c "git ${last#git-}"')

    @pytest.mark.parametrize("variable, prefix, arguments", [
        ("GIT_SSH", "git@127.0.0.1:", ["git@127.0.0.1"]),
        ("GIT_SSH_COMMAND", "ssh://git@127.0.0.1:2222", ["-p", "2222", "git@127.0.0.1"]),
        ("GIT_SSH", "[::1]:", ["::1"]),
    ])
    def test_the_users_ssh_is_run_and_the_path_stays_text(self, bot, ssh, tmp_path, variable, prefix, arguments):
        repo = diverge(Repo.init(tmp_path / "it's $(a) b;c.git"))

        assert_merged_once(forward(bot, f"{prefix}{repo.path}", **{variable: str(ssh)}), repo)
        assert ssh.with_suffix(".arguments").read_text().splitlines()[:-1] == arguments

    @pytest.mark.parametrize("address", ["ssh://-V/app.git", "-V@127.0.0.1:app.git", "127.0.0.1:-app.git"])
    def test_no_part_of_the_url_becomes_an_option(self, bot, ssh, address):
        run = bot.forward(OLD, f"--repo={address}", env={"GIT_SSH": str(ssh)})

        assert_failed(run, "beginning with '-'", code=2)
        assert not ssh.with_suffix(".arguments").exists()

    def test_a_refused_key_is_explained_and_not_tried_again(self, bot, tmp_path):
        ssh = script(tmp_path / "bin/ssh", 'echo >>"$0.calls"; echo "Permission denied (publickey)." >&2; exit 255')

        assert_failed(forward(bot, "git@127.0.0.1:app.git", GIT_SSH=str(ssh)), "(publickey)", "ssh-add")
        assert ssh.with_suffix(".calls").read_text() == "\n"

    def test_ssh_inherits_no_secret(self, bot, tmp_path):
        ssh = script(tmp_path / "bin/ssh", 'env >"$0.env"; exit 255')
        secrets = dict.fromkeys(["GH_TOKEN", "PGPASSWORD", "MERGEBOT_STORE", "MERGEBOT_WEBHOOK_SECRET"], "hidden")

        forward(bot, "git@127.0.0.1:app.git", GIT_SSH=str(ssh), KEPT="shown", **secrets)

        inherited = ssh.with_suffix(".env").read_text()
        assert "KEPT=shown" in inherited and "hidden" not in inherited

    def test_a_silent_connection_is_made_again(self, bot, repo, ssh, tmp_path):
        once = script(tmp_path / "bin/once", f'mkdir "$0.called" && exec sleep 600; exec "{ssh}" "$@"')

        run = forward(bot, f"git@127.0.0.1:{diverge(repo).path}", GIT_SSH=str(once), MERGEBOT_TIMEOUT="2")

        assert_merged_once(run, repo)


class TestOnThisMachine:
    @pytest.fixture
    def clone(self, tmp_path):
        repo = diverge(Repo.init(tmp_path / "work", bare=False))
        repo.git("reset", "--hard")
        return repo

    @pytest.fixture(params=["in place", "path", "file URL", "path, without git"])
    def reach(self, request, tmp_path):
        """Forwards in a repository, reached in one of the ways."""
        def run(repo, *options):
            bot = Bot(tmp_path / "home", repo.path if request.param == "in place" else tmp_path)
            url = {"in place": None, "file URL": repo.path.as_uri()}.get(request.param, repo.path)
            return forward(bot, url, *options, **({"PATH": str(tmp_path)} if "without" in request.param else {}))
        return run

    def test_a_bare_repositorys_head_is_not_checked_out(self, reach, tmp_path):
        repo = diverge(Repo.init(tmp_path / "bare repo.git", head=NEW))

        assert_merged_once(reach(repo), repo)
        repo.git("fsck", "--strict")

    def test_a_branch_that_is_not_checked_out_moves_and_is_logged(self, reach, clone):
        before = clone.tip(NEW)

        assert_merged_once(reach(clone), clone)
        assert clone.tip(NEW + "@{1}") == before
        assert clone.git("status", "--porcelain") == ""

    @pytest.mark.parametrize("use", ["checkout", "linked work tree", "rebase"])
    def test_a_branch_in_use_is_refused(self, reach, clone, tmp_path, use):
        before = clone.tip(NEW)
        clone.git("config", "receive.denyCurrentBranch", "updateInstead")
        if use == "linked work tree":
            clone.git("worktree", "add", str(tmp_path / "linked"), NEW)
        else:
            clone.git("switch", NEW)
        if use == "rebase":
            assert clone.run("rebase", "--exec", "false", "main").returncode != 0

        for run in (reach(clone, "--dry-run"), reach(clone)):
            assert_failed(run, "is being rebased" if use == "rebase" else "is checked out", "git -C")
        assert clone.tip(NEW) == before

    def test_hooks_are_not_bypassed_without_git(self, bot, repo, tmp_path):
        script(diverge(repo).path / "hooks/update", "exit 1")

        assert_failed(forward(bot, repo.path, PATH=str(tmp_path)), "install git")

    def test_a_locked_branch_is_left_alone(self, reach, repo):
        before = diverge(repo).tip(NEW)
        (repo.path / f"refs/heads/{NEW}.lock").touch()

        assert_failed(reach(repo), f"{NEW}.lock")
        assert repo.tip(NEW) == before

    def test_settings_come_from_main_whatever_is_checked_out(self, clone, tmp_path):
        clone.commit("topic", {"mergebot.yml": "no such key: 1\n"}, start="main")
        clone.git("switch", "topic")

        assert_merged_once(forward(Bot(tmp_path / "home", clone.path)), clone)


class TestMirror:
    @pytest.fixture
    def mirror(self, bot, repo):
        """The mirror of `repo`, as a first run that changed nothing left it."""
        assert forward(bot, diverge(repo).path, "--dry-run").code == 0
        [path] = bot.home.glob(".cache/mergebot/*/mirror.git")
        return Repo(path)

    def test_it_is_private_and_holds_exactly_the_branches_and_tags(self, bot, repo, mirror):
        repo.git("update-ref", "refs/pull/1/head", OLD)
        for name, gone in [("a", None), ("a/b", "a"), ("a", "a/b")]:
            if gone:
                repo.git("branch", "-D", gone)
                repo.git("tag", "-d", gone)
            repo.branch(name, "main")
            repo.git("tag", "-m", "A tag", name, "main")

            assert forward(bot, repo.path).code == 0
            assert mirror.git("for-each-ref") == repo.git("for-each-ref", "refs/heads", "refs/tags")
        assert mirror.path.stat().st_mode & 0o777 == 0o700

    def test_settings_come_from_the_remotes_default_branch(self, bot, repo, mirror):
        repo.commit("stable", {"mergebot.yml": "no such key: 1\n"}, start="main")
        repo.git("symbolic-ref", "HEAD", "refs/heads/stable")

        assert_failed(forward(bot, repo.path), "no such key", code=2)

    @pytest.mark.parametrize("has_git", [True, False])
    def test_many_fetches_keep_few_packs(self, bot, repo, mirror, tmp_path, has_git):
        repo.git("tag", "-m", "A tag", "v1.0", OLD)
        for number in range(45):
            repo.commit("main", {"count": f"{number}\n"})
            run = forward(bot, repo.path, **({} if has_git else {"PATH": str(tmp_path)}))
            assert run.code == 0 and "rebuilding" not in run.stderr

        assert len(list(mirror.path.glob("objects/pack/*.pack"))) < 10
        mirror.git("fsck", "--strict")

    def test_a_large_pack_stays_when_the_small_ones_are_joined(self, bot, repo, mirror):
        repo.commit(OLD, {"big": random.Random(1).randbytes(600_000)})
        assert_merged_once(forward(bot, repo.path), repo)
        large = max(mirror.path.glob("objects/pack/*.pack"), key=lambda path: path.stat().st_size)
        blobs = "".join(f"blob\ndata <<.\n{number}\n.\ncheckpoint\n" for number in range(41))
        mirror.git("-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", stdin=blobs.encode())

        run = forward(bot, repo.path)

        assert run.statuses == ["up-to-date"] and "rebuilding" not in run.stderr
        assert large.exists() and len(list(mirror.path.glob("objects/pack/*.pack"))) == 2
        assert not list(mirror.path.glob("objects/??"))
        mirror.git("fsck", "--strict")

    def test_what_a_killed_run_left_is_cleared(self, bot, repo, mirror):
        repo.commit(OLD, {"more.txt": "more\n"})
        leftovers = [mirror.path / name for name in
                     (f"refs/heads/{OLD}.lock", "packed-refs.lock", "objects/pack/pack_git2_1", "objects/tmp_object_1")]
        for path in leftovers:
            path.write_text("half")

        run = forward(bot, repo.path)

        assert_merged_once(run, repo)
        assert "rebuilding" not in run.stderr
        assert [path for path in leftovers if path.exists()] == []

    @pytest.mark.parametrize("pattern", ["objects/pack/*.pack", "objects/pack/*.idx", "config", "HEAD",
                                         f"refs/heads/{NEW}"])
    def test_a_damaged_one_is_rebuilt(self, bot, repo, mirror, pattern):
        [path] = mirror.path.glob(pattern)
        path.unlink()
        path.write_text("[rubbish")

        assert_merged_once(forward(bot, repo.path), repo)
        mirror.git("fsck", "--strict")

    def test_damage_deep_in_a_pack_costs_one_run(self, bot, repo, mirror):
        [pack] = mirror.path.glob("objects/pack/*.pack")
        index = mirror.git("show-index", stdin=pack.with_suffix(".idx").read_bytes())
        [offset] = [int(line.split()[0]) for line in index.splitlines() if repo.tree(f"{OLD}^") in line]
        content = bytearray(pack.read_bytes())
        content[offset + 2:offset + 12] = b"\xff" * 10
        pack.unlink()
        pack.write_bytes(content)
        repo.commit(NEW, {"later.txt": "later\n"})

        forward(bot, repo.path)

        assert_merged_once(forward(bot, repo.path), repo)
        mirror.git("fsck", "--strict")

    def test_processes_take_turns(self, bot, served, url):
        processes = [bot.start("--json", "--repo", url, "forward", OLD, "--to", NEW) for _ in range(4)]
        runs = [bot.finish(process) for process in processes]

        assert sorted(run.result["status"] for run in runs) == ["merged"] + ["up-to-date"] * 3
        assert_merged_once(runs[0], served)

    def test_a_run_killed_while_pushing_blocks_nobody(self, bot, server, served, url):
        victims: list[subprocess.Popen] = []
        server.before("POST", PUSH, lambda: victims[0].kill())
        server.drop("POST", PUSH)
        victims.append(bot.start("--repo", url, "forward", OLD, "--to", NEW))
        victims[0].communicate()
        assert victims[0].returncode < 0

        assert_merged_once(forward(bot, url), served)
