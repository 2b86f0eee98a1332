"""What the stand-in works out without starting git is what git says."""
import itertools
import random

import pytest

from standin.gitdir import GitDir
from support.repo import Repo
from support.server import request


@pytest.mark.parametrize("is_packed", [False, True])
def test_commits_and_their_order_are_gits(tmp_path, is_packed):
    git = GitDir(tmp_path / "repo.git", "main")
    repo, dice = Repo(git.path), random.Random(1)
    made = [repo.commit("main", {"a.txt": "0\n"})]
    for number in range(14):
        start, *others = dice.sample(made[-4:], min(len(made), dice.randint(1, 3)))
        made.append(repo.commit("main", {"a.txt": f"{number}"}, f"Größe {number}\n\nWhy\n", start=start, merge=others))
        repo.branch(f"keep-{number}", "main")
    repo.git("tag", "-am", "A tag", "v1", "main")
    tag = repo.tip("v1")
    if is_packed:
        repo.git("repack", "-adq")

    for old, new in itertools.permutations([made[2], made[9], made[-2], tag], 2):
        assert git.commits(old, new) == repo.git("rev-list", "--topo-order", "--reverse", f"{old}..{new}").split()
    commit = git.objects.commit(tag)
    assert [commit.id, commit.tree, commit.author.name, commit.committer.time.isoformat(), commit.message] == repo.git(
        "log", "-1", "--format=%H%n%T%n%an%n%cI%n%B", tag).replace("Z\n", "+00:00\n").split("\n", 4)

    tree = git.objects.write_files(git.objects.files(commit.tree) | {"B": git.objects.write("blob", b"new\n")})
    git.write_ref("refs/pull/1/head", git.commit(tree, [commit.id], "Add B", "someone"))
    assert repo.git("diff", "--name-status", tag, "refs/pull/1/head") == "A\tB"
    repo.git("fsck", "--strict")


@pytest.mark.parametrize("service", ["upload-pack", "receive-pack"])
def test_the_advertised_refs_are_gits(github, hosted, origin, service):
    for change in (lambda: None, lambda: origin.commit("branch-25.10", {"fix.txt": "fixed\n"}),
                   lambda: hosted.open_pull("branch-25.10", "branch-25.12", "Forward"),
                   lambda: origin.branch("branch-25/x", "branch-25.10"),
                   lambda: hosted.git.set_head("branch-25.10"), lambda: origin.git("tag", "-am", "A tag", "v1")):
        change()
        _, answer = request(github.url.removeprefix("http://"), "GET", f"/acme/app/info/refs?service=git-{service}",
                            headers={"Authorization": f"Bearer {github.token}"})
        assert answer.partition("\n0000")[2] == origin.git(
            "-c", "receive.hideRefs=refs/pull", "-c", "uploadpack.allowFilter", "-c", "uploadpack.allowAnySHA1InWant",
            service, "--advertise-refs", ".")
