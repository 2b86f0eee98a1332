"""`mergebot doctor` tells each fault with its remedy, and calls nothing ok that it could not check."""
import subprocess

import pytest

from support.bot import Bot

OLD, NEW = "branch-25.10", "branch-25.12"
SERVER = {"MERGEBOT_OWNERS": "acme", "MERGEBOT_WEBHOOK_SECRET": "long enough to be a secret"}


class Report:
    def __init__(self, bot, *options, **env):
        self.run = bot.run("doctor", "--json", *options, env=env)
        self.findings = self.run.json["findings"]
        assert self.run.code == any(each["status"] == "fault" for each in self.findings)

    def topics(self, status):
        return {each["topic"] for each in self.findings if each["status"] == status}

    def says(self, status, topic):
        return "\n".join(f"{each['text']} -> {each['mend']}" for each in self.findings
                         if (each["status"], each["topic"]) == (status, topic))


@pytest.fixture(autouse=True)
def configured(request):
    if "hosted_bot" in request.fixturenames:
        request.getfixturevalue("origin").commit(NEW, {"mergebot.yml": "# on\n", ".github/workflows/ci.yml": "{}"})
        request.getfixturevalue("github").scopes = "read:org, repo, workflow"


def test_a_sound_set_up_is_all_ok_and_nothing_is_written(github, hosted_bot):
    report = Report(hosted_bot)

    assert {each["status"] for each in report.findings} == {"ok"}, report.findings
    assert report.topics("ok") == {"git", "cache", "clock", "configuration", "chain", "protection", "credentials",
                                   "permissions", "merging"}
    assert {request.method for request in github.requests} == {"GET"}
    assert hosted_bot.run("doctor").stdout.endswith("\n0 faults, 0 warnings, 0 unknown.\n")


def test_one_fault_hides_no_other(github, hosted, origin, hosted_bot):
    origin.commit(NEW, {"mergebot.yml": "branches: {flwo: chain}\n"})
    hosted.protect(NEW, linear=True)
    hosted.allow_merge_commit = False
    github.scopes = "repo"
    github.clock_offset = 600

    report = Report(hosted_bot, PATH="/nonexistent")

    assert "mergebot.yml:1:12: unknown key" in report.says("fault", "configuration")
    assert "Require linear history" in report.says("fault", "protection")
    assert "the scope workflow" in report.says("fault", "permissions")
    assert "read:org" in report.says("warning", "permissions")
    assert "allow merge commits" in report.says("warning", "merging")
    assert "s behind" in report.says("warning", "clock")
    assert "install git" in report.says("warning", "git")


def test_what_the_forge_hides_is_unknown(github, hosted, hosted_bot):
    github.scopes = None
    hosted.protect(NEW, classic=True, reviews=1)

    report = Report(hosted_bot, **SERVER)

    assert report.topics("unknown") == {"permissions", "protection", "webhook"}
    assert report.run.code == 0


def test_required_checks_are_no_fault(hosted, hosted_bot):
    hosted.protect(NEW, checks=["build"])

    assert "waits for required checks (build)" in Report(hosted_bot).says("ok", "protection")


def test_a_rule_over_the_bots_own_branches_is_told(hosted, hosted_bot):
    hosted.protect(f"mergebot/forward/{OLD}-to-{NEW}", reviews=1)

    assert "covers the bot's own branch" in Report(hosted_bot).says("warning", "protection")


def test_a_clone_from_another_address_than_the_forges_is_told_so(hosted_bot):
    told = Report(hosted_bot, MERGEBOT_FORGE_URL="http://localhost:1").says("warning", "forge")

    assert "is not on http://localhost:1" in told and "--repo" in told


def test_the_file_with_the_databases_address_is_a_secret(bot, tmp_path):
    address = tmp_path / "address"
    address.write_text("postgres://bot:hidden@127.0.0.1:1/bot")
    address.chmod(0o644)

    assert "chmod 600" in Report(bot, MERGEBOT_STORE_FILE=str(address)).says("fault", "secrets")


def test_a_token_that_is_missing_refused_or_a_readers_is_a_fault(github, hosted_bot):
    refused = Report(hosted_bot, GH_TOKEN="not-the-token")

    assert "401" in refused.says("fault", "credentials") and "not-the-token" not in refused.run.stdout
    assert {"permissions", "chain", "configuration"} <= refused.topics("unknown")
    assert "set GH_TOKEN" in Report(hosted_bot, GH_TOKEN="").says("fault", "credentials")
    assert "write access" in Report(hosted_bot, GH_TOKEN=github.user("reader", "read")).says("fault", "permissions")


def test_a_draft_in_the_work_tree_is_checked_where_it_differs(hosted_bot):
    def check(text):
        (hosted_bot.directory / "mergebot.yml").write_bytes(text)
        return [each["status"] for each in Report(hosted_bot).findings if each["topic"] == "configuration"]

    assert check(b"# on\r\n") == ["ok"]
    assert check(b"forward: {via: push}\n") == ["ok", "warning"]
    assert check(b"forward: {via: post}\n") == ["ok", "fault"]
    assert check(b"branches: {last: gone}\n") == ["ok", "fault"]


