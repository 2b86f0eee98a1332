"""Settling conflicts: what lands, what is proposed, and what is left."""
import subprocess

import pytest

from support.repo import Entry, git_environment

SOURCE, TARGET = "branch-25.10", "branch-25.12"
CALENDAR = (SOURCE, "25.10.0", TARGET, "25.12.0")
NEW_YEAR = ("release/25.12", "25.12.0", "main", "26.02.0")
SMALL = ("1.2.x", "1.2.0", "1.3.x", "1.3.0")


def diverge(repo, base, target, source, ends=CALENDAR, later=None):
    """The target's changes are in the commit that sets its version; `later` ones in a commit of their own."""
    repo.commit(ends[0], {"VERSION": ends[1] + "\n", **base})
    repo.commit(ends[2], {"VERSION": ends[3] + "\n", **target}, start=ends[0])
    if later:
        repo.commit(ends[2], later)
    repo.commit(ends[0], source)


def settle(repo, bot, base, target, source, ends=CALENDAR, path="deps.txt"):
    diverge(repo, {path: base}, {path: target}, {path: source}, ends)
    result = bot.forward(ends[0], "--to", ends[2]).result
    return result["status"], result["commit"] and repo.read(result["commit"], path)


CERTAIN = {
    "an edit beside a version":
        (CALENDAR, "rmm==25.10.*\nnumpy<2\n", "rmm==25.12.*\nnumpy<2\n", "rmm==25.10.*\nnumpy<3\n",
         "rmm==25.12.*\nnumpy<3\n"),
    "another number on the same line":
        (CALENDAR, "img-25.10-cuda12.8\n", "img-25.12-cuda12.8\n", "img-25.10-cuda12.9\n", "img-25.12-cuda12.9\n"),
    "a release on the source":
        (CALENDAR, "<v>25.10.0-SNAPSHOT</v>\n", "<v>25.12.0-SNAPSHOT</v>\n", "<v>25.10.1</v>\n",
         "<v>25.12.0-SNAPSHOT</v>\n"),
    "the target's edit of a line that the source re-versioned":
        (CALENDAR, "a-25.10.00a0.jar\n", "a-25.12.00a0.jar --fast\n", "a-25.10.00.jar\n", "a-25.12.00a0.jar --fast\n"),
    "a spelling without the zero":
        (NEW_YEAR, "rmm==25.12.*\n", "rmm==26.2.*\n", "rmm==25.12.*,>=0.0.0a0\n", "rmm==26.2.*,>=0.0.0a0\n"),
    "a workflow ref":
        (NEW_YEAR, "uses: a.yml@release/25.12\n", "uses: a.yml@main\n", "uses: b.yml@release/25.12\n",
         "uses: b.yml@main\n"),
    "a companion":
        (CALENDAR, "ucx-py==0.45.*\n", "ucx-py==0.46.*\n", "ucx-py==0.45.*  # why\n", "ucx-py==0.46.*  # why\n"),
    "a new line with a name that steps":
        (CALENDAR, "rmm==25.10.*\n", "rmm==25.12.*\n", "rmm==25.10.*\n# tests\nrmm==25.10.*\n",
         "rmm==25.12.*\n# tests\nrmm==25.12.*\n"),
    "a clean line beside the conflict":
        (CALENDAR, "rmm==25.10.*\na\n\n\nb\n", "rmm==25.12.*\na\n\n\nb\n", "rmm==25.10.*\nA\n\n\nb\n rmm==25.10.*\n",
         "rmm==25.12.*\nA\n\n\nb\n rmm==25.12.*\n"),
    "a note about the past":
        (CALENDAR, "rmm==25.10.*\n", "rmm==25.12.*\n", "rmm==25.10.*\n# since 25.10\n",
         "rmm==25.12.*\n# since 25.10\n"),
    "a deleted line":
        (CALENDAR, "a\nrmm==25.10.*\n", "a\nrmm==25.12.*\n", "a\n", "a\n"),
    "a downgrade of a dependency that has the target's number":
        (SMALL, "lib==1.3.0\nx\n", "lib==1.3.0\ny\n", "lib==1.2.9\nx\n", "lib==1.2.9\ny\n"),
    "a corrected first year":
        (CALENDAR, "(c) Copyright 2015-2023\n", "(c) Copyright 2015-2026\n", "(c) Copyright 2019-2023\n",
         "(c) Copyright 2019-2026\n"),
    "copyright years":
        (CALENDAR, "# Copyright 2020-2023 A\n", "# Copyright 2020-2026 A\n", "# Copyright 2019-2025 A\n",
         "# Copyright 2019-2026 A\n"),
    "a small version":
        (SMALL, "core==1.2.0\nx\n", "core==1.3.0\nx\n", "core==1.2.1\ny\n", "core==1.3.0\ny\n"),
    "CRLF, a BOM, Latin-1 and no last line end":
        (CALENDAR, "\ufeffrmm==25.10\r\ncaf\udce9", "\ufeffrmm==25.12\r\ncaf\udce9", "\ufeffrmm==25.10\r\ncaf\udce9s",
         "\ufeffrmm==25.12\r\ncaf\udce9s"),
    "lines that look like markers":
        (CALENDAR, "=======\nrmm==25.10\na\n", "=======\nrmm==25.12\na\n", "=======\nrmm==25.10\n>>>>>>> b\n",
         "=======\nrmm==25.12\n>>>>>>> b\n"),
}

