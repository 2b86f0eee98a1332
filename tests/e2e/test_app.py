"""The server signs in as a GitHub App, or with a plain token, and finds its repositories."""
import shutil
import subprocess

import pytest

from support.queue import ALWAYS
from support.reconcile import order_reconcile
from support.repo import Repo
from support.server import SECRET, request as ask

SOURCE, TARGET = "branch-25.10", "branch-25.12"


def openssl(*args):
    subprocess.run(["openssl", *map(str, args)], check=True, capture_output=True)


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    """In PKCS#1, as GitHub gives it."""
    path = tmp_path_factory.mktemp("key") / "app.pem"
    openssl("genrsa", "-traditional", "-out", path, 2048)
    return path


@pytest.fixture
def app(github, server, key):
    """An App that is installed nowhere yet. No token or key may reach the log or the disk."""
    app = github.create_app(key)
    del server.env["GH_TOKEN"]
    server.env |= {"MERGEBOT_APP_ID": app.client_id, "MERGEBOT_APP_KEY_FILE": str(key)}
    server.options = ["--verbose"]
    yield app
    server.stop()  # or its files come and go while they are read
    sent = [request.headers["Authorization"].split()[1] for request in github.requests + github.git_requests
            if "Authorization" in request.headers]
    secrets = {*sent, *(token.user.token for token in app.tokens), key.read_text().splitlines()[1]}
    for path in filter(lambda each: each.is_file(), server.log_path.parent.rglob("*")):
        content = path.read_bytes()
        assert not any(secret[-40:].encode() in content for secret in secrets), path


def create(github, name):
    hosted = github.create_repo(name, default_branch=TARGET)
    origin = Repo(hosted.git_dir)
    origin.commit(SOURCE, {"app.txt": "one\n"}, "Start")
    origin.commit(TARGET, {"mergebot.yml": "forward:\n  via: pull-request\n"}, "Use mergebot", start=SOURCE)
    return hosted


def start(server, app, **env):
    server.start(**env)
    app.set_hook(server.webhook_url, SECRET)
    server.settle()


def push(hosted, name="fix.txt"):
    Repo(hosted.git_dir).commit(SOURCE, {name: "fixed\n"}, f"Add {name}")
    hosted.notice()


def has_forwarded(hosted):
    tips = hosted.git.branches()
    return hosted.git.contains(tips[TARGET], tips[SOURCE])


def settle(github, server):
    """Until the server has also dealt with the events that it caused itself."""
    count = -1
    while count != (count := len(github.deliveries)):
        server.settle()


def forward(github, server, hosted, name="fix.txt"):
    push(hosted, name)
    server.wait_for(lambda: has_forwarded(hosted))
    settle(github, server)


def tokens_for(app, hosted):
    return [token for token in app.tokens if token.repos == [hosted]]


def fetched(github):
    return {request.path.partition(".git/")[0][1:] for request in github.git_requests}


def test_a_push_forwards_with_one_token_for_that_repository_alone(github, server, app):
    hosted, other = create(github, "acme/app"), create(github, "acme/other")
    app.install(hosted, other)
    start(server, app)

    forward(github, server, hosted)

    assert [(pull.author, pull.merged) for pull in hosted.pulls] == [("mergebot[bot]", True)]
    [token] = tokens_for(app, hosted)
    assert {request.headers["Authorization"] for request in github.requests if "/acme/app/pulls" in request.path} == {
        f"Bearer {token.user.token}"}
    assert [request.body for request in github.requests if request.path.endswith("/access_tokens")
            and "repositories" not in request.body] == [{"permissions": {"metadata": "read", "contents": "read"}}]
    assert {delivery.status for delivery in github.deliveries} == {202}


def test_a_pkcs8_key_with_crlf_and_the_numeric_id_work_too(tmp_path, github, server, app, key):
    saved = tmp_path / "pkcs8.pem"
    openssl("pkcs8", "-topk8", "-nocrypt", "-in", key, "-out", saved)
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n"))
    app.install(hosted := create(github, "acme/app"))
    start(server, app, MERGEBOT_APP_ID=str(app.id), MERGEBOT_APP_KEY_FILE=str(saved))

    forward(github, server, hosted)


@pytest.mark.parametrize("minutes, is_kept", [(19, False), (25, True)])
def test_a_token_near_its_end_is_replaced_and_the_branch_rules_outlive_it(github, server, app, minutes, is_kept):
    app.token_seconds = minutes * 60
    app.install(hosted := create(github, "acme/app"))
    start(server, app)
    forward(github, server, hosted)
    issued = len(app.tokens)
    assert any("/rules/" in request.path for request in github.requests)
    github.requests.clear()

    forward(github, server, hosted, "second.txt")

    assert (len(app.tokens) == issued) == is_kept
    assert not any("/rules/" in request.path for request in github.requests)


def test_a_token_that_the_forge_rejects_is_dropped(github, server, app):
    app.install(hosted := create(github, "acme/app"))
    start(server, app)
    tokens_for(app, hosted)[0].expires = 0

    forward(github, server, hosted)

    assert len(tokens_for(app, hosted)) == 2


