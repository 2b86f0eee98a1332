"""`mergebot release publish`, in place and against the stand-in."""
import os
import shutil
import subprocess

import pytest

from standin.model import Asset, Release
from support.repo import Repo

OLD, NEW = "branch-25.10", "branch-25.12"
TAG = "v25.10.0"
HEAD = f"mergebot/publish/{OLD}"
CHANGELOG = "# Changelog\n\n## 25.8.0\n\n- The first one\n"


def lay_out(repo):
    """25.8 is out, and both branches are at a snapshot of their own."""
    repo.commit(OLD, {"VERSION": "25.8.0\n", "CHANGELOG.md": CHANGELOG}, "Start")
    repo.git("tag", "v25.8.0", OLD)
    repo.commit(OLD, {"VERSION": "25.10.0-SNAPSHOT\n"}, "Open 25.10")
    repo.commit(OLD, {"app.txt": "fixed\n"}, "fix: mend the app")
    repo.commit(NEW, {"VERSION": "25.12.0-SNAPSHOT\n"}, "Open 25.12", start=OLD)
    return repo


@pytest.fixture
def origin(hosted):
    origin = lay_out(Repo(hosted.git_dir))
    hosted.set_status(origin.tip(OLD), "tests", "success")
    return origin


def publish(bot, *args, branch=OLD, env=None):
    return bot.run("--json", "release", "publish", branch, *args, env=env)


def tags(repo):
    return [tag for tag in repo.git("tag").split() if tag != "v25.8.0"]


def tagged(repo, tag=TAG):
    return repo.tip(f"{tag}^{{commit}}")


def causes(run):
    return {refusal["check"]: refusal["cause"] for refusal in run.json["release"]["refusals"]}


def test_in_place_it_commits_tags_and_forwards_all_but_the_version_once(repo, bot):
    lay_out(repo).commit(NEW, {"VERSION": "25.10.0-SNAPSHOT\n"}, "Share the version, which git would carry over")
    before = repo.git("show-ref")
    planned = publish(bot, "--dry-run")
    assert (planned.statuses, planned.json["release"]["tag"], repo.git("show-ref")) == (["merged"], TAG, before)

    run = publish(bot)

    assert (run.code, run.statuses) == (0, ["merged", "resolved"]), run
    assert "cannot be known whether CI is green" in run.stderr
    assert (repo.git("cat-file", "-t", TAG), tagged(repo)) == ("tag", repo.tip(OLD))
    assert (repo.read(TAG, "VERSION"), repo.read(NEW, "VERSION")) == ("25.10.0\n", "25.10.0-SNAPSHOT\n")
    assert "mend the app" in repo.read(TAG, "CHANGELOG.md") == repo.read(NEW, "CHANGELOG.md")
    assert repo.contains(NEW, TAG)
    after = repo.git("show-ref")
    assert (publish(bot).statuses, repo.git("show-ref")) == (["up-to-date"] * 2, after)

    repo.commit(OLD, {"app.txt": "better\n"}, "fix: mend it again")
    assert (publish(bot).code, tags(repo), repo.read(OLD, "VERSION")) == (0, [TAG, "v25.10.1"], "25.10.1\n")


def test_bad_input_is_refused_before_any_write_and_no_tag_moves(repo, bot, tmp_path):
    lay_out(repo).git("tag", "v25.10.5", f"{OLD}~1")
    (tmp_path / "app.tgz").write_text("app")
    (tmp_path / "my app.tgz").write_text("app")
    before = repo.git("show-ref")
    for args, words in [(["soon"], "is no version"), (["25.12.0"], "no version of"), (["25.10.5"], "never moves a tag"),
                        (["--asset", "gone.tgz"], "is no file"), (["--asset", f"{tmp_path}/my app.tgz"], "rename"),
                        (["--asset", f"{tmp_path}/app.tgz"], "need a forge"), (["--key", "./gone"], "cannot sign")]:
        run = publish(bot, *args)
        assert run.code == 2 and words in run.stdout, run
    assert "no branch" in publish(bot, branch="branch-99.1").json["error"]
    assert repo.git("show-ref") == before


