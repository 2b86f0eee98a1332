"""`mergebot release notes`."""
import pytest

from support.bot import Bot
from test_gitea import MAIN, PAUSE, project  # noqa: F401 (a fixture)

OLD, NEW = "release/1.0", "release/1.1"


@pytest.fixture
def lines(repo):
    """1.0.0 is out, and 1.1 has been cut from it."""
    repo.commit("main", {"app.txt": "app\n"}, "Start")
    repo.git("tag", "v1.0.0", "main")
    repo.branch(OLD, "main")
    repo.branch(NEW, "main")
    return repo


def change(repo, branch, message, **options):
    return repo.commit(branch, {f"{len(repo.git('rev-list', '--all').split())}.txt": message}, message, **options)


def revert(repo, branch, commit, trailer=""):
    subject = repo.message(commit).splitlines()[0]
    return change(repo, branch, f'Revert "{subject}"\n\nThis reverts commit {commit}.\n{trailer}')


def notes(bot, *args):
    run = bot.run("--json", "release", "notes", *args)
    assert run.code == 0, run
    return run.json


def titles(bot, *args):
    return [entry["title"] for section in notes(bot, *args)["sections"] for entry in section["entries"]]


def test_git_alone_gives_groups_authors_and_the_blocks_of_that_branch(lines, bot):
    lines.commit("main", {"mergebot.yml": "compat:\n  rules:\n"
                          "  - {block: 'jax>=0.3.15', when: 'torch<2', reason: 'ask @bob', "
                          "link: 'http://localhost/1'}\n"
                          f"  - {{block: 'numpy>=2', reason: old, branches: [{OLD}]}}\n"})
    change(lines, NEW, "fix(io): close files (#3)", author="Ann")
    plain = change(lines, NEW, "parser: tidy [skip ci]")
    change(lines, "topic", "feat: one", start=NEW, author="Bo")
    change(lines, "topic", "feat: two", author="Cy")
    lines.merge(NEW, "topic", "Merge pull request #4 from bo/topic\n\nAdd both")
    change(lines, NEW, "feat!: drop Python 2 (#5)")
    change(lines, NEW, "fix: be strict (#6)\n\nBREAKING CHANGE: tabs are\nrefused\n\nSigned-off-by: A <a@example.com>")
    change(lines, NEW, "Open release/1.2 for 1.2.0\n\nMergebot-Cut: release/1.2\n")
    change(lines, NEW, "Bump version to 1.1.0")

    assert bot.run("release", "notes", NEW).stdout == f"""\
## Breaking changes

- drop Python 2 (#5) by Maintainer
- be strict (#6) by Maintainer: tabs are refused

## Features

- Add both (#4) by Bo, Cy

## Fixes

- io: close files (#3) by Ann

## Other changes

- parser: tidy ({plain[:7]}) by Maintainer

## Known incompatibilities

- `jax>=0.3.15` with `torch<2`: ask @\u200bbob ([details](http://localhost/1))
"""


def test_what_an_older_line_has_released_is_listed_only_when_asked_for(lines, bot):
    picked = change(lines, NEW, "Picked")
    change(lines, NEW, "Backported (#7)")
    change(lines, OLD, f"Adapted\n\n(cherry picked from commit {picked[:10]})")
    change(lines, OLD, "[1.0] Backported (#7) (#8)")
    lines.git("tag", "v1.0.1", change(lines, OLD, "Shipped"))
    change(lines, OLD, "Not yet shipped")
    assert bot.forward(OLD, "--to", NEW).code == 0

    assert titles(bot, NEW) == titles(bot, OLD) == ["Not yet shipped"]
    assert titles(bot, NEW, "--with-older") == ["Picked", "Backported", "Shipped", "Not yet shipped"]


def test_a_silent_cherry_pick_of_a_released_fix_is_no_news(lines, bot):
    lines.git("tag", "v1.0.1", change(lines, OLD, "Shipped"))
    header = lines.git("cat-file", "commit", OLD).replace(lines.tip("main"), change(lines, NEW, "Fresh"))
    lines.branch(NEW, lines.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=header.encode()))

    assert titles(bot, NEW) == ["Fresh"]


def test_a_release_covers_its_candidates_and_keeps_its_notes_afterwards(lines, bot):
    lines.git("tag", "v1.1.0rc1", change(lines, NEW, "Early"))
    late = change(lines, NEW, "Late")
    assert titles(bot, NEW) == ["Early", "Late"]

    lines.git("tag", "v1.1.0", late)
    lines.git("tag", "v1.0.1", change(lines, OLD, f"Late\n\n(cherry picked from commit {late})"))
    change(lines, NEW, "Patch")

    assert (notes(bot, NEW)["since"], titles(bot, NEW)) == ("v1.1.0", ["Patch"])
    assert titles(bot, NEW, "--for", "1.1.0") == ["Early", "Late"]
    assert titles(bot, OLD, "--for", "v1.0.1") == ["Late"]