@pytest.mark.parametrize("offset", [-7200, 7200])
def test_a_skewed_clock_costs_one_refused_call(github, server, app, offset):
    github.clock_offset = offset
    app.install(hosted := create(github, "acme/app"))
    start(server, app)

    forward(github, server, hosted)

    assert [request.status for request in github.requests].count(401) == 1
    assert len(tokens_for(app, hosted)) == 1
    assert ("s behind the forge's" if offset > 0 else "s ahead of the forge's") in server.log_path.read_text()


@pytest.mark.parametrize("command, flaw", [
    ("pkey -pubout -in KEY", "is not a private key in PEM form"),
    ("pkey -aes128 -passout pass:secret -in KEY", "is protected by a passphrase"),
    ("genpkey -algorithm ed25519", "is not an RSA key"),
    ("genpkey -algorithm rsa -pkeyopt rsa_keygen_bits:1024", "of at least 2048 bits"),
])
def test_a_key_that_cannot_sign_stops_the_start(tmp_path, github, server, app, key, command, flaw):
    bad = tmp_path / "bad.pem"
    openssl(*(key if word == "KEY" else word for word in command.split()), "-out", bad)
    server.env["MERGEBOT_APP_KEY_FILE"] = str(bad)

    run = server.bot.run("serve")

    assert run.code == 2 and flaw in run.stderr, run
    assert bad.read_text().splitlines()[1] not in run.stderr and not github.requests


@pytest.mark.parametrize("setting", ["MERGEBOT_APP_KEY_FILE", "MERGEBOT_APP_ID"])
def test_another_apps_key_or_id_is_reported_and_not_taken_for_a_removal(tmp_path, github, server, app, setting):
    wrong = "999"
    if setting == "MERGEBOT_APP_KEY_FILE":
        openssl("genrsa", "-out", wrong := str(tmp_path / "other.pem"), 2048)
    app.install(create(github, "acme/app"))

    server.start(MERGEBOT_OWNERS="acme/app", **{setting: wrong})

    server.wait_for(lambda: "the forge refuses the App's sign-in" in server.log_path.read_text())
    assert "forgetting" not in server.log_path.read_text() and not app.tokens


@pytest.mark.parametrize("hint", ["gone", "another owner's"])
def test_a_wrong_installation_in_a_payload_is_only_a_hint(github, server, app, hint):
    app.token_seconds = 600
    app.install(hosted := create(github, "acme/app"))
    namesake = app.install(create(github, "stranger/app"))
    server.start().settle()
    tip = Repo(hosted.git_dir).commit(SOURCE, {"fix.txt": "fixed\n"}, "Fix")
    wrong = 77 if hint == "gone" else namesake.id

    server.deliver("push", {"ref": f"refs/heads/{SOURCE}", "before": "1" * 40, "after": tip,
                            "repository": {"full_name": "acme/app"}, "installation": {"id": wrong}})

    server.wait_for(lambda: has_forwarded(hosted))
    assert any(f"/installations/{wrong}/" in request.path for request in github.requests)
    assert 404 not in [request.status for request in github.git_requests]


def test_repositories_are_served_from_their_installation_until_their_removal(github, server, app):
    first, second = create(github, "acme/first"), create(github, "acme/second")
    start(server, app)
    assert not fetched(github)

    installation = app.install(first)
    app.install(second)
    app.install(create(github, "stranger/app"))
    settle(github, server)
    assert fetched(github) == {"acme/first", "acme/second"}

    app.remove(installation, first)
    forward(github, server, second)
    app.uninstall(installation)
    settle(github, server)
    server.stop()
    github.requests.clear()
    server.start().settle()

    assert [request.path for request in github.requests] == [f"/api/v3/{kind}/acme/installation"
                                                             for kind in ("orgs", "users")]


@pytest.mark.parametrize("change", ["suspend", "uninstall"])
def test_a_repository_is_forgotten_even_if_the_event_was_lost(github, server, app, change):
    installation = app.install(hosted := create(github, "acme/app"))
    server.start().settle()
    getattr(app, change)(installation)
    push(hosted)

    server.deliver_push(SOURCE)

    server.wait_for(lambda: "forgetting the repository" in server.log_path.read_text())
    assert not has_forwarded(hosted)


def reconcile(github, server):
    """Returns the calls to the API that it made."""
    github.requests.clear()
    order_reconcile(server)
    server.settle()
    return github.requests


def test_an_idle_reconcile_spends_no_rate_limit(github, server, app):
    app.install(create(github, "acme/calm"), stuck := create(github, "acme/stuck"))
    start(server, app)
    Repo(stuck.git_dir).commit(TARGET, {"fix.txt": "theirs\n"})
    push(stuck)
    server.wait_for(lambda: stuck.pulls)
    settle(github, server)
    reconcile(github, server)

    assert sorted((call.path, call.status) for call in reconcile(github, server)) == [
        ("/api/v3/installation/repositories", 304), ("/api/v3/repos/acme/stuck/pulls", 304)]


