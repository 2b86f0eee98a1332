"""Conflicts in changelogs, through the real binary."""
import pytest

OLD = "## [1.0.0] - 2025-01-01\n\n- First release\n"


def diverge(repo, path, base, target, source):
    repo.commit("release/1.1", {path: base})
    repo.commit("release/1.2", {path: target}, start="release/1.1")
    repo.commit("release/1.1", {path: source})
    assert repo.merged_tree("release/1.2", "release/1.1") is None


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_finished_section_replaces_its_placeholder(repo, bot, line_end):
    placeholder, newer = "## 1.1.0 (TBD)\n\n", "## 1.2.0 (TBD)\n\n"
    finished = "## 1.1.0 (2 May 2025)\n\n- Fix a leak\n\n"
    base, target, source, merged = [(text + OLD).replace("\n", line_end)
                                    for text in (placeholder, newer + placeholder, finished, newer + finished)]
    diverge(repo, "CHANGELOG.md", base, target, source)

    run = bot.forward("release/1.1", "--to", "release/1.2")

    assert (run.code, run.statuses) == (0, ["resolved"])
    assert repo.read("release/1.2", "CHANGELOG.md") == merged


def test_both_sides_unreleased_entries_land(repo, bot):
    def log(entries):
        return f"# Changelog\n\n## [Unreleased]\n\n### Fixed\n\n- Old fix\n{entries}\n{OLD}"
    diverge(repo, "docs/CHANGES.md", log(""), log("- Target's fix\n"), log("- Source's fix\n"))

    run = bot.forward("release/1.1", "--to", "release/1.2")

    assert run.statuses == ["resolved"]
    assert repo.read("release/1.2", "docs/CHANGES.md") == log("- Target's fix\n- Source's fix\n")


def test_an_entry_for_a_section_that_the_target_released_is_proposed(repo, bot):
    unreleased, released = "## [Unreleased]\n\n", "## [1.2.0] - 2025-05-02\n\n- Feature\n\n"
    diverge(repo, "CHANGELOG.md", unreleased + OLD, unreleased + released + OLD, unreleased + "- Fix\n\n" + OLD)
    before = repo.tip("release/1.2")

    run = bot.forward("release/1.1", "--to", "release/1.2")

    assert (run.code, run.statuses) == (1, ["proposed"])
    assert repo.tip("release/1.2") == before
    assert repo.read(run.results[0]["commit"], "CHANGELOG.md") == unreleased + "- Fix\n\n" + released + OLD


def test_an_entry_that_both_sides_reworded_is_left_to_a_person(repo, bot):
    diverge(repo, "CHANGELOG.md", OLD, OLD.replace("First", "Initial"), OLD.replace("First", "Public"))
    before = repo.tip("release/1.2")

    run = bot.forward("release/1.1", "--to", "release/1.2")

    assert run.statuses == ["conflict"]
    assert repo.tip("release/1.2") == before