def test_reverts_cancel_restore_or_are_news(lines, bot):
    shipped = change(lines, NEW, "Shipped")
    lines.git("tag", "v1.1.0", shipped)
    revert(lines, NEW, change(lines, NEW, "Cancelled"))
    revert(lines, NEW, revert(lines, NEW, change(lines, NEW, "Restored")))
    revert(lines, NEW, shipped)
    change(lines, NEW, "Squashed (#1)")
    change(lines, NEW, 'Revert "Squashed" (#2)')
    change(lines, NEW, "Retitled (#4)")
    change(lines, NEW, 'Revert "Numbered (#4)" (#5)')
    again = change(lines, NEW, "Landed twice")
    revert(lines, NEW, again)
    change(lines, NEW, f"Landed twice\n\n(cherry picked from commit {again})")
    part = change(lines, "topic", "Half", start=NEW)
    change(lines, "topic", "Other half")
    lines.merge(NEW, "topic", "Merge pull request #3 from bo/topic\n\nBoth halves")
    revert(lines, NEW, part)

    assert titles(bot, NEW) == ['Revert "Shipped"', 'Revert "Half"', "Restored", "Landed twice", "Both halves"]


def test_the_revert_of_a_plain_merge_cancels_all_that_it_brought(lines, bot):
    change(lines, "topic", "One", start=NEW)
    change(lines, "topic", "Two")
    change(lines, NEW, "Meanwhile")
    lines.merge(NEW, "topic", "Merge branch 'topic'")
    undone = revert(lines, NEW, lines.tip(NEW))
    assert titles(bot, NEW) == ["Meanwhile"]

    revert(lines, NEW, undone)
    assert titles(bot, NEW) == ["Meanwhile", "One", "Two"]


def test_the_version_of_something_else_is_news(lines, bot):
    for title in ("numpy: bump version to 2.1", "chore: bump version to 1.1.0",
                  "[maven-release-plugin] prepare for next development iteration"):
        change(lines, NEW, title)

    assert titles(bot, NEW) == ["numpy: bump version to 2.1"]


def test_what_a_forward_left_out_is_not_listed_and_takes_nothing_out(lines, bot):
    kept = change(lines, OLD, "Kept on the new line")
    revert(lines, OLD, kept, "\nRelease-Only: true\n")
    change(lines, OLD, "For the old line\n\nRelease-Only: true\n")
    assert bot.forward(OLD, "--to", NEW).code == 0
    assert (titles(bot, OLD), titles(bot, NEW)) == (["For the old line"], ["Kept on the new line"])

    lines.git("tag", "v1.0.1", OLD)
    assert titles(bot, NEW) == ["Kept on the new line"]


def test_a_first_release_tells_of_all_and_wrong_names_are_refused(repo, bot):
    change(repo, "main", "Fixes #1 for @all <img src=x> [a](b)")
    first = bot.run("release", "notes").stdout
    assert first.startswith("## Changes\n\n- Fixes #\u200b1 for @\u200ball &lt;img src=x> \\[a\\](b) (")

    repo.git("tag", "v0.1.0", "main")
    empty = bot.run("release", "notes")
    assert (empty.code, empty.stdout) == (0, "") and "No changes to list on 'main' since v0.1.0." in empty.stderr
    for args, words in (["nope"], "there is no branch 'nope'"), (["--for", "soon"], "'soon' is no version"):
        refused = bot.run("release", "notes", *args)
        assert refused.code == 2 and words in refused.stderr


def test_a_pull_request_is_one_entry_however_it_was_merged(github, hosted, origin, hosted_bot):
    old, new = "branch-25.10", "branch-25.12"
    origin.commit(new, {"mergebot.yml": "release: {sections: {Mended: [bug], Careful: [breaking]}}\n"}, "Set up")
    origin.git("tag", "v25.12.0", new)
    for number, (method, label) in enumerate([("merge", "type: bug"), ("squash", "breaking"), ("rebase", "bug")], 1):
        change(origin, method, f"First of {method}", start=old)
        change(origin, method, f"Second of {method}")
        hosted.open_pull(method, old, f"By {method}")
        hosted.add_label(number, label)
        direct = change(origin, old, f"Pushed before {method}")
        hosted.merge_pull(number, method)
    hosted.open_pull(old, new, "Catch up")
    hosted.merge_pull(4)

    found = notes(hosted_bot, new)

    assert {section["heading"]: [entry["title"] for entry in section["entries"]] for section in found["sections"]} == {
        "Careful": ["By squash"], "Mended": ["By merge", "By rebase"],
        "Other changes": ["Pushed before merge", "Pushed before squash", "Pushed before rebase"]}
    assert f"- By rebase ([#3]({github.url}/acme/app/pull/3)) by {hosted.pulls[2].author}\n" in found["markdown"]
    assert f"({github.url}/acme/app/commit/{direct})" in found["markdown"]
    assert [request.path.split("/app")[1] for request in github.requests if "/pulls" in request.path] == [
        "/pulls", "/pulls/3/commits"]


def test_gitea_tells_of_a_rebased_pull_request(project, tmp_path):  # noqa: F811
    git = project.git
    git.git("tag", "v1.0.0", MAIN)
    change(git, "topic", "First", start=MAIN)
    change(git, "topic", "Second")
    project.push(MAIN, "topic", "v1.0.0")
    label = project.call("POST", "/labels", {"name": "Kind/Bug", "color": "#ededed"})
    pull = project.call("POST", "/pulls", {"head": "topic", "base": MAIN, "title": "Mend", "labels": [label["id"]]})
    project.merge(1, "rebase")
    bot = Bot(tmp_path / "home", tmp_path)
    bot.env |= {"MERGEBOT_FORGE_URL": project.gitea.url, "GH_TOKEN": project.gitea.tokens["mergebot"], **PAUSE}

    run = bot.run("--repo", project.name, "release", "notes", MAIN)

    assert run.stdout == f"## Fixes\n\n- Mend ([#1]({pull['html_url']})) by owner\n", run
