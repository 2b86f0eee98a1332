"""A clean merge is git's merge, and all else goes to a person: with git installed, and without."""
import os
import shutil

import pytest

from support.bot import Bot
from support.repo import Entry, Repo

SOURCE, TARGET = "release-1.0", "release-1.1"
NO_GIT = {"PATH": "/nonexistent"}


def text(name, top="", end=""):
    return top + "".join(f"{name} line {number}\n" for number in range(20)) + end


def executable(content):
    return Entry("100755", content)


def link(destination):
    return Entry("120000", destination)


def submodule(digit):
    return Entry("160000", digit * 40)


def diverge(repo, base, target, source):
    repo.commit(SOURCE, {"README": "hello\n", **base})
    repo.commit(TARGET, target, start=SOURCE)
    repo.commit(SOURCE, source)


def forward(bot, env=None):
    """With no conflict settled: these tests are about git's own merge."""
    (bot.home / "plain.yml").write_text("forward: {resolve: off}")
    return bot.forward(SOURCE, "--to", TARGET, "--config", str(bot.home / "plain.yml"), env=env)


def assert_lands(repo, bot, env=None, tree=None):
    tree = tree or repo.merged_tree(TARGET, SOURCE)
    assert tree
    run = forward(bot, env)
    assert run.statuses == ["merged"], run
    assert repo.tree(TARGET) == tree


def assert_held(repo, bot, env=None):
    before = repo.tip(TARGET)
    run = forward(bot, env)
    assert (run.statuses, run.code) == (["conflict"], 1), run
    assert repo.tip(TARGET) == before
    return run.stdout


@pytest.fixture(params=[{}, NO_GIT], ids=["with git", "without git"])
def env(request):
    return request.param


F, G = text("f"), text("g")
F_TOP, F_END = text("f", top="new top\n"), text("f", end="new end\n")
BOTH_ENDS = ({"f": F}, {"f": F_TOP}, {"f": F_END})
MANY = {f"many/{number}": f"{number}\n" for number in range(1100)}

# Each is (base, one side, the other side), and is tried both ways round.
CLEAN = {
    "different files": ({"f": F, "g": G}, {"f": F_TOP}, {"g": None, "h": "new\n"}),
    "different lines": BOTH_ENDS,
    "the same change": ({"f": F}, {"f": F_TOP, "g": G}, {"f": F_TOP}),
    "move against edit": ({"f": F}, {"f": None, "d/g": F}, {"f": F_END}),
    "edited move against edit": ({"f": F}, {"f": None, "g": F_TOP}, {"f": F_END}),
    "edited move among 1,100 changes": ({"f": F}, {"f": None, "g": F_TOP, **MANY}, {"f": F_END}),
    "the same move, both edited": ({"f": F}, {"f": None, "g": F_TOP}, {"f": None, "g": F_END}),
    "chmod against edit": ({"f": F}, {"f": executable(F)}, {"f": F_END}),
    "chmod against binary edit": ({"f": "\0a"}, {"f": executable("\0a")}, {"f": "\0b"}),
    "submodule moved on one side": ({"s": submodule("1")}, {"s": submodule("2")}, {"f": F}),
    "file becomes submodule": ({"s": F}, {"s": submodule("2")}, {"g": G}),
    "file becomes directory": ({"a": F}, {"a": None, "a/x": G}, {"b": "b\n"}),
    "directory becomes link": ({"a/x": F}, {"a/x": None, "a": link("b")}, {"b": "b\n"}),
    "directory deleted against add": ({"a/x": F}, {"a/x": None}, {"a/y": G}),
    "each empties half a directory": ({"a/x": F, "a/y": G}, {"a/x": None}, {"a/y": None}),
    "move out of a directory that stays": ({"a/x": F, "a/k": "k\n"}, {"a/x": None, "b/x": F}, {"a/y": G}),
    "odd names": ({"-d \udcff/a\n*": F}, {"-d \udcff/a\n*": F_TOP}, {"-d \udcff/a\n*": F_END}),
}

