"""The manual: each page's mergebot commands are run in order on a project of its own, and its links resolve."""
import contextlib
import itertools
import re
import shutil
import sqlite3
import subprocess
import time

import pytest

from support import manual
from support.bot import Bot
from support.index import Index
from support.manual import PAGES, README, ROOT
from support.postgres import INITDB, MISSING, Postgres
from support.repo import Repo

OLD, MIDDLE, NEW = "branch-25.10", "branch-25.12", "branch-26.02"
CONFIG = ".github/mergebot.yml"

# Commands that cannot be run here, each with the reason.
NOT_RUN = {
    "init --app --org acme --webhook-url https://bot.example.com": "needs a browser: see test_init_app.py",
}

# Every other command has to exit with 0.
EXITS = {
    "match pep440 <2 2.0rc1": 1,  # no match
    "status": 1,  # the fix has not been forwarded
    "jobs": 1,  # one is parked
    "jobs --settings /etc/mergebot/server.yml": 1,
}


def manifest(line, numpy="numpy>=1.24"):
    return f"acme-core=={line}.*\n{numpy}\n\n# Models\njax>=0.2.9\n"


class Reader:
    """Someone in a clone of acme/app: three branches that were forwarded once, and a fix that the oldest got since."""

    def __init__(self, github, server, directory, get_fixture):
        self.github, self.server, self.get_fixture = github, server, get_fixture
        self.hosted = github.create_repo("acme/app", default_branch=NEW)
        self.origin = origin = Repo(self.hosted.git_dir)
        for older, branch in (None, OLD), (OLD, MIDDLE), (MIDDLE, NEW):
            line = branch.removeprefix("branch-")
            origin.commit(branch, {"VERSION": f"{line}.0\n", "requirements.txt": manifest(line)}, f"Start {line}",
                          start=older)
        self.commit = origin.commit(OLD, {"greeting.txt": "Hello\n"}, "feat: add a greeting")
        origin.merge(MIDDLE, OLD)
        origin.merge(NEW, MIDDLE)
        origin.commit("cap", {"requirements.txt": manifest("25.10", "numpy>=1.24,<3")}, "Cap numpy", start=OLD)
        self.pull = self.hosted.open_pull("cap", OLD, "Cap numpy")
        self.hosted.merge_pull(self.pull.number, "squash")

        clone = Repo(directory / "clone")
        origin.git("clone", "--quiet", "--template=", ".", str(clone.path))
        clone.git("remote", "set-url", "origin", self.hosted.clone_url)
        self.bot = Bot(directory / "home", clone.path)
        self.bot.env = server.env | {"HOME": str(self.bot.home)}
        self.own_variables = dict(self.bot.env)

    def place(self, word):
        """What a word of the manual stands for here. A file that it names is made."""
        if re.fullmatch(r"[0-9a-f]{8,40}", word):
            return self.commit
        if re.fullmatch(r"#\d+", word):
            return f"#{self.pull.number}"
        path = self.bot.directory / re.sub(r"^(~|/etc|/var)/", "", word)
        make = FILES.get(path.name)
        if make and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            make(self, path)
            path.chmod(0o600)
        return str(path) if make or word.startswith(("~/", "/etc/", "/var/")) else word

    def run(self, command):
        """The stand-in's address, the token and the ports replace those that the page gives."""
        arguments = [self.place(word) for word in command.arguments]
        variables = {name: self.place(value) for name, value in command.variables.items()} | self.own_variables
        for name in command.variables:
            if name.endswith("_FILE"):
                variables.pop(name.removesuffix("_FILE"), None)
        if "MERGEBOT_APP_KEY_FILE" in variables:
            del variables["GH_TOKEN"]
        elsewhere = [text for text in (*arguments, *variables.values()) if re.search(r"://(?!127\.0\.0\.1:)", text)]
        assert not elsewhere, f"`{command}` would leave this machine"
        if command.variables.get("MERGEBOT_STORE", "").startswith("postgres"):
            postgres = self.get_fixture("postgres")
            variables["MERGEBOT_STORE"] = postgres.url(postgres.create_database())

        if arguments[0] == "serve":
            return self.serve(arguments[1:], variables)
        if arguments[0] == "jobs" and not self.server.log_path.exists():
            self.park_job()
        if arguments[0] == "sweep":
            self.origin.commit(NEW, {CONFIG: "compat: {rules: [{block: jax>=0.3.15, reason: it breaks}]}\n"})
        if "publish" in arguments:
            for tip in self.origin.branches().values():
                self.hosted.set_status(tip, "tests", "success")
        self.bot.env = variables
        run = self.bot.run(*arguments)
        assert run.code == EXITS.get(str(command), 0), f"mergebot {command}\n{run.stdout}{run.stderr}"
        return run

    def serve(self, options, variables):
        """It has to start, take a push to the end of the chain, and stop cleanly."""
        if (written := self.bot.directory / CONFIG).exists():
            self.origin.commit(NEW, {CONFIG: written.read_text()})
        self.server.options, self.server.env = options, variables
        self.server.start().settle()
        fix = self.origin.commit(MIDDLE, {"fix.txt": self.origin.tip(MIDDLE)})
        assert self.server.deliver_push(MIDDLE) == 202
        self.server.settle()
        assert self.origin.contains(NEW, fix), self.server.tail()
        self.server.stop()

    def park_job(self):
        self.server.options, self.server.env = [], dict(self.own_variables)
        self.server.start().settle()
        self.server.stop()
        with contextlib.closing(sqlite3.connect(self.server.env["MERGEBOT_STORE"])) as store, store:
            store.execute(
                "INSERT INTO jobs (id, state, repo_key, repository, installation, kind, subject, is_background,"
                " attempts, crashes, queued_at, due_us, last_error, causes, hints)"
                " VALUES (42, 2, 'acme/app', 'acme/app', 0, 'sync', '', 0, 9, 0, unixepoch(), 0, 'refused', '', '')")

    def make_settings(self, path):
        shipped = (ROOT / "deploy/systemd/server.yml").read_text().replace("owners: []", "owners: [acme]")
        path.write_text(re.sub(r"(?<=: )/\S+", lambda match: self.place(match[0]), shipped))

    def make_store(self, path):
        self.park_job()
        shutil.copy(self.own_variables["MERGEBOT_STORE"], path)

    def make_app(self, key_file):
        subprocess.run(["openssl", "genrsa", "-out", key_file, "2048"], check=True, capture_output=True)
        self.github.create_app(key_file).install(self.hosted)


