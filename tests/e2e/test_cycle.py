"""A whole cycle of releases, against the stand-in and against a real Gitea."""
import re

import pytest

from support.bot import Bot
from support.repo import Repo

OLD, NEW = "branch-25.10", "branch-25.12"


class StandIn:
    def __init__(self, request, tmp_path):
        github = request.getfixturevalue("github")
        self.hosted = github.create_repo("acme/app", default_branch=OLD)
        self.git, self.name = Repo(self.hosted.git_dir), "acme/app"
        self.env = {"MERGEBOT_FORGE": "github", "MERGEBOT_FORGE_URL": github.url, "GH_TOKEN": github.token}

    def push(self, *refs):
        """The commits are in the forge's own repository already."""

    def fetch(self):
        """The same."""

    def pass_ci(self, commit):
        self.hosted.set_status(commit, "tests", "success")

    def releases(self):
        return {each.tag: (each.body, [(asset.name, len(asset.content)) for asset in each.assets])
                for each in self.hosted.releases if not each.draft}

    def latest(self):
        return self.hosted.latest_release


class RealGitea:
    def __init__(self, request, tmp_path):
        gitea = request.getfixturevalue("gitea")
        self.project = gitea.create_project(tmp_path / "clone.git")
        self.git, self.name, self.push = self.project.git, self.project.name, self.project.push
        self.env = {"MERGEBOT_FORGE_URL": gitea.url, "GH_TOKEN": gitea.tokens["mergebot"], "MERGEBOT_PAUSE_MS": "100"}

    def fetch(self):
        self.project.fetch()

    def pass_ci(self, commit):
        self.project.call("POST", f"/statuses/{commit}", {"context": "tests", "state": "success"})

    def releases(self):
        return {each["tag_name"]: (each["body"], [(asset["name"], asset["size"]) for asset in each["assets"]])
                for each in self.project.items("/releases") if not each["draft"]}

    def latest(self):
        return self.project.call("GET", "/releases/latest")["tag_name"]

    def leave_withdrawn(self, tag):
        """As a run does that stops while it gives "latest" back to this release."""
        release = self.project.call("GET", f"/releases/tags/{tag}")
        self.project.call("PATCH", f"/releases/{release['id']}",
                          {"draft": True, "body": release["body"] + "\n\n<!-- mergebot:republish -->"})


def told(text):
    """The changes of this test that a text names."""
    return set(re.findall(r"the (parser|cache|leak|crash|shouting)", text))


@pytest.mark.parametrize("kind", [StandIn, RealGitea])
def test_cut_fix_revert_publish_and_patch_the_old_line(kind, request, tmp_path):
    forge = kind(request, tmp_path)
    git = forge.git
    bot = Bot(tmp_path / "home", tmp_path)
    asset = tmp_path / "app.tgz"
    asset.write_bytes(b"\0app")

    def run(*args):
        done = bot.run("--json", "--repo", forge.name, *args, env=forge.env)
        assert done.code == 0, done
        forge.fetch()
        return done

    def publish(branch, *args):
        forge.pass_ci(git.tip(branch))
        return run("release", "publish", branch, *args)

    # Pull requests cost Gitea seconds each, and have tests of their own.
    git.commit(OLD, {"VERSION": "25.08.00\n", "CHANGELOG.md": "# Changelog\n\n## 25.08.00\n\n- The first one\n",
                     "mergebot.yml": "forward: {via: push}\n"}, "Start")
    git.git("tag", "v25.08.00", OLD)
    git.commit(OLD, {"VERSION": "25.10.00-SNAPSHOT\n"}, "Open 25.10")
    forge.push(OLD, "v25.08.00")

    run("release", "cut")
    assert git.read(NEW, "VERSION") == "25.12.00-SNAPSHOT\n"

    git.commit(OLD, {"parser.txt": "fixed\n"}, "fix: mend the parser")
    bad = git.commit(OLD, {"loud.txt": "LOUD\n"}, "feat: add the shouting")
    git.commit(NEW, {"cache.txt": "new\n"}, "feat: add the cache")
    git.commit(NEW, {"leak.txt": "stopped\n"}, "fix: stop the leak")
    forge.push(OLD, NEW)
    run("revert", bad, "--reason", "it is too loud", "--merge")

    assert publish(OLD).statuses == ["merged", "resolved"]
    assert publish(NEW, "--asset", str(asset)).statuses == ["merged"]
    assert forge.latest() == "v25.12.00"

    git.commit(OLD, {"crash.txt": "averted\n"}, "fix: avert the crash")
    forge.push(OLD)
    assert publish(OLD).statuses == ["merged", "resolved"]
    assert forge.latest() == "v25.12.00"
    if kind is RealGitea:
        forge.leave_withdrawn("v25.12.00")
    assert run("release", "publish", OLD).statuses == ["up-to-date", "up-to-date"]

    releases = forge.releases()
    assert forge.latest() == "v25.12.00" and "mergebot:" not in releases["v25.12.00"][0]
    assert {tag: (told(body), assets) for tag, (body, assets) in releases.items()} == {
        "v25.10.00": ({"parser"}, []), "v25.12.00": ({"cache", "leak"}, [("app.tgz", 4)]), "v25.10.01": ({"crash"}, [])}
    assert not any("Release 25" in body or "Merge" in body for body, _ in releases.values()), releases
    assert [git.read(tag, "VERSION") for tag in sorted(releases)] == ["25.10.00\n", "25.10.01\n", "25.12.00\n"]
    assert git.contains(NEW, "v25.10.01")
    assert (git.read(NEW, "VERSION"), git.read(NEW, "loud.txt")) == ("25.12.00\n", None)
    changelog = git.read(NEW, "CHANGELOG.md")
    assert re.findall(r"(?m)^## (25\.\d+\.\d+)", changelog) == ["25.12.00", "25.10.01", "25.10.00", "25.08.00"]
    assert told(changelog) == {"parser", "cache", "leak", "crash"}
