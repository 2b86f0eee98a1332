"""`mergebot match`, outside any repository."""
import pytest

from support.bot import Bot


@pytest.fixture
def bot(tmp_path):
    return Bot(tmp_path / "home", tmp_path)


@pytest.mark.parametrize("scheme, text, version, matches", [
    ("pep440", "<2", "2.0rc1", False),
    ("PEP440", "", "1", True),
    ("conda", "<2", "2.0rc1", True),
    ("semver", "<=12.4", "12.4.131", True),
    ("npm", "^1.2.0", "1.3.0-rc.1", False),
    ("maven", "[1,2)", "2-SNAPSHOT", True),
])
def test_the_answer_is_in_the_exit_code_the_text_and_the_json(bot, scheme, text, version, matches):
    plain = bot.run("match", scheme, text, version)
    scripted = bot.run("match", "--json", scheme, text, version)

    assert plain.code == scripted.code == (0 if matches else 1)
    assert plain.stdout == f"{version} {'matches' if matches else 'does not match'} '{text}'\n"
    assert scripted.json["match"] is matches


def test_a_range_may_start_with_a_dash_after_two(bot):
    assert bot.run("match", "maven", "--", "-1", "2").code == 0


@pytest.mark.parametrize("arguments, message", [
    (("cargo", "1", "1"), "there is no scheme 'cargo'; use pep440, conda, semver or maven"),
    (("pep440", "^1.2", "1.2"), "'^1.2' is not a valid PEP 440 range; write one like '>=1.2,<2'"),
    (("semver", "*", "1.2"), "'1.2' is not a valid semver version; write one like '1.2.3-rc.1'"),
    (("conda", "(" * 100_000, "1"), "the range is longer than 8192 bytes; shorten it"),
])
def test_bad_input_is_named(bot, arguments, message):
    run = bot.run("match", "--json", *arguments)

    assert (run.code, run.json["error"]) == (2, message)
    assert message in run.stderr
