"""`init --app`, with the test as the browser."""
import base64
import html
import http.client
import json
import re
import subprocess
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from standin.manifest import Registrar
from support.bot import Bot
from support.server import request

ROOT = Path(__file__).parents[2]
OPTIONS = ("init", "--app", "--webhook-url", "https://bot.example.com")


@pytest.fixture
def github(tmp_path):
    with Registrar(tmp_path / "github") as stand_in:
        yield stand_in
    assert not stand_in.violations


@pytest.fixture
def bot(tmp_path, github):
    bot = Bot(tmp_path / "home", tmp_path)
    bot.env |= {"MERGEBOT_FORGE": "github", "MERGEBOT_FORGE_URL": github.url}
    return bot


@pytest.fixture
def start(bot):
    """Returns the waiting command, the page for a browser elsewhere, and the address for one here."""
    processes = []

    def start(*args):
        process = subprocess.Popen([bot.binary, *OPTIONS, *args], cwd=bot.directory, env=bot.env, text=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        processes.append(process)
        addresses = (line.strip() for line in process.stderr if line.startswith("  "))
        return process, base64.b64decode(next(addresses).partition(",")[2]).decode(), next(addresses)

    yield start
    for process in processes:
        process.kill()
        process.wait()


def get(url, **headers):
    parts = urlsplit(url)
    return request(parts.netloc, "GET", f"{parts.path}?{parts.query}", headers=headers)


def submit(page):
    """Returns the address to which GitHub then sends the browser."""
    action, manifest = (html.unescape(re.search(f'{name}="([^"]*)"', page)[1]) for name in ("action", "value"))
    parts = urlsplit(action)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request("POST", f"{parts.path}?{parts.query}", urlencode({"manifest": manifest}))
    location = connection.getresponse().headers["Location"]
    connection.close()
    return location


def test_the_server_starts_from_the_stored_files_and_forwards(start, github, hosted, origin, server, tmp_path):
    folder, name = tmp_path / "my: secrets", '"><b>&amp;'
    process, _, url = start("--org", "acme", "--secrets-dir", folder.name, "--name", name)
    back = submit(get(url)[1])
    [(owner, manifest)] = github.pending.values()

    assert get(back)[0] == 200
    run = Bot.finish(process)

    assert (run.code, owner, manifest["name"]) == (0, "acme", name)
    assert f"{github.url}/github-apps/mergebot/installations/new" in run.stdout
    assert f"serve --settings '{folder}/server.yml'" in run.stdout
    assert {path.name: path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())} == {
        folder.name: 0o700, "app.pem": 0o600, "webhook-secret": 0o600, "server.yml": 0o600}
    for secret in (github.key.splitlines()[1], github.webhook_secret, github.client_secret):
        assert secret not in run.stdout + run.stderr + (folder / "server.yml").read_text()

    origin.commit("branch-25.12", {"mergebot.yml": "forward: {via: push}\n"})
    github.app.install(hosted)
    for variable in ("GH_TOKEN", *(f"MERGEBOT_{key}" for key in ("WEBHOOK_SECRET", "OWNERS", "FORGE_URL", "FORGE"))):
        del server.env[variable]
    server.options = ["--settings", str(folder / "server.yml")]
    server.start(MERGEBOT_FORGE_URL=github.url).settle()
    github.app.set_hook(server.webhook_url, github.webhook_secret)
    fix = origin.commit("branch-25.10", {"fix.txt": "fixed\n"})
    hosted.notice()
    server.wait_for(lambda: fix in origin.parents("branch-25.12"))
    assert f'forge-url: "{github.url}"' in (folder / "server.yml").read_text()


def test_the_page_answers_only_with_the_state_and_under_a_local_name(start, github):
    process, page, url = start()
    back = submit(page)

    for address in (url.partition("?")[0], url[:-1] + "x", back[:-1] + "x", back.partition("&")[0]):
        status, text = get(address)
        assert status == 403 and url[-64:] not in text
    assert get(back, Host="rebound.example.com")[0] != 200
    assert github.requests == [] and process.poll() is None


@pytest.mark.parametrize("paste", [lambda back: f" '{back}'\r\n", lambda back: re.search(r"code=(\w+)", back)[1]],
                         ids=["address", "code"])
def test_without_a_browser_the_answer_is_pasted_and_a_wrong_one_is_no_loss(start, github, bot, paste):
    github.webhook_secret = None
    process, page, _ = start("--json")
    back = submit(page)

    stdout, stderr = process.communicate(f"what?\n{back[:-1]}x\n{'f' * 40}\n{paste(back)}", timeout=60)

    assert process.returncode == 0 and stderr.count("still waiting") == 3 and "f" * 40 not in stderr
    app, folder = json.loads(stdout)["app"], bot.home / ".config/mergebot"
    assert (app["owner"], app["settings"], app["has_webhook_secret"]) == ("maintainer", f"{folder}/server.yml", False)
    assert (folder / "app.pem").read_text() == github.key and len((folder / "webhook-secret").read_text()) == 64


@pytest.mark.parametrize("mishap", ["removed", "taken"])
def test_the_key_is_kept_whatever_happens_to_the_directory_meanwhile(start, github, bot, mishap):
    process, page, _ = start("--json")
    folder = bot.home / ".config/mergebot"
    if mishap == "removed":
        folder.rmdir()
    else:
        (folder / "app.pem").write_text("another run's")

    stdout, stderr = process.communicate(submit(page), timeout=60)

    assert process.returncode == 0, stderr
    settings = Path(json.loads(stdout)["app"]["settings"])
    key = settings.with_name("app.pem")
    assert key.read_text() == github.key and str(key) in settings.read_text()
    assert settings.parent.stat().st_mode & 0o777 == 0o700
    assert mishap == "removed" or (folder / "app.pem").read_text() == "another run's"


@pytest.mark.parametrize("args, words", [
    (["--secrets-dir", "used"], "exists already"), (["--secrets-dir", "open"], "chmod 700"),
    (["--secrets-dir", "file/below"], "cannot make"), (["--org", "a/b"], "--org takes"),
    (["--name", "x" * 35], "--name takes"), (["--webhook-url", "ftp://bot.example.com"], "--webhook-url")])
def test_what_would_lose_the_key_is_refused_before_an_app_is_made(bot, github, tmp_path, args, words):
    (tmp_path / "used").mkdir(0o700)
    (tmp_path / "used/webhook-secret").symlink_to("nowhere")
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o755)
    (tmp_path / "file").touch()

    run = bot.run(*OPTIONS, *args)

    assert run.code == 2 and words in run.stderr and "state=" not in run.stderr and github.requests == []


def test_the_shipped_manifest_and_the_manual_say_what_the_command_sends(bot, start, github):
    planned = bot.run(*OPTIONS, "--dry-run", "--json").json["manifest"]
    assert not (bot.home / ".config").exists()
    submit(start()[1])
    [(_, sent)] = github.pending.values()
    del sent["redirect_url"]

    manual = (ROOT / "docs/github-app.md").read_text()
    rows = re.findall(r"(?m)^\| ([\w ]+) \| (read|write) \|.*\|(.*)\|$", manual)
    assert "organisation permission Members, to read" in manual

    def key(words):
        return words.strip().lower().replace(" ", "_").removeprefix("commit_")

    assert sent == planned == json.loads((ROOT / "deploy/app-manifest.json").read_text())
    assert sent["default_permissions"] == {"members": "read"} | {key(name): access for name, access, _ in rows}
    assert sent["default_events"] == [key(event) for row in rows for event in row[2].split(",") if event.strip()]