CONFLICTS = {
    "the same line": ({"f": F}, {"f": F_END}, {"f": text("f", end="other end\n")}),
    "edit against delete": ({"f": F}, {"f": F_END}, {"f": None}),
    "binary edits": ({"f": "\0" + F}, {"f": "\0top\n" + F}, {"f": "\0" + F_END}),
    "directory becomes file against add": ({"a/x": F}, {"a/x": None, "a": "file\n"}, {"a/y": G}),
    "directory becomes link against add": ({"a/x": F}, {"a/x": None, "a": link("b")}, {"a/y": G}),
    "file against directory, a name between": ({"a.c": F}, {"a": "file\n", "a.c": F_TOP}, {"a/x": G}),
    "directory moved against add": ({"a/x": F}, {"a/x": None, "b/x": F}, {"a/y": G}),
    "directory split against add": ({"a/x": F, "a/y": G}, {"a/x": None, "a/y": None, "b/x": F, "c/y": G}, {"a/z": "z"}),
    "move against delete among 1,100 changes": ({"f": F}, {"f": None, "g": F_TOP, **MANY}, {"f": None}),
    "two moves among 1,100 changes": ({"f": F}, {"f": None, "g": F_TOP, **MANY}, {"f": None, "h": F_END}),
    "two files moved to one name": ({"f": F, "g": G}, {"f": None, "h": F}, {"g": None, "h": G}),
    "the same file added with two modes": ({}, {"f": F}, {"f": executable(F)}),
    "empty file moved against filled": ({"f": ""}, {"f": None, "g": ""}, {"f": F}),
    "submodule moved on both sides": ({"s": submodule("1")}, {"s": submodule("2")}, {"s": submodule("3")}),
    "link changed on both sides": ({"l": link("a")}, {"l": link("b")}, {"l": link("c")}),
    "link against edit": ({"f": F}, {"f": link("b")}, {"f": F_END}),
}

# git merges these, and nothing else can tell that it would.
ONLY_WITH_GIT = {
    "twins moved against edit": ({"a/x": F, "a/y": F}, {"a/x": None, "a/y": None, "b/y": F, "c/x": F}, {"a/x": F_END}),
    "directory deleted among adds": ({"a/x": F}, {"a/x": None, "h": "new\n"}, {"a/y": G}),
    "repetitive text": ({"f": "x\n" * 9}, {"f": "top\n" + "x\n" * 9}, {"f": "x\n" * 9 + "end\n"}),
}


def both_ways(table):
    return pytest.mark.parametrize("shape", [
        pytest.param(shape, id=name + suffix) for name, (base, one, other) in table.items()
        for suffix, shape in [("", (base, one, other)), (", reversed", (base, other, one))]])


def twin_without_git(repo, tmp_path):
    twin = Repo(shutil.copytree(repo.path, tmp_path / "twin.git"))
    return twin, Bot(tmp_path / "home", twin.path), NO_GIT


@both_ways(CLEAN)
def test_a_clean_merge_lands_gits_tree(repo, bot, tmp_path, shape):
    diverge(repo, *shape)
    assert_lands(*twin_without_git(repo, tmp_path))
    assert_lands(repo, bot)


@both_ways(CONFLICTS)
def test_what_conflicts_in_git_is_held(repo, bot, shape):
    diverge(repo, *shape)
    assert repo.merged_tree(TARGET, SOURCE) is None
    assert_held(repo, bot)
    assert_held(repo, bot, NO_GIT)


@both_ways(ONLY_WITH_GIT)
def test_a_merge_that_only_git_can_check_waits_for_git(repo, bot, shape):
    diverge(repo, *shape)
    assert "install git" in assert_held(repo, bot, NO_GIT)
    assert_lands(repo, bot)


def criss_cross(repo, in_target, in_source):
    target, source = repo.tip(TARGET), repo.tip(SOURCE)
    repo.commit(TARGET, in_target, merge=[source])
    repo.commit(SOURCE, in_source, merge=[target])


def test_a_criss_cross_settled_in_opposite_ways_is_held(repo, bot, env):
    diverge(repo, {"f": F}, {"f": F_END}, {"f": None})
    criss_cross(repo, {}, {})
    assert repo.merged_tree(TARGET, SOURCE) is None
    assert_held(repo, bot, env)


def test_a_clean_criss_cross_lands_only_with_git(repo, bot):
    diverge(repo, *BOTH_ENDS)
    merged = text("f", top="new top\n", end="new end\n")
    criss_cross(repo, {"f": merged.replace("line 5", "five")}, {"f": merged.replace("line 9", "nine")})

    assert "2 merge bases" in assert_held(repo, bot, NO_GIT)
    before = set(repo.git("cat-file", "--batch-all-objects", "--batch-check").splitlines())
    assert forward(bot).statuses == ["merged"]

    after = set(repo.git("cat-file", "--batch-all-objects", "--batch-check").splitlines())
    assert repo.read(TARGET, "f") == merged.replace("line 5", "five").replace("line 9", "nine")
    written = {line.split()[0] for line in after - before}
    assert written <= {repo.tip(TARGET), repo.tree(TARGET), repo.tip(f"{TARGET}:f")}