def test_an_administrator_is_told_of_the_webhook(github, hosted_bot):
    hooks = [{"id": 7, "active": True, "events": ["push"], "last_response": {"code": 401},
              "config": {"url": "https://bot.example.com/webhook?key=hidden"}}]
    github.fail("GET", "/hooks", status=200, body=hooks)

    told = Report(hosted_bot, GH_TOKEN=github.user("boss", "admin")).says("warning", "webhook")

    assert "webhook 7 got status 401" in told and "lacks the events pull_request," in told and "hidden" not in told


def test_an_app_is_checked_from_the_servers_settings(github, hosted, hosted_bot, tmp_path, monkeypatch):
    monkeypatch.setattr("standin.app.PERMISSIONS", {"metadata": "read", "contents": "write", "pull_requests": "read"})
    monkeypatch.setattr("standin.app.EVENTS", ["push"])
    key, settings = tmp_path / "app.pem", tmp_path / "server.yml"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    key.chmod(0o644)
    app = github.create_app(key)
    github.scopes = None
    settings.write_text(f"owners: other\napp-id: {app.id}\napp-key-file: {key}\nstore: {key}\n")
    assert "not installed" in Report(hosted_bot, "--settings", str(settings)).says("fault", "credentials")
    app.install(hosted)

    report = Report(hosted_bot, "--settings", str(settings))

    assert "no webhook secret" in report.says("fault", "server")
    assert "does not serve acme/app" in report.says("fault", "server")
    assert f"chmod 600 {key}" in report.says("fault", "secrets")
    assert "not an SQLite database" in report.says("fault", "store")
    assert "pull_requests:write" in report.says("fault", "permissions")
    assert "actions:write" in report.says("warning", "permissions")
    assert "the App lacks the events pull_request," in report.says("warning", "webhook")


def test_outside_a_repository_only_a_server_can_be_checked(tmp_path):
    bot = Bot(tmp_path / "home", tmp_path)
    (tmp_path / "file").touch()

    report = Report(bot, GH_TOKEN="unused", MERGEBOT_FORGE_URL="http://127.0.0.1:1",
                    MERGEBOT_CACHE_DIR=str(tmp_path / "file/cache"), **SERVER)

    assert (report.topics("fault"), report.topics("unknown")) == ({"cache"}, {"repository"})
    assert not (tmp_path / "home/.local").exists()
    assert bot.run("doctor").code == 2


def test_a_databases_address_is_never_shown_even_if_mistyped(bot):
    report = Report(bot, MERGEBOT_STORE="postgres:/bot:hidden@127.0.0.1:1/bot", **SERVER)

    assert "store" in report.topics("unknown") and "hidden" not in report.run.stdout + report.run.stderr


@pytest.mark.parametrize("variable, secret", [
    ("MERGEBOT_TOKEN_FILE", "hidden" * 6),
    ("MERGEBOT_APP_KEY_FILE", "-----BEGIN PRIVATE KEY-----\nhidden/hidden\n"),
    ("MERGEBOT_STORE_FILE", "postgres://bot:hidden@127.0.0.1:1/bot"),
])
def test_a_secret_in_place_of_its_file_is_not_shown(bot, variable, secret):
    app = {"MERGEBOT_APP_ID": "1"} if "APP" in variable else {}

    run = Report(bot, **SERVER, **app, **{variable: secret}).run

    assert "may hold the secret itself" in run.stdout and "hidden" not in run.stdout + run.stderr


def test_init_and_doctor_on_gitea(gitea, tmp_path):
    project = gitea.create_project(tmp_path / "clone.git")
    project.git.commit("release/1.0", {"app.txt": "one\n"})
    project.git.commit("main", {"feature.txt": "new\n"}, start="release/1.0")
    project.push("main", "release/1.0")
    bot = Bot(tmp_path / "home", tmp_path)
    bot.env |= {"MERGEBOT_FORGE_URL": gitea.url, "GH_TOKEN": gitea.tokens["mergebot"],
                **SERVER, "MERGEBOT_OWNERS": project.owner}
    assert bot.run("init", "--json", "--repo", project.name).json["configuration"]["path"] == ".gitea/mergebot.yml"

    writer = Report(bot, "--repo", project.name)
    project.call("PUT", "/collaborators/mergebot", {"permission": "admin"})
    project.call("POST", "/branch_protections", {"rule_name": "main", "require_signed_commits": True})
    project.call("POST", "/branch_protections", {"rule_name": "**"})
    project.call("POST", "/hooks", {"type": "gitea", "active": False, "events": ["push", "pull_request", "status"],
                                    "config": {"url": "http://127.0.0.1:1/webhook", "content_type": "json"}})
    admin = Report(bot, "--repo", project.name)

    assert (writer.topics("fault"), writer.topics("unknown")) == (set(), {"webhook"}), writer.findings
    assert "has all that the features need" in writer.says("ok", "permissions")
    assert "an administrator" in writer.says("warning", "permissions")
    assert "Owners team" in admin.says("warning", "permissions")
    assert "signed commits" in admin.says("fault", "protection")
    assert "forbids pushing the bot's own branch" in admin.says("fault", "protection")
    assert "not active" in admin.says("warning", "webhook")
    assert "has all events" in admin.says("ok", "webhook"), admin.says("warning", "webhook")