@pytest.mark.parametrize("has_git", [True, False])
def test_a_tag_reaches_a_remote_on_this_machine_signed_with_ssh(repo, bot, tmp_path, has_git):
    key, programs = tmp_path / "key", tmp_path / "bin"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (tmp_path / "signers").write_text("mergebot@noreply.invalid " + (tmp_path / "key.pub").read_text())
    programs.mkdir()
    (programs / "ssh-keygen").symlink_to(shutil.which("ssh-keygen"))
    env = {"MERGEBOT_SIGNING_KEY": str(key), "PATH": os.environ["PATH"] if has_git else str(programs)}

    run = publish(bot, "--repo", str(lay_out(repo).path), env=env)

    assert run.code == 0, run
    repo.git("-c", f"gpg.ssh.allowedSignersFile={tmp_path}/signers", "verify-tag", TAG)
    assert publish(bot, "--repo", str(repo.path), env=env).statuses == ["up-to-date"] * 2


def test_openpgp_signs_by_a_key_in_the_keyring_or_in_a_file(repo, bot, tmp_path, tmp_path_factory):
    lay_out(repo)
    home = tmp_path_factory.mktemp("g")  # short, for the agent's socket
    env = {"PATH": os.environ["PATH"], "GNUPGHOME": str(home)}

    def run(*args):
        return subprocess.run(args, env=env, check=True, capture_output=True).stdout

    try:
        run("gpg", "--batch", "--passphrase", "", "--quick-generate-key", "bot@example.com", "ed25519", "sign")
        (tmp_path / "key.asc").write_bytes(run("gpg", "--batch", "--armor", "--export-secret-keys"))
        assert publish(bot, "25.10.0rc1", "--key", "bot@example.com", env=env).code == 0
        assert publish(bot, "--key", str(tmp_path / "key.asc")).code == 0
        run("git", "-C", str(repo.path), "verify-tag", "v25.10.0rc1", TAG)
    finally:
        run("gpgconf", "--kill", "gpg-agent")


def test_every_refusal_is_told_at_once_and_force_is_recorded(origin, hosted, hosted_bot):
    origin.commit(OLD, {"late.txt": "late\n"}, "Fix late")
    tip = origin.commit(NEW, {"mergebot.yml": "compat: {rules: [{block: jax>=0.3.15, reason: broken}]}\n",
                              "requirements.txt": "jax\n"})
    origin.commit("topic", {"topic.txt": "topic\n"}, start=NEW)
    hosted.open_issue("Data is lost, @everyone", "").labels.append("Release-Blocker")
    before = origin.git("show-ref", "--heads", "--tags")

    run = publish(hosted_bot, branch=NEW)

    assert (run.code, run.statuses) == (1, ["conflict"]), run
    assert causes(run) == {"merged": f"{OLD} is not merged in: 1 commit is missing",
                           "ci": f"no CI check has judged {tip[:12]}",
                           "blockers": "#1001 (Data is lost, @everyone) is open and has the label release-blocker",
                           "pins": "the pin of the rule jax>=0.3.15 is missing in requirements.txt"}
    hosted.issues[0].state = "closed"
    hosted.add_label(hosted.open_pull("topic", NEW, "Last fix").number, "blocker")
    hosted.set_status(tip, "tests", "failure")
    shown = hosted_bot.run("release", "publish", NEW).stdout
    assert f"CI is red on {tip[:12]}: tests; fix" in shown and "#1 (Last fix)" in shown
    assert f"run `mergebot forward {OLD}`" in shown
    assert (origin.git("show-ref", "--heads", "--tags"), hosted.releases) == (before, [])

    assert publish(hosted_bot, "--force", branch=NEW).code == 0
    for record in origin.message(NEW), origin.git("cat-file", "tag", "v25.12.0"):
        assert record.count("Mergebot-Forced: ") == 4 and "Mergebot-Forced: CI is red" in record
    assert "Published with `--force`" in hosted.releases[0].body and "CI is red" in hosted.releases[0].body


def test_a_pre_release_is_marked_and_leaves_the_changelog_to_the_final_one(origin, hosted, hosted_bot):
    assert publish(hosted_bot, "25.10.0rc1").code == 0
    assert (origin.read(OLD, "VERSION"), origin.read(OLD, "CHANGELOG.md")) == ("25.10.0rc1\n", CHANGELOG)
    assert (hosted.releases[0].prerelease, hosted.latest_release) == (True, None)
    assert publish(hosted_bot, "25.10.0rc1").statuses == ["up-to-date"] * 2

    hosted.set_status(origin.tip(OLD), "tests", "success")
    assert publish(hosted_bot).code == 0
    assert (hosted.releases[1].prerelease, hosted.latest_release) == (False, TAG)
    assert "mend the app" in hosted.releases[1].body and origin.read(NEW, "VERSION") == "25.12.0-SNAPSHOT\n"