def test_unrelated_histories_are_refused(repo, bot, env):
    repo.commit(SOURCE, {"f": F})
    before = repo.commit(TARGET, {"g": G})
    run = forward(bot, env)
    assert run.code == 2 and "unrelated" in run.stdout + run.stderr
    assert repo.tip(TARGET) == before


def test_blobs_that_the_merge_does_not_touch_may_be_missing(repo, bot, env):
    diverge(repo, {"f": F, "kept": "1\n", "gone": "2\n"}, {"f": F_TOP, "gone": None}, {"f": F_END, "added": "3\n"})
    tree = repo.merged_tree(TARGET, SOURCE)
    for blob in [repo.tip(f"{SOURCE}:{name}") for name in ("kept", "gone", "added")]:
        (repo.path / "objects" / blob[:2] / blob[2:]).unlink()
    assert_lands(repo, bot, env, tree)


def raw_tree(repo, *entries):
    """Writes a tree of (mode, name, id) just as given, valid or not."""
    content = b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(oid) for mode, name, oid in entries)
    return repo.git("hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=content)


def commit_tree(repo, branch, tree):
    repo.branch(branch, repo.git("commit-tree", tree, "-p", branch, "-m", "Change the tree"))


def test_old_modes_are_written_as_git_writes_them(repo, bot):
    diverge(repo, {"d/f": F, "g": G}, {}, {"new": "new\n"})
    commit_tree(repo, TARGET, raw_tree(repo, ("040000", "d", repo.tip(f"{TARGET}:d")),
                                       ("100664", "g", repo.tip(f"{TARGET}:g")),
                                       ("100644", "h", repo.tip(f"{TARGET}:d/f"))))
    assert_lands(repo, bot, NO_GIT)


@pytest.mark.parametrize("branch, entries, words", [
    (TARGET, [("100644", "z"), ("100644", "f")], "out of order"),
    (SOURCE, [("100644", "f"), ("100644", "g"), ("100644", "g")], "twice"),
    (SOURCE, [("100644", ".GIT"), ("100644", "f")], "invalid name"),
    (SOURCE, [("100644", "a/b"), ("100644", "f")], "invalid path"),
    (SOURCE, [("100644", "f"), ("1x0644", "g")], "damaged"),
])
def test_a_tree_that_is_not_valid_lands_nothing(repo, bot, branch, entries, words):
    diverge(repo, {"f": F}, {"t": "t\n"}, {"s": "s\n"})
    commit_tree(repo, branch, raw_tree(repo, *((*entry, repo.tip(f"{branch}:f")) for entry in entries)))
    before = repo.tip(TARGET)

    run = forward(bot, NO_GIT)

    assert run.code == 3 and words in run.stdout + run.stderr
    assert repo.tip(TARGET) == before


def test_a_directory_without_an_id_is_not_taken_for_deleted(repo, bot):
    diverge(repo, {"d/f": F}, {"t": "t\n"}, {"s": "s\n"})
    commit_tree(repo, SOURCE, raw_tree(repo, ("40000", "d", "0" * 40)))

    run = forward(bot)

    assert run.code == 3 and "damaged" in run.stdout + run.stderr
    assert repo.read(TARGET, "d/f") == F


def test_directories_that_nest_too_deep_are_refused(repo, bot):
    diverge(repo, {"f": F}, {"t": "t\n"}, {"d/" * 1025 + "f": F})
    run = forward(bot)
    assert run.code == 2 and "nest more than 1024" in run.result["reason"]


def test_a_few_trees_that_hold_billions_of_paths_are_refused(repo, bot):
    diverge(repo, {"f": F}, {"t": "t\n"}, {"s": "s\n"})
    mode, oid = "100644", repo.tip(f"{SOURCE}:f")
    for _ in range(4):
        mode, oid = "40000", raw_tree(repo, *((mode, str(name), oid) for name in range(1000, 2000)))
    commit_tree(repo, SOURCE, oid)
    run = forward(bot)
    assert run.code == 2 and "more than 2000000 paths" in run.result["reason"]


def test_a_shallow_repository_merges(repo, bot):
    root = repo.commit(SOURCE, {"old": "old\n"})
    repo.commit(SOURCE, {"older": "old\n"})
    cut = repo.commit(SOURCE, {"oldest": "old\n"})
    for number in range(6):  # libgit2 1.5 looks a few commits past the merge base, and knows nothing of the cut
        repo.commit(SOURCE, {"newer": str(number)})
    diverge(repo, *BOTH_ENDS)
    (repo.path / "shallow").write_text(cut + "\n")
    (repo.path / "objects" / root[:2] / root[2:]).unlink()
    assert_lands(repo, bot)


@pytest.mark.parametrize("attributes", [
    {".gitattributes": "*.md merge=union\n"},
    {".gitattributes": "\ufeff*.md\tmerge=union\r\n# a comment\r\n"},
    {".gitattributes": "* -merge\n", "docs/.gitattributes": "/NEWS.md merge=union\n"},
    {".gitattributes": "[attr]news merge=union\ndocs/** news\n"},
])
def test_the_targets_union_attribute_keeps_both_sides_lines(repo, bot, env, attributes):
    diverge(repo, {"docs/NEWS.md": "old\n"}, {"docs/NEWS.md": "old\ntarget\n", **attributes},
            {"docs/NEWS.md": "old\nsource\n"})
    assert forward(bot, env).statuses == ["merged"]
    assert repo.read(TARGET, "docs/NEWS.md") == "old\ntarget\nsource\n"


@pytest.mark.parametrize("attribute", ["merge=binary", "-merge", "binary"])
def test_a_file_marked_unmergeable_is_held(repo, bot, env, attribute):
    diverge(repo, {"f": F, ".gitattributes": f"f {attribute}\n"}, {"f": F_TOP}, {"f": F_END})
    assert_held(repo, bot, env)


def test_no_attributes_count_but_the_targets(repo, bot, env):
    union = "* merge=union\n"
    diverge(repo, {"f": "old\n"}, {"f": "target\n"}, {"f": "source\n", ".gitattributes": union})
    for file in (repo.path / "info/attributes", bot.home / ".config/git/attributes"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(union)
    assert_held(repo, bot, env)


def test_a_custom_driver_is_not_run(repo, bot, env, tmp_path):
    diverge(repo, {"f": F, ".gitattributes": "f merge=mine\n"}, {"f": F_TOP}, {"f": F_END})
    tree = repo.merged_tree(TARGET, SOURCE)
    for config in (repo.path / "config", bot.home / ".gitconfig"):
        repo.git("config", "--file", str(config), "merge.mine.driver", f"touch {tmp_path}/ran")
    assert_lands(repo, bot, env, tree)
    assert not (tmp_path / "ran").exists()


def test_a_merge_leaves_no_temporary_files(repo, bot, tmp_path):
    diverge(repo, *BOTH_ENDS)
    (tmp_path / "tmp").mkdir()
    assert_lands(repo, bot, {"TMPDIR": str(tmp_path / "tmp")})
    assert list((tmp_path / "tmp").iterdir()) == []


def fake_git(tmp_path, script):
    program = tmp_path / "bin/git"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return {"PATH": f"{program.parent}:{os.environ['PATH']}", "MERGEBOT_MERGE_TIMEOUT": "1"}


@pytest.mark.parametrize("script, words", [
    ("echo 'fatal: out of memory' >&2; exit 128", "out of memory"),
    ("exit 0", "no result"),
    ("kill -TERM $$", "signal"),
    ("sleep 60", "did not finish"),
    (r"printf '{target}\0'", "differently"),
    (r"printf '{merged}\0'; exit 1", "names no file"),
])
def test_a_git_that_fails_or_disagrees_lands_nothing(repo, bot, tmp_path, script, words):
    diverge(repo, *BOTH_ENDS)
    script = script.format(target=repo.tree(TARGET), merged=repo.merged_tree(TARGET, SOURCE))
    assert words in assert_held(repo, bot, fake_git(tmp_path, script))


def test_an_old_git_counts_as_none(repo, bot, tmp_path):
    diverge(repo, *BOTH_ENDS)
    assert_lands(repo, bot, fake_git(tmp_path, 'case "$*" in *--version) echo git version 2.34.1;; *) exit 129;; esac'))