def test_a_repository_at_rest_needs_neither_a_token_nor_its_mirror(github, server, app):
    app.install(hosted := create(github, "acme/app"))
    Repo(hosted.git_dir).git("tag", "-a", "-m", "Release", "v25.10.00", SOURCE)
    server.start().settle()
    server.stop()
    [mirror] = server.log_path.parent.rglob("mirror.git")
    shutil.rmtree(mirror)

    server.start().settle()
    assert len(tokens_for(app, hosted)) == 1 and not mirror.exists()

    push(hosted)
    reconcile(github, server)
    assert has_forwarded(hosted)


def test_a_public_repository_is_forgotten_though_the_app_can_still_read_it(github, server, app):
    app.token_seconds = 600
    installation = app.install(create(github, "acme/other"), hosted := create(github, "acme/app"))
    server.start().settle()
    app.remove(installation, hosted)
    refs = ask(github.url.removeprefix("http://"), "GET", "/acme/app.git/info/refs?service=git-upload-pack", None,
               {"Authorization": f"Bearer {github.token}"})[1]
    github.fail("GET", "^/acme/app.git/", status=200, body=refs, times=ALWAYS,
                headers={"Content-Type": "application/x-git-upload-pack-advertisement"})

    reconcile(github, server)

    assert "forgetting the repository" in server.log_path.read_text()


def test_tokens_for_a_reconcile_are_paced(github, server, app):
    app.install(*(github.create_repo(f"acme/app{number}") for number in range(24)))

    server.start(MERGEBOT_PAUSE_MS="60000")  # after a burst of 20, one each half minute
    server.wait_for(lambda: len(fetched(github)) >= 20)
    assert server.deliver_push(SOURCE, "acme/app23") == 202

    server.wait_for(lambda: "acme/app23" in fetched(github))
    assert len(fetched(github)) < 24
    server.kill()


def test_work_goes_on_after_a_suspension(github, server, app):
    installation = app.install(hosted := create(github, "acme/app"))
    start(server, app)
    app.suspend(installation)
    app.suspend(installation, False)
    settle(github, server)

    forward(github, server, hosted)


@pytest.mark.parametrize("owners", ["acme,other", "acme/app,acme/sibling,other/app"])
@pytest.mark.parametrize("channel", ["api", "git"])
def test_a_rate_limit_pauses_one_installation_and_leaves_another_working(github, server, app, owners, channel):
    limited, sibling, free = (create(github, name) for name in ("acme/app", "acme/sibling", "other/app"))
    app.install(limited, sibling)
    app.install(free)
    server.start(MERGEBOT_OWNERS=owners, MERGEBOT_WORKERS="1").settle()
    if channel == "api":
        github.rate_limit("primary", seconds=100, path_regex="^/api/v3/repos/acme/app/")
    else:
        github.fail("GET", "^/acme/app.git/", status=429, headers={"Retry-After": "100"})

    for hosted in (limited, sibling, free):
        push(hosted)
        server.deliver_push(SOURCE, hosted.full_name)

    server.wait_for(lambda: has_forwarded(free))
    assert not has_forwarded(limited) and not has_forwarded(sibling)


@pytest.mark.parametrize("is_user", [False, True])
@pytest.mark.parametrize("as_app", [False, True])
def test_an_owners_repositories_are_found_on_every_page(request, github, server, as_app, is_user):
    github.page_size = 2
    if is_user:
        github.user("acme")
    repos = [create(github, f"acme/{name}") for name in ("a", "b", "archived", "c")]
    repos[2].archived = True
    create(github, "acme-labs/d")
    if as_app:
        request.getfixturevalue("app").install(*repos)

    server.start().settle()

    assert fetched(github) == {"acme/a", "acme/b", "acme/c"}


def test_a_plain_token_passes_over_what_it_can_only_read(github, server):
    create(github, "acme/app")

    server.start(GH_TOKEN=github.user("reader", "read")).settle()

    assert [request.status for request in github.requests] == [200] and not fetched(github)


def test_a_status_fits_and_is_set_once_even_if_the_answer_is_lost(github, server, app):
    app.install(hosted := create(github, "acme/app"))
    tip = Repo(hosted.git_dir).commit(TARGET, {"mergebot.yml": f"\N{ROCKET}{'x' * 200}: 1\n"}, "Break the settings")
    github.drop("POST", "/statuses/", after=True)
    start(server, app)

    server.deliver_push(TARGET)
    settle(github, server)

    assert [(status.state, status.creator) for status in hosted.statuses(tip)] == [("failure", "mergebot[bot]")]


def test_the_stand_in_holds_a_token_to_its_repository_and_its_time(github, app):
    hosted, other = create(github, "acme/app"), create(github, "acme/other")
    token = app.issue(app.install(hosted, other), [hosted], metadata_only=False)
    headers = {"Authorization": f"Bearer {token.user.token}", "User-Agent": "test"}

    def answers(name):
        return [ask(github.url.removeprefix("http://"), "GET", path, None, headers)[0]
                for path in (f"/api/v3/repos/{name}", f"/{name}.git/info/refs?service=git-upload-pack")]

    assert (answers("acme/app"), answers("acme/other")) == ([200, 200], [404, 404])
    github.clock_offset = 3601
    assert answers("acme/app") == [401, 401]
