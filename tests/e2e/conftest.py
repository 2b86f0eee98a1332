"""Fixtures: a repository that is its own remote, one on the GitHub stand-in, and the bot for each."""
import os
from collections import Counter

import pytest

from standin import GitHub
from support.bot import Bot
from support.gitea import MISSING, PROGRAM, Gitea
from support.repo import Repo
from support.server import Server


def pytest_sessionfinish(session):
    """With NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nNO_SKIPS is set, so the skipped tests fail this run", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter):
    """With SEEDS set, adds up what happened in the seeds of the simulation that passed."""
    tallies = [tally for report in terminalreporter.stats.get("passed", [])
               for name, tally in report.user_properties if name == "tally"]
    if os.environ.get("SEEDS") and tallies:
        terminalreporter.section(f"times, and seeds of {len(tallies)}")
        for name, times in sorted(sum(map(Counter, tallies), Counter()).items()):
            terminalreporter.line(f"{times:8} {sum(bool(tally.get(name)) for tally in tallies):6}  {name}")


@pytest.fixture
def repo(tmp_path):
    """An empty bare repository with no remote, whose default branch is main."""
    return Repo.init(tmp_path / "repo.git")


@pytest.fixture
def bot(tmp_path, repo):
    return Bot(tmp_path / "home", repo.path)


@pytest.fixture
def github(tmp_path):
    """The stand-in. Whatever it took or sent against GitHub's published description fails the test."""
    with GitHub(tmp_path / "github") as stand_in:
        yield stand_in
    assert not stand_in.violations


@pytest.fixture
def hosted(github):
    """acme/app, as the forge sees it."""
    return github.create_repo("acme/app", default_branch="branch-25.12")


@pytest.fixture
def origin(hosted):
    """acme/app, as git sees it: branch-25.10, and branch-25.12 one commit further."""
    origin = Repo(hosted.git_dir)
    origin.commit("branch-25.10", {"app.txt": "one\ntwo\nthree\n"}, "Start")
    origin.commit("branch-25.12", {"feature.txt": "new\n"}, "Add a feature", start="branch-25.10")
    return origin


@pytest.fixture
def hosted_bot(tmp_path, github, hosted):
    """The bot, with a token, in a clone whose remote is acme/app."""
    clone = Repo.init(tmp_path / "clone", bare=False)
    clone.git("remote", "add", "origin", hosted.clone_url)
    bot = Bot(tmp_path / "home", clone.path)
    bot.env |= {"MERGEBOT_FORGE": "github", "MERGEBOT_FORGE_URL": github.url, "GH_TOKEN": github.token}
    return bot


@pytest.fixture
def server(tmp_path, github):
    """A server for the owner acme on the stand-in, not yet started. It has to stop cleanly."""
    server = Server(tmp_path / "server", github.url, github.token)
    server.env["MERGEBOT_FORGE"] = "github"
    yield server
    server.stop()


@pytest.fixture(scope="session")
def gitea():
    """A real Gitea. Each test makes an organisation of its own there."""
    if not PROGRAM:
        pytest.skip(MISSING)
    gitea = Gitea(PROGRAM)
    try:
        gitea.start()
        yield gitea
    finally:
        gitea.close()
