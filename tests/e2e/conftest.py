"""Fixtures: a repository that is its own remote, one on the GitHub stand-in, and the bot for each."""
import pytest

from support.bot import Bot
from support.repo import Repo


@pytest.fixture
def repo(tmp_path):
    """An empty bare repository with no remote, whose default branch is main."""
    return Repo.init(tmp_path / "repo.git")


@pytest.fixture
def bot(tmp_path, repo):
    return Bot(tmp_path / "home", repo.path)