def test_a_protected_branch_waits_for_review_though_the_bot_could_bypass_it(origin, hosted, hosted_bot):
    hosted.protect(OLD, reviews=1, bypass=["mergebot"])
    first, second = publish(hosted_bot, "25.10.0rc1"), publish(hosted_bot)
    assert (first.code, first.statuses, second.results, tags(origin)) == (0, ["waiting"], first.results, []), first

    hosted.approve(1)

    assert publish(hosted_bot).statuses == ["merged", "resolved"]
    assert (tagged(origin, "v25.10.0rc1"), HEAD in origin.branches()) == (origin.tip(OLD), False)


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_the_tag_goes_on_the_release_commit_however_people_merged_it(origin, hosted, hosted_bot, method):
    hosted.protect(OLD, reviews=1)
    assert publish(hosted_bot).statuses == ["waiting"]
    landed = hosted.merge_pull(1, method)
    hosted.set_status(origin.commit(OLD, {"later.txt": "later\n"}, "Add more"), "tests", "success")

    run = publish(hosted_bot)

    assert (run.code, run.statuses, tags(origin), tagged(origin)) == (0, ["merged", "resolved"], [TAG], landed), run
    assert origin.read(NEW, "VERSION") == "25.12.0-SNAPSHOT\n" and "Add more" not in hosted.releases[0].body


def test_a_commit_that_slipped_in_under_the_release_commit_has_to_pass_too(origin, hosted, hosted_bot):
    hosted.protect(OLD, reviews=1)
    publish(hosted_bot)
    slipped = origin.commit(OLD, {"slipped.txt": "unchecked\n"}, "Slip in")
    landed = hosted.merge_pull(1, "squash")

    assert (causes(publish(hosted_bot)), tags(origin)) == ({"ci": f"no CI check has judged {slipped[:12]}"}, [])
    hosted.set_status(slipped, "tests", "success")
    assert (publish(hosted_bot).code, tagged(origin)) == (0, landed)


def test_a_commit_that_only_says_it_is_a_release_is_checked_itself(origin, hosted, hosted_bot):
    claimed = origin.commit(OLD, {"VERSION": "25.10.0\n", "app.txt": "broken\n"},
                            f"Release 25.10.0\n\nMergebot-Release: 25.10.0 as {TAG} on {OLD}\n")
    assert causes(publish(hosted_bot)) == {"ci": f"no CI check has judged {claimed[:12]}"}

    hosted.set_status(origin.commit(OLD, {"app.txt": "mended\n"}, "fix: mend it"), "tests", "success")

    assert publish(hosted_bot).statuses[0] == "merged"
    assert (tags(origin), origin.read(TAG, "app.txt")) == ([TAG], "mended\n")


def test_a_draft_is_taken_over_with_its_words_and_a_published_file_is_never_replaced(origin, hosted, hosted_bot,
                                                                                     tmp_path):
    asset = tmp_path / "app.tgz"
    asset.write_bytes(b"\0new")
    hosted.releases += [Release(TAG, "alice", body="Our words", assets=[Asset("app.tgz", b"", "open")]),
                        Release(TAG, "alice", body="Our words")]

    assert publish(hosted_bot, "--asset", str(asset)).code == 0
    asset.write_bytes(b"\0odd")
    again = publish(hosted_bot, "--asset", str(asset))

    assert again.code == 2 and "published with another 'app.tgz'" in again.result["reason"]
    [release] = hosted.releases
    assert (release.draft, release.body, [each.content for each in release.assets]) == (False, "Our words", [b"\0new"])


def test_commits_that_come_while_a_release_is_unfinished_make_no_second_one(origin, hosted, hosted_bot, github):
    github.fail("POST", "/releases$", status=403)
    assert publish(hosted_bot).code == 3
    hosted.set_status(origin.commit(OLD, {"later.txt": "later\n"}, "Add more"), "tests", "success")

    assert (publish(hosted_bot).code, tags(origin), len(hosted.releases)) == (0, [TAG], 1)


