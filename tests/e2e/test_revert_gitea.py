"""`mergebot revert` against a real Gitea."""
from support.bot import Bot
from test_gitea import MAIN, NEW, OLD, PAUSE, project  # noqa: F401 (a fixture)


def test_a_rebased_pull_request_is_reverted_on_one_branch_and_a_squash_keeps_it_there(project, tmp_path):  # noqa: F811
    git = project.git
    git.commit("topic", {"app.txt": "one\nBAD\nthree\n"}, "Shout", start=NEW)
    git.commit("topic", {"extra.txt": "extra\n"}, "Add more")
    git.commit(NEW, {"other.txt": "other\n"}, "Do something else")
    tree = git.tree(NEW)
    project.push(MAIN, NEW, OLD, "topic")
    project.call("POST", "/pulls", {"head": "topic", "base": NEW, "title": "Be loud"})
    project.merge(1, "rebase")
    bot = Bot(tmp_path / "home", tmp_path)
    bot.env |= {"MERGEBOT_FORGE_URL": project.gitea.url, "GH_TOKEN": project.gitea.tokens["mergebot"], **PAUSE}

    def revert(*args):
        return bot.run("--json", "--repo", project.name, "revert", "#1", "--reason", "it is too loud", *args)

    first, second = revert("--branch", NEW), revert("--branch", NEW)

    assert (first.statuses, first.results) == (["proposed"], second.results), first
    _, pull = project.pulls()
    assert (pull["title"], pull["body"].splitlines()[0]) == ('Revert "Be loud"', "Reverts #1 as it is too loud")
    assert project.comments(1) == [f"#2 reverts this pull request on `{NEW}`."]

    project.merge(2, "squash")
    assert bot.forward("--repo", project.name, NEW).statuses == ["resolved"]
    assert (project.fetch().tree(NEW), git.read(MAIN, "extra.txt")) == (tree, "extra\n")

    assert revert("--merge").statuses == ["up-to-date", "merged"]
    assert (project.fetch().read(MAIN, "extra.txt"), git.read(MAIN, "app.txt")) == (None, "one\ntwo\nthree\n")
    assert project.pulls()[-1]["merged"]
