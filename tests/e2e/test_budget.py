"""The mirrors keep within MERGEBOT_MIRROR_BUDGET."""
import fcntl
import random
import shutil

import pytest

from support.bot import Bot
from support.repo import Repo


class Cache:
    """Remotes whose mirrors take a little over 1 MiB each."""

    def __init__(self, tmp_path):
        self.bot, self.root = Bot(tmp_path / "home", tmp_path), tmp_path / "home/.cache/mergebot"
        self.first = Repo.init(tmp_path / "first.git")
        self.first.commit("branch-1.0", {"noise": random.Random(1).randbytes(1 << 20)})
        self.first.commit("branch-2.0", {"new.txt": "new\n"}, start="branch-1.0")

    def use(self, *names, budget="3M"):
        for name in names:
            path = self.bot.directory / name
            if not path.exists():
                shutil.copytree(self.first.path, path)
            run = self.bot.forward("--repo", f"file://{path}", "branch-1.0", env={"MERGEBOT_MIRROR_BUDGET": budget})
            assert run.statuses == ["up-to-date"] and "mirror" not in run.stderr.replace(str(path), ""), run

    def home(self, name):
        [path] = self.root.glob(f"{name}-*")
        return path

    @property
    def mirrors(self):
        return "".join(sorted(path.parent.name[0] for path in self.root.glob("*/mirror.git")))


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path)


def test_the_least_recently_used_goes_first_and_comes_back_when_needed(cache):
    cache.use("a", "b", "a", "c")
    assert cache.mirrors == "ac"

    cache.use("b")
    assert cache.mirrors == "bc"


def test_a_mirror_in_use_stays_whatever_the_budget(cache):
    cache.use("a", "b")

    with (cache.home("a") / "mirror.git.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        cache.use("c", budget="1 KiB")
    assert cache.mirrors == "ac"

    cache.use("c", budget="1k")
    assert cache.mirrors == "c"


def test_a_removal_that_was_killed_is_finished(cache):
    cache.use("a", "b")
    (cache.home("a") / "mirror.git").rename(cache.home("a") / "mirror.git.work")
    (cache.root / "budget/total").unlink()

    cache.use("c")

    assert cache.mirrors == "bc" and not (cache.home("a") / "mirror.git.work").exists()


def test_a_job_within_the_budget_looks_at_no_other_mirror_until_the_daily_recount(cache):
    cache.use("a")
    for name in "xyz":
        shutil.copytree(cache.home("a"), cache.root / f"{name}-uncounted")

    cache.use("a")
    assert cache.mirrors == "axyz"

    (cache.root / "budget/total").write_text("0 0\n")
    cache.use("a")
    assert len(cache.mirrors) == 2 and "a" in cache.mirrors


def test_a_repository_that_mergebot_did_not_make_stays_whatever_its_name(cache):
    shutil.copytree(cache.first.path, cache.root / "yours/mirror.git")

    cache.use("a", budget="1k")

    assert cache.mirrors == "ay"


def test_the_budget_can_be_off(cache):
    cache.use("a", "b", "c", budget="OFF")

    assert cache.mirrors == "abc"


@pytest.mark.parametrize("budget", ["20", "-1G", "lots", "99999999999T"])
def test_a_budget_that_is_no_size_is_refused(bot, repo, budget):
    run = bot.run("forward", "--repo", f"file://{repo.path}", "main", env={"MERGEBOT_MIRROR_BUDGET": budget})

    assert run.code == 2 and f"MERGEBOT_MIRROR_BUDGET is '{budget}'" in run.stderr


def test_a_server_refuses_to_start_on_such_a_budget(server):
    run = server.bot.run("serve", env={"MERGEBOT_MIRROR_BUDGET": "lots"})

    assert run.code == 2 and "MERGEBOT_MIRROR_BUDGET is 'lots'" in run.stderr