@pytest.mark.parametrize("claim", ["99.0.0 as v99.0.0", "25.10.0 as stable", "25.10.7 as v25.10.7"])
def test_a_trailer_chooses_neither_the_version_nor_the_tag(repo, bot, claim):
    lay_out(repo).commit(OLD, {"VERSION": "25.10.0\n"}, f"Tidy\n\nMergebot-Release: {claim} on {OLD}\n")
    run = publish(bot)
    assert (run.code, tags(repo), repo.read(TAG, "VERSION")) == (0, [TAG], "25.10.0\n"), run


def test_a_copy_of_the_bots_trailers_keeps_no_change_out_of_a_forward(repo, bot):
    lay_out(repo).commit("draft", {"app.txt": "safe\n"}, start=OLD)
    seal = f"Mergebot-Tree: {repo.tree('draft')}"
    repo.commit(OLD, {"app.txt": "safe\n"}, f"Mend\n\nMergebot-Release: 25.10.0 as {TAG} on {OLD}\n{seal}\n")
    assert (bot.run("forward", OLD).code, repo.read(NEW, "app.txt")) == (0, "safe\n")
    assert publish(bot).code == 0 and f"\nMergebot-Tree: {repo.tree(TAG)}" in repo.message(tagged(repo))


def test_the_version_stays_behind_though_the_release_commit_was_rebased(origin, hosted, hosted_bot):
    origin.commit(NEW, {"VERSION": "25.10.0-SNAPSHOT\n"}, "Share the version, which git would carry over")
    hosted.protect(OLD, reviews=1)
    publish(hosted_bot)
    hosted.set_status(origin.commit(OLD, {"slipped.txt": "in\n"}, "Slip in"), "tests", "success")
    hosted.merge_pull(1, "rebase")

    assert publish(hosted_bot).code == 0
    assert (origin.read(NEW, "VERSION"), origin.read(NEW, "slipped.txt")) == ("25.10.0-SNAPSHOT\n", "in\n")


def test_a_persons_tag_is_checked_before_it_is_published(origin, hosted, hosted_bot):
    tip = origin.commit(OLD, {"VERSION": "25.10.0\n"}, "Set the version")
    origin.git("tag", TAG, OLD)
    assert (causes(publish(hosted_bot)), hosted.releases) == ({"ci": f"no CI check has judged {tip[:12]}"}, [])

    assert (publish(hosted_bot, "--force").code, origin.tip(TAG), tags(origin)) == (0, tip, [TAG])
    assert "no CI check" in hosted.releases[0].body and publish(hosted_bot).code == 0


def test_main_guesses_no_version_that_its_tags_have_passed_or_that_is_another_branchs(repo, bot):
    repo.commit("main", {"package.json": '{"name": "app", "version": "1.0.0"}\n'})
    repo.git("tag", "v3.1.0", "main")
    repo.commit("main", {"app.txt": "fixed\n"}, "fix: mend the app")
    run = publish(bot, branch="main")
    assert (run.code, tags(repo)) == (2, ["v3.1.0"]) and "has v3.1.0 already" in run.stdout, run
    assert (publish(bot, "3.1.1", branch="main").code, tags(repo)) == (0, ["v3.1.0", "v3.1.1"])

    repo.branch("release/3.1", "main")
    repo.commit("main", {"app.txt": "new\n"}, "feat: add more")
    assert "3.1.2 would be a version of 'release/3.1'" in publish(bot, branch="main").stdout


def test_a_qualifier_is_kept_and_pre_releases_only_count_up(repo, bot):
    repo.commit("main", {"VERSION": "1.2.0.Final\n"})
    repo.git("tag", "1.2.0.Final", "main")
    repo.commit("main", {"app.txt": "fixed\n"}, "fix: mend the app")
    assert (publish(bot, branch="main").code, repo.read("1.2.1.Final", "VERSION")) == (0, "1.2.1.Final\n")
    assert publish(bot, "1.3.0-rc.10", branch="main").code == 0
    assert "comes before 1.3.0-rc.10" in publish(bot, "1.3.0-rc.9", branch="main").stdout


def test_an_encoded_key_in_place_of_its_name_is_not_shown(repo, bot):
    lay_out(repo)
    run = publish(bot, env={"MERGEBOT_SIGNING_KEY": "LS0tLS1CRUdJTiBP/" * 30})
    assert run.code == 2 and "by its content" in run.stdout and "LS0t" not in run.stdout + run.stderr
