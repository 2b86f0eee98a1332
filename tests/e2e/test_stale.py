"""Old versions that a clean merge carries into the target."""
import pytest

SOURCE, TARGET = "branch-25.10", "branch-25.12"
HEAD = f"mergebot/stale/{SOURCE}-to-{TARGET}"


@pytest.fixture(autouse=True)
def versions(origin):
    origin.commit(SOURCE, {"deps.txt": "rmm==25.10.*\n", "kept.txt": "rmm==25.10.*\n"})
    origin.merge(TARGET, SOURCE)
    origin.commit(TARGET, {"deps.txt": "rmm==25.12.*\n"})


def test_the_merge_lands_as_it_is_and_the_correction_is_proposed(origin, hosted, hosted_bot):
    origin.commit(SOURCE, {"new.txt": "cuvs==25.10.*\n"})
    tree = origin.merged_tree(TARGET, SOURCE)

    first, second = hosted_bot.forward(SOURCE), hosted_bot.forward(SOURCE)

    assert (first.code, first.result["status"], origin.tree(TARGET)) == (0, "merged", tree)
    assert first.result["stale"] == second.result["stale"]
    assert (first.result["stale"]["commit"], origin.parents(HEAD)) == (origin.tip(HEAD), [origin.tip(TARGET)])
    assert origin.git("diff", "--name-only", TARGET, HEAD) == "new.txt"
    assert origin.read(HEAD, "new.txt") == "cuvs==25.12.*\n"
    assert [(pull.head, pull.state) for pull in hosted.pulls[1:]] == [(HEAD, "open")]


def test_changelogs_notes_and_strangers_are_not_stale(origin, hosted, hosted_bot):
    origin.commit(SOURCE, {"CHANGELOG.md": "rmm==25.10.*\n", "a.py": "# deprecated: rmm==25.10.*\n# new in 25.10\n",
                           "tools.txt": "black>=25.10.0\n"})

    assert "stale" not in hosted_bot.forward(SOURCE).result
    assert len(hosted.pulls) == 1


def test_later_forwards_add_to_the_one_proposal(origin, hosted, hosted_bot):
    for name in ("one.txt", "two.txt"):
        origin.commit(SOURCE, {name: "rmm==25.10.*\n"})
        hosted_bot.forward(SOURCE)

    assert origin.git("diff", "--name-only", TARGET, HEAD).split() == ["one.txt", "two.txt"]
    assert [pull.head for pull in hosted.pulls].count(HEAD) == 1


@pytest.mark.parametrize("ending", ["closed", "squashed", "mended by hand"])
def test_a_proposal_that_has_ended_does_not_come_back(origin, hosted, hosted_bot, ending):
    origin.commit(SOURCE, {"new.txt": "rmm==25.10.*\n"})
    hosted_bot.forward(SOURCE)
    {"closed": lambda: hosted.close_pull(2), "squashed": lambda: hosted.merge_pull(2, method="squash"),
     "mended by hand": lambda: origin.commit(TARGET, {"new.txt": "rmm\n"})}[ending]()

    hosted_bot.forward(SOURCE)
    origin.commit(SOURCE, {"other.txt": "x\n"})
    hosted_bot.forward(SOURCE)

    assert [pull.state for pull in hosted.pulls if pull.head == HEAD] == ["closed"]
    assert HEAD not in origin.branches()


def test_it_can_be_turned_off(origin, hosted_bot):
    origin.commit(TARGET, {"mergebot.yml": "forward: {stale: off}"})
    origin.commit(SOURCE, {"new.txt": "rmm==25.10.*\n"})

    assert "stale" not in hosted_bot.forward(SOURCE).result
