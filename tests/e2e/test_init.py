"""`mergebot init` writes one new file that changes nothing, or prints it."""
import pytest

from support.bot import Bot
from support.repo import Repo


def grow(repo):
    repo.commit("release/1.0", {"requirements.txt": "numpy>=1\nscipy\n", "package.json": "{"}, "Start")
    repo.commit("release/2.0", {"feature.txt": "new\n"}, start="release/1.0")
    repo.commit("main", {"next.txt": "newer\n"}, start="release/2.0")
    return repo


@pytest.fixture
def clone(tmp_path):
    clone = grow(Repo.init(tmp_path / "clone", bare=False))
    clone.git("reset", "--quiet", "--hard")
    return clone


@pytest.fixture
def local(tmp_path, clone):
    return Bot(tmp_path / "home", clone.path)


def test_it_shows_what_it_found_and_writes_one_file_at_the_root(clone, local):
    (clone.path / "sub").mkdir()

    run = local.run("-C", "sub", "init")

    assert (run.code, run.stdout) == (0, "")
    for line in ("Chain: release/1.0 < release/2.0 < main", "requirements.txt (2 dependencies)",
                 "package.json cannot be read", "a server may start", "commit mergebot.yml to main", "mergebot doctor"):
        assert line in run.stderr
    assert clone.git("status", "--porcelain") == "?? mergebot.yml"


def test_the_file_leaves_the_chain_as_it_was_and_lets_it_move_on(repo, bot):
    grow(repo)
    before = bot.forward("release/1.0", "--dry-run").json["chain"]
    printed = bot.run("init").stdout
    repo.commit("main", {"mergebot.yml": printed})
    assert bot.forward("release/1.0", "--dry-run").json["chain"] == before

    repo.commit("main", {"mergebot.yml": printed.replace("  # last", "  last").replace("  # flow", "  flow")})
    repo.branch("release/3.0", "main")

    assert bot.run("init", "--json").json["chain"]["branches"] == ["release/1.0", "release/2.0", "release/3.0", "main"]


def test_a_dry_run_and_a_repository_without_a_clone_only_print(clone, local):
    for options in (["--dry-run"], ["--repo", str(clone.path)]):
        assert local.run("init", *options).stdout.startswith("# Settings of mergebot")
    assert clone.git("status", "--porcelain") == ""


def test_an_existing_file_is_neither_replaced_nor_shadowed(clone, local):
    (clone.path / "mergebot.yaml").write_text("# mine\n")

    run = local.run("init", "--json")

    assert run.json["configuration"] == {"path": "mergebot.yaml", "written": False, "text": None}
    assert clone.git("status", "--porcelain") == "?? mergebot.yaml"
    assert (clone.path / "mergebot.yaml").read_text() == "# mine\n"


def test_on_github_it_goes_under_dot_github_but_never_through_a_link(origin, hosted_bot, tmp_path):
    folder = hosted_bot.directory / ".github"
    (tmp_path / "elsewhere").mkdir()
    folder.symlink_to(tmp_path / "elsewhere")
    assert hosted_bot.run("init").code == 3
    assert not list((tmp_path / "elsewhere").iterdir())
    folder.unlink()

    run = hosted_bot.run("init", "--json")

    assert (folder / "mergebot.yml").read_text() == run.json["configuration"]["text"]


def test_an_empty_repository_gets_a_file_and_misplaced_options_are_refused(bot):
    assert "# pattern:" in bot.run("init").stdout
    assert [bot.run("init", *words).code for words in (["--org", "acme"], ["--config", "x.yml"])] == [2, 2]
