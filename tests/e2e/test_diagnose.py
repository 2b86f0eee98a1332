"""`mergebot diagnose`, on the installers' real output in tests/logs."""
import gzip
import subprocess
from pathlib import Path

import pytest

from support.bot import Bot

LOGS = Path(__file__).parents[1] / "logs"
DEMO = {"demo-3d-cu12": "2.1.0+cu121", "demo-app": "1.0.0", "demo-ns": "25.10.0", "demo-utils": "0.9.post1"}
OLD, NEW = {**DEMO, "demo-core": "1.26.4"}, {**DEMO, "demo-core": "2.0.0"}
GCC = {"_openmp_mutex": "4.5", "libgcc": "16.2.0", "libgcc-ng": "16.2.0", "libgomp": "16.2.0"}
STRICT = {"demo-core": "2.0.0", "demo-strict": "1.0"}
TRACEBACK = """Traceback (most recent call last):
  File "/venv/lib/python3.12/site-packages/demo_core/api.py", line 7, in load
    return Replicate()
NameError: name 'Replicate' is not defined
"""
# What each leaves installed, and words of its evidence.
READINGS = {
    "conda": ({"conda": {**GCC, "libzlib": "1.2.13", "zlib": "1.2.13"}}, None),
    "micromamba": ({"conda": {**GCC, "libzlib": "1.3.2", "zlib": "1.3.2"}}, None),
    "npm": ({"semver": {"@types/ms": "0.7.34", "debug": "4.3.7", "inflight": "1.0.6", "ms": "2.1.3", "once": "1.4.0",
                        "wrappy": "1.0.2"}}, "EUSAGE"),
    "pip-conflict": ({"pep440": STRICT}, "demo-strict 1.0 depends on demo-core<2"),
    "pip-green": ({"pep440": OLD}, None),
    "pip-list": ({"pep440": {**NEW, **STRICT, "demo-direct": "0.3", "pip": "25.0.1"}}, None),
    "pip-quiet": ({"pep440": STRICT}, None),
    "pip-red": ({"pep440": NEW}, None),
    "pip-upgrade": ({"pep440": {**NEW, **STRICT}}, None),
    "poetry": ({"pep440": OLD}, "poetry lock"),
    "uv-conflict": ({}, "No solution found"),
    "uv-pip": ({"pep440": {**NEW, "demo-direct": "0.3"}}, None),
    "uv-sync": ({"pep440": OLD}, "needs to be updated"),
}


@pytest.fixture
def bot(tmp_path):
    (tmp_path / "red.log").write_text((LOGS / "pip-red.log").read_text() + TRACEBACK)
    return Bot(tmp_path / "home", tmp_path)


@pytest.mark.parametrize("log", sorted(LOGS.glob("*.log")), ids=lambda log: log.stem)
def test_each_installer_is_read_to_its_final_state(bot, log):
    installed, words = READINGS[log.stem]

    found = bot.run("diagnose", "--json", str(log)).json

    assert (found["verdict"], found["installed"]) == ("unknown", installed)
    assert words in "\n".join(found["evidence"]) if words else found["evidence"] == []


def test_a_moved_dependency_comes_with_its_evidence_and_the_command(bot):
    run = bot.run("diagnose", "red.log", str(LOGS / "pip-green.log"))

    assert (run.code, run.stderr) == (0, "")
    assert run.stdout == """\
dependency: demo-core moved from 1.26.4 to 2.0.0, and the error was raised in it.

Evidence:
  File "/venv/lib/python3.12/site-packages/demo_core/api.py", line 7, in load
  return Replicate()
  NameError: name 'Replicate' is not defined

Suspects:
  demo-core 1.26.4 -> 2.0.0: the error was raised in it

Next: mergebot block 'demo-core>=2.0.0' --reason 'CI fails with demo-core 2.0.0'
"""


def test_a_move_with_no_failure_is_listed_and_not_blamed(bot):
    found = bot.run("diagnose", "--json", str(LOGS / "pip-red.log"), str(LOGS / "pip-green.log")).json

    assert (found["verdict"], found["block"]) == ("unknown", None)
    assert found["moves"] == [{"scheme": "pep440", "name": "demo-core", "old": "1.26.4", "new": "2.0.0", "why": None}]


def test_the_log_may_come_from_stdin_and_be_compared_with_the_base(bot):
    out = subprocess.check_output([bot.binary, "diagnose", "-", "--base", "red.log"], input=TRACEBACK.encode("utf-16"),
                                  cwd=bot.directory, env=bot.env)

    assert out.startswith(b"base-fails: ")


def test_a_pattern_that_gives_up_on_a_long_line_still_reads_short_ones(bot, tmp_path):
    (tmp_path / "gpu.log").write_text("gcc" + " -Iinclude" * 500 + "\nRuntimeError: uncorrectable ECC error\n")
    (tmp_path / "mergebot.yml").write_text("triage:\n  infrastructure: ['\\w+.*uncorrectable']\n")
    assert bot.run("diagnose", "--json", "gpu.log", "--config", "mergebot.yml").json["verdict"] == "infrastructure"


def test_patterns_come_from_a_file_or_from_the_default_branch(bot, tmp_path):
    def verdict(*options):
        return bot.run("diagnose", "--json", "gpu.log", *options).json["verdict"]

    (tmp_path / "gpu.log").write_text("RuntimeError: uncorrectable ECC error\n")
    (tmp_path / "mergebot.yml").write_text("triage:\n  infrastructure: ['uncorrectable ECC']\n")
    assert (verdict(), verdict("--config", "mergebot.yml")) == ("unknown", "infrastructure")

    commit = "-c user.name=a -c user.email=a@example.com commit -qm a"
    for words in ("init -qb stable", "add mergebot.yml", commit, "switch -qc topic", "rm -q mergebot.yml", commit,
                  "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/stable"):
        subprocess.run(["git", *words.split()], cwd=tmp_path, env=bot.env, check=True)
    assert verdict() == "infrastructure"


@pytest.mark.parametrize("arguments, message", [
    (("gone.log",), "cannot read the log 'gone.log': No such file or directory"),
    (("red.log", "home"), "cannot read the log 'home': Is a directory"),
    (("log.gz",), "'log.gz' is an archive; unpack it, and name the failed job's log"),
    (("-", "-"), "only one log can come from stdin; give the others as files"),
])
def test_a_log_that_cannot_be_read_is_named(bot, tmp_path, arguments, message):
    (tmp_path / "log.gz").write_bytes(gzip.compress(b"text"))

    run = bot.run("diagnose", "--json", *arguments)

    assert (run.code, run.json["error"]) == (2, message)