def text(content):
    return lambda reader, path: path.write_text(content)


TRACEBACK = """Traceback (most recent call last):
  File "/venv/lib/python3.12/site-packages/demo_core/api.py", line 7, in load
    return Replicate()
NameError: name 'Replicate' is not defined
"""

# The files that the commands name, by the last part of their paths.
FILES = {
    "mergebot.yml": text("forward: {labels: [forward-merge]}\n"),
    "token": lambda reader, path: path.write_text(reader.github.token),
    "secret.txt": lambda reader, path: path.write_text(reader.own_variables["MERGEBOT_WEBHOOK_SECRET"]),
    "server.yml": Reader.make_settings,
    "store.db": Reader.make_store,
    "app.pem": Reader.make_app,
    "app.tgz": text("an archive"),
    "release_key": lambda reader, path: subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", path],
                                                       check=True),
    "red.log": text((ROOT / "tests/logs/pip-red.log").read_text() + TRACEBACK),
    "green.log": text((ROOT / "tests/logs/pip-green.log").read_text()),
}
FILES["webhook-secret"] = FILES["secret.txt"]


@pytest.fixture
def postgres():
    if not INITDB:
        pytest.skip(MISSING)
    with contextlib.closing(Postgres(INITDB)) as postgres:
        postgres.start()
        yield postgres


@pytest.fixture
def reader(github, server, tmp_path, monkeypatch, request):
    # The stand-in and the bot commit at the real time, and a history counts only if it is recent.
    monkeypatch.setattr("support.repo.CLOCK", itertools.count(int(time.time()) - 86400, 60))
    with Index(tmp_path) as index:
        for version in "0.3.14", "0.3.15":
            index.publish("jax", version)
        server.env |= index.env
        yield Reader(github, server, tmp_path, request.getfixturevalue)


def runnable(page):
    return [command for command in manual.commands(page) if str(command) not in NOT_RUN]


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_the_commands_work(page, reader):
    for command in runnable(page):
        reader.run(command)


def test_the_readme_shows_what_a_forward_prints_and_merges(reader):
    shown = README.read_text()
    before = {branch: reader.origin.read(branch, "requirements.txt") for branch in (OLD, MIDDLE)}

    printed = reader.bot.run("forward", OLD).stdout

    lines = re.findall(r"^resolved .*", shown, re.M)
    assert len(lines) == 2
    for line, real in zip(lines, printed.splitlines()):
        assert re.sub(r"\b[0-9a-f]{10}\b", "", real).startswith(re.sub(r"\b[0-9a-f]{10}\b", "", line))
    columns = [*before.values(), reader.origin.read(MIDDLE, "requirements.txt")]
    for row in list(zip(*map(str.splitlines, columns)))[:2]:
        assert re.search(" +".join(map(re.escape, row)), shown)


def test_each_exception_is_for_a_command_of_the_manual():
    assert {*NOT_RUN, *EXITS} <= {str(command) for page in PAGES for command in manual.commands(page)}


def test_each_command_of_the_program_has_an_example(bot):
    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", bot.run("--help").stdout, re.M)
    examples = [f" {command} " for page in PAGES for command in runnable(page)]

    assert "forward" in names
    assert [name for name in names if not any(f" {name} " in example for example in examples)] == []


def test_each_link_and_anchor_resolves():
    broken = []
    for page in PAGES:
        for link in manual.links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in manual.anchors(target):
                broken.append(f"{page.name}: {link}")

    assert broken == []


def test_each_page_is_in_the_readmes_table():
    table = README.read_text().partition("\n## Manual\n")[2]

    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []
