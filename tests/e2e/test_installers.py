"""Real installers take a broken release before `mergebot block`, and avoid it afterwards."""
import json
import os
import subprocess
import sys

import pytest

from support.index import Index


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path) as index:
        yield index


def install(repo, revision, directory, *command):
    """Runs an installer in a copy of the revision, with none of this machine's settings."""
    directory.mkdir()
    for path in repo.git("ls-tree", "--name-only", revision).split():
        (directory / path).write_text(repo.read(revision, path) or "")
    env = {"PATH": os.environ["PATH"], "HOME": str(directory / "home"), "PIP_CONFIG_FILE": os.devnull}
    done = subprocess.run(command, cwd=directory, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr


def block(bot, repo, requirement):
    """Moves main to the commit that the bot proposes."""
    run = bot.run("block", requirement, "--reason", "It is broken", "--json")
    assert run.result["status"] == "proposed", run
    repo.git("update-ref", "refs/heads/main", run.result["commit"])


def test_pip_avoids_a_capped_release_and_an_excluded_transitive_one(tmp_path, repo, bot, index):
    for version in ["1.0", "1.1", "2.0"]:
        index.publish("demo-app", version, requires=["demo-core"])
        index.publish("demo-core", version)
    before = repo.commit("main", {"requirements.txt": "-c constraints.txt\nDemo_App>=1.0  # ours\n",
                                  "constraints.txt": "# Limits\n"})

    def installed(revision):
        install(repo, revision, tmp_path / revision, sys.executable, "-m", "pip", "install", "--no-cache-dir",
                "--disable-pip-version-check", "--index-url", index.url("pypi"), "--target", "site",
                "-r", "requirements.txt")
        return {path.stem for path in (tmp_path / revision).glob("site/*.dist-info")}

    block(bot, repo, "demo-app>=1.1")
    block(bot, repo, "demo-core==2.0")

    assert installed(before) == {"demo_app-2.0", "demo_core-2.0"}
    assert installed("main") == {"demo_app-1.0", "demo_core-1.1"}


def test_npm_avoids_a_direct_release_and_a_transitive_one_through_overrides(tmp_path, repo, bot, index):
    for version in ["1.0.0", "1.1.0", "1.2.0"]:
        index.publish("demo-app", version, kind="npm", requires=["demo-core@^1.0.0"])
        index.publish("demo-core", version, kind="npm")
    manifest = {"name": "ours", "version": "1.0.0", "dependencies": {"demo-app": "^1.0.0"}}
    before = repo.commit("main", {"package.json": json.dumps(manifest, indent=2) + "\n"})

    def installed(revision):
        install(repo, revision, tmp_path / revision, "npm", "install", "--registry", index.url("npm"),
                "--globalconfig", os.devnull, "--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts")
        return {path.parent.name: json.loads(path.read_text())["version"]
                for path in (tmp_path / revision).glob("node_modules/*/package.json")}

    block(bot, repo, "demo-app@1.2.0")
    block(bot, repo, "npm:demo-core>=1.1.0")

    assert installed(before) == {"demo-app": "1.2.0", "demo-core": "1.2.0"}
    assert installed("main") == {"demo-app": "1.1.0", "demo-core": "1.0.0"}