LIKELY = {
    "neighbouring lines": (CALENDAR, "a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
    "different words": (CALENDAR, "f(a, b)\n", "f(x, b)\n", "f(a, y)\n", "f(x, y)\n"),
    "a list": (CALENDAR, "- a\n- z\n", "- a\n- b\n- z\n", "- a\n- c\n- z\n", "- a\n- b\n- c\n- z\n"),
    "a list with a bracket": (CALENDAR, "[a]\n", "[a, b]\n", "[a, c]\n", "[a, b, c]\n"),
    "the end of a file": (CALENDAR, "a()\n", "a()\nb()\n", "a()\nc()\n", "a()\nb()\nc()\n"),
    "a ref that the source points elsewhere":
        (CALENDAR, "a.yml@branch-25.10\n", "a.yml@branch-25.12\n", "a.yml@python-3.13\n", "a.yml@branch-25.12\n"),
    "a version that the source now computes":
        (CALENDAR, "v = '25.10.0'\n", "v = '25.12.0'\n", "v = read()\n", "v = read()\n"),
    "a new sibling":
        (CALENDAR, "rmm==25.10.*\n", "rmm==25.12.*\n", "rmm==25.10.*\ncuvs==25.10.*\n",
         "rmm==25.12.*\ncuvs==25.12.*\n"),
    "a new dependency with the project's number":
        (SMALL, "core==1.2.0\n", "core==1.3.0\n", "core==1.2.0\nother==1.2.0\n", "core==1.3.0\nother==1.2.0\n"),
    "a new dependency with the project's calendar number":
        (CALENDAR, "rmm==25.10.*\n", "rmm==25.12.*\n", "rmm==25.10.*\nblack>=25.10.0\n",
         "rmm==25.12.*\nblack>=25.10.0\n"),
}

LEFT = {
    "two different numbers": (CALENDAR, "cuda 12.8\n", "cuda 13.0\n", "cuda 12.9\n"),
    "the same word": (CALENDAR, "a = 1\n", "a = 2\n", "a = 3\n"),
    "an edit against a deletion": (CALENDAR, "x\nrun(a)\ny\n", "x\nrun(b)\ny\n", "x\ny\n"),
    "code added at one place": (CALENDAR, "{\n}\n", "{\nlock();\n}\n", "{\nreturn(0);\n}\n"),
    "a binary file": (CALENDAR, "\0rmm==25.10\na\n", "\0rmm==25.12\na\n", "\0rmm==25.10\nb\n"),
}


@pytest.mark.parametrize("case", CERTAIN)
def test_a_certain_resolution_lands(repo, bot, case):
    ends, *texts, expected = CERTAIN[case]
    assert settle(repo, bot, *texts, ends) == ("resolved", expected)
    assert repo.read(ends[2], "deps.txt") == expected


@pytest.mark.parametrize("case", LIKELY)
def test_a_likely_resolution_is_proposed(repo, bot, case):
    ends, *texts, expected = LIKELY[case]
    assert settle(repo, bot, *texts, ends) == ("proposed", expected)
    assert not repo.contains(ends[2], ends[0])


@pytest.mark.parametrize("case", LEFT)
def test_the_rest_is_left(repo, bot, case):
    ends, *texts = LEFT[case]
    assert settle(repo, bot, *texts, ends) == ("conflict", None)


def test_a_dependency_that_moved_in_a_commit_of_its_own_is_not_the_projects_version(repo, bot):
    diverge(repo, {"deps.txt": "lib==1.2.0\n"}, {}, {"deps.txt": "lib==1.2.5\n"}, SMALL, {"deps.txt": "lib==1.3.0\n"})

    assert bot.forward("1.2.x").statuses == ["proposed"]


def test_the_version_of_main_is_learnt_from_what_it_changed(repo, bot):
    repo.commit("release/25.10", {"deps.txt": "rmm==25.10.*\na\n"})
    repo.commit("main", {"deps.txt": "rmm==25.12.*\na\n"}, start="release/25.10")
    repo.commit("release/25.10", {"deps.txt": "rmm==25.10.*\nb\n"})

    assert bot.forward("release/25.10").statuses == ["resolved"]
    assert repo.read("main", "deps.txt") == "rmm==25.12.*\nb\n"


@pytest.mark.parametrize("source, status", [("rmm==25.10.1\n", "resolved"), ("rmm==25.10.0\nfix\n", "conflict")])
def test_a_deleted_file_stays_deleted_if_the_source_only_reversioned_it(repo, bot, source, status):
    diverge(repo, {"old.txt": "rmm==25.10.0\n", "deps.txt": "x\nrmm==25.10.0\n"},
            {"old.txt": None, "deps.txt": "x\nrmm==25.12.0\n"}, {"old.txt": source})

    assert bot.forward(SOURCE).statuses == [status]
    assert repo.read(TARGET, "old.txt") is None


def test_a_mode_is_kept(repo, bot):
    diverge(repo, {"a.sh": "V=25.10\na\n"}, {"a.sh": "V=25.12\na\n"}, {"a.sh": Entry("100755", "V=25.10\nb\n")})

    assert bot.forward(SOURCE).statuses == ["resolved"]
    assert repo.git("ls-tree", TARGET, "a.sh").startswith("100755")


def test_the_targets_submodule_is_proposed(repo, bot):
    diverge(repo, *({"lib": Entry("160000", digit * 40)} for digit in "123"))

    result = bot.forward(SOURCE).result

    assert (result["status"], repo.tip(result["commit"] + ":lib")) == ("proposed", "2" * 40)


def test_a_resolution_that_would_not_parse_is_left(repo, bot):
    assert settle(repo, bot, '{\n"z": 0\n}\n', '{\n"a": 1,\n"z": 0\n}\n', '{\n"a": 2,\n"z": 0\n}\n',
                  path="a.json") == ("conflict", None)


@pytest.mark.parametrize("setting, status, expected", [
    ("paths: {'*.lock': target}", "resolved", "t\nv=25.12\n"),
    ("paths: {gen/: source}", "resolved", "s\nv=25.10\n"),
    ("paths: {'gen/**': never, /gen/a.lock: union}", "resolved", "t\nv=25.12\ns\nv=25.10\n"),
    ("paths: {/a.lock: target}", "conflict", "t\nv=25.12\n"),
])
def test_a_path_may_have_its_own_rule(repo, bot, tmp_path, setting, status, expected):
    diverge(repo, {"gen/a.lock": "b\nv=25.10\n"}, {"gen/a.lock": "t\nv=25.12\n"}, {"gen/a.lock": "s\nv=25.10\n"})
    (tmp_path / "c.yml").write_text(f"forward: {{{setting}}}")

    assert bot.forward(SOURCE, "--config", str(tmp_path / "c.yml")).statuses == [status]
    assert repo.read(TARGET, "gen/a.lock") == expected


@pytest.mark.parametrize("setting, status", [("resolve: propose", "proposed"), ("resolve: off", "conflict"),
                                             ("paths: {deps.txt: never}", "conflict")])
def test_resolving_can_be_held_back(repo, bot, tmp_path, setting, status):
    diverge(repo, {"deps.txt": "v=25.10\na\n"}, {"deps.txt": "v=25.12\na\n"}, {"deps.txt": "v=25.10\nb\n"})
    (tmp_path / "c.yml").write_text(f"forward: {{{setting}}}")

    assert bot.forward(SOURCE, "--config", str(tmp_path / "c.yml")).statuses == [status]


def fork(origin, base, target, source):
    origin.commit(SOURCE, base)
    origin.merge(TARGET, SOURCE)
    origin.commit(TARGET, target)
    origin.commit(SOURCE, source)


def test_the_commit_and_the_pull_request_show_each_hunk(origin, hosted, hosted_bot):
    note = "Fixes #7 @all [skip ci]\n"
    fork(origin, {"d.txt": "rmm==25.10\na\n"}, {"d.txt": "rmm==25.12\na\n"}, {"d.txt": "rmm==25.10\n" + note})

    assert [hosted_bot.forward(SOURCE).statuses for _ in range(2)] == [["resolved"], ["up-to-date"]]

    [pull] = hosted.pulls
    message = origin.message(TARGET)
    for text in (pull.body, message):
        assert "d.txt:1" in text and "certain" in text and "result | rmm==25.12" in text
    assert not any(live in message + pull.title for live in ("#7", "@all", "[skip ci]"))


def test_a_likely_resolution_is_a_pull_request_ready_to_merge(origin, hosted, hosted_bot):
    fork(origin, {"d.txt": "a\nb\n"}, {"d.txt": "A\nb\n"}, {"d.txt": "a\nB\n"})
    assert [hosted_bot.forward(SOURCE).statuses for _ in range(2)] == [["proposed"]] * 2

    hosted.merge_pull(1)

    assert hosted_bot.forward(SOURCE).statuses == ["up-to-date"]
    assert (origin.read(TARGET, "d.txt"), len(hosted.pulls)) == ("A\nB\n", 1)


def test_the_commands_leave_a_person_only_the_unsettled_hunks(origin, hosted, hosted_bot, tmp_path):
    mixed = "rmm=={}\n{}\n\n\n\nx = {}\n"
    fork(origin, {"mixed one": mixed.format("25.10", "a", 1), "easy": "rmm==25.10\na\n", "gone": "rmm==25.10.0\n"},
         {"mixed one": mixed.format("25.12", "a", 2), "easy": "rmm==25.12\na\n", "gone": None},
         {"mixed one": mixed.format("25.10", "b", 3), "easy": "rmm==25.10\nb\n", "gone": "rmm==25.10.1\n"})
    assert hosted_bot.forward(SOURCE).statuses == ["conflict"]
    body = hosted.pulls[0].body
    assert hosted_bot.forward(SOURCE).statuses == ["conflict"] and hosted.pulls[0].body == body
    assert "`mixed one:6`, **unsettled**" in body
    desk = tmp_path / "desk"
    origin.git("clone", "--quiet", ".", str(desk))
    before, after = body.split("```sh\n")[1].split("```")[0].split("# edit")

    def shell(script):
        return subprocess.run(["sh", "-c", script], cwd=desk, env=git_environment(), text=True, capture_output=True)

    shell(before)
    assert shell("git diff --name-only --diff-filter=U").stdout == "mixed one\n"
    assert (desk / "mixed one").read_text() == ("rmm==25.12\nb\n\n\n\n"
                                                "<<<<<<< target\nx = 2\n=======\nx = 3\n>>>>>>> source\n")
    (desk / "mixed one").write_text(mixed.format("25.12", "b", 5))
    assert shell("git add . #" + after).returncode == 0

    assert hosted_bot.forward(SOURCE).statuses == ["merged"]
    assert (origin.read(TARGET, "easy"), origin.read(TARGET, "gone")) == ("rmm==25.12\nb\n", None)
    assert origin.branches().keys() == {SOURCE, TARGET}


@pytest.mark.parametrize("ends, base, target, source", [
    (SMALL, "lib==1.3.0\n", "lib[x]==1.3.1\n", "lib==1.3.7\n"),
    (SMALL, "t = 1.3;\n", "t = max(1.30, k);\n", "t = 1.2;\n"),
    (SMALL, "a\nlib==1.3.0\n", "a\n", "a\nlib==1.3.7\n"),
    (SMALL, "a\nlib==1.3.0\n", "a\nlib==1.3.7\n", "a\n"),
    (SMALL, "core-1.2.0.tgz\nsha256 aaaa\n", "core-1.3.0.tgz\nsha256 aaaa\n", "core-1.2.1.tgz\nsha256 bbbb\n"),
    (SMALL, 'V "1.2.0"\n\n\nPATCH 0\n', 'V "1.3.0"\n\n\nPATCH 0\n', 'V "1.2.1"\n\n\nPATCH 1\n'),
    (SMALL, "core v1.2.0\n", "core v1.3.0\n", "core v1.2.1-0.20240101000000-abcdef123456\n"),
    (SMALL, "core 1.2.0-next.0\n", "core 1.3.0-next.0\n", "core 1.2.0\n"),
    (SMALL, "core: ^1.2\n", "core: ^1.3\n", "core: ^1.2|^1.3\n"),
    (SMALL, "<artifactId>core\n<version>1.2.0\n", "<artifactId>core\n<version>1.3.0\n",
     "<artifactId>other\n<version>1.2.0\n"),
    (CALENDAR, "rmm>=25.10\n", "rmm>=25.12\n", "rmm>=25.10,<25.12\n"),
    (CALENDAR, "rmm>=25.10\n", "rmm>=25.12\n", "rmm<25.10\n"),
    (CALENDAR, "rmm==25.10.*\n", "rmm==25.12.*\n", "other==25.10.*\n"),
    (CALENDAR, "lib <version>25.10.0\nown a <version>25.10.0\n", "lib <version>25.10.0\nown a <version>25.12.0\n",
     "lib <version>8.1.0\nown b <version>25.10.0\n"),
    (CALENDAR, "a\n", "a\nblack==25.12.0\n", "a\nblack==25.10.1\n"),
    (CALENDAR, "copyright_width = 2000\n", "copyright_width = 2048\n", "copyright_width = 1920\n"),
])
def test_what_only_looks_like_a_version_conflict_does_not_land(repo, bot, ends, base, target, source):
    assert settle(repo, bot, base, target, source, ends)[0] in ("proposed", "conflict")
