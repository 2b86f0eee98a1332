"""What `make install` lays out: the program, its man page, completion in real shells, and the systemd units."""
import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

import pytest

from support.bot import BINARY, Bot
from support.repo import Repo

TOP = Path(__file__).parents[2]
PREFIX = "opt/bot"
SERVICES = ["mergebot.service", "mergebot-sweep@.service"]


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=120, **options).stdout


def make(target, root):
    """Installs the binary under test, whatever its age, as somebody whose own files are private."""
    output("make", "-C", TOP, target, f"DESTDIR={root}", f"PREFIX=/{PREFIX}", f"BUILD={Path(BINARY).parent}",
           f"MAKE=make --old-file={BINARY}", env={"PATH": os.environ["PATH"]}, umask=0o077)


def options_in(text):
    return set(re.findall(r"^  (?:-.,|   ) (--\S+)", text, re.M))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("staged root")
    make("install", root)
    return root / PREFIX


class Shell:
    """An interactive shell on a terminal, with the installed completion. ^T prints the line as it then is."""

    def __init__(self, name, installed, home):
        show = "printf '\\nline<%s>\\n'"
        setup = {
            "bash": f"source {shlex.quote(str(installed))}/share/bash-completion/completions/mergebot\n"
                    f"show() {{ {show} \"$READLINE_LINE\"; READLINE_LINE=; }}; bind -x '\"\\C-t\": show'\n",
            "zsh": f"fpath+=({shlex.quote(str(installed))}/share/zsh/site-functions); bindkey -e\n"
                   "autoload compinit; compinit -u -D\n"
                   f"show() {{ zle -I; {show} \"$BUFFER\"; BUFFER=; }}; zle -N show; bindkey '^T' show\n",
        }
        (home / f".{name}rc").write_text(setup[name] + "PS1='ready> '\n")
        argv = ["bash", "--rcfile", home / ".bashrc"] if name == "bash" else ["zsh", "--no-globalrcs"]
        env = Bot(home, home).env | {"PATH": f"{installed}/bin:{os.environ['PATH']}", "TERM": "vt100"}
        self.terminal, device = pty.openpty()
        self.process = subprocess.Popen(["setsid", "--ctty", *argv], stdin=device, stdout=device, stderr=device,
                                        cwd=home, env=env)
        os.close(device)

    def read(self, pattern):
        seen = ""
        while not (found := re.search(pattern, seen, re.S)):
            assert select.select([self.terminal], [], [], 60)[0], seen
            seen += os.read(self.terminal, 4096).decode(errors="replace")
        return found

    def complete(self, line):
        os.write(self.terminal, f"{line}\t\x14".encode())
        return self.read(r"line<([^\n]*)>\r*\n.*ready> ")[1].rstrip()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_a_shell_completes_commands_options_and_branches(installed, tmp_path, name):
    repo = Repo.init(tmp_path / "app.git")
    repo.commit("release/1.4", {"a.txt": "a\n"})
    repo.commit("x$(true)", {"a.txt": "a\n"})
    (tmp_path / "settings.yml").touch()
    cases = {
        "forw": "forward",
        "--repo https://example.com/app.git -q rele": "--repo https://example.com/app.git -q release",
        "release pub": "release publish",
        "release cut --move-d": "release cut --move-default",
        "forward --move-d": "forward --move-d",
        "replay --limit 5 --dry": "replay --limit 5 --dry-run",
        "-C app.git forward rel": "-C app.git forward release/1.4",
        "-C app.git forward v1 --to=x": r"-C app.git forward v1 --to=x\$\(true\)",
        "serve --settings sett": "serve --settings settings.yml",
    }
    shell = Shell(name, installed, tmp_path)
    try:
        shell.read("ready> ")
        completed = {typed: shell.complete(f"mergebot {typed}").removeprefix("mergebot ") for typed in cases}
    finally:
        shell.close()

    assert completed == cases


def test_the_man_page_has_every_command_with_its_options(installed, bot):
    overview = bot.run("--help").stdout
    commands = re.findall(r"^  ([a-z-]+(?: [a-z-]+)?) +[A-Z]", overview.split("Options:")[0], re.M)

    page = output("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", installed / "share/man/man1/mergebot.1",
                  stderr=subprocess.STDOUT)

    assert "warning:" not in page and "@PREFIX@" not in page and "release cut" in commands
    listed, common = page.split("\nCOMMANDS")[1].split("\nOPTIONS")
    sections = re.split(r"\n   (?=\S)", listed)[1:]
    tags = r"^ {5,7}(?:-., )?(--[a-z-]+)"
    assert set(re.findall(tags, common, re.M)) == options_in(overview)
    for command, section in zip(commands, sections, strict=True):
        own = options_in(bot.run(*command.split(), "--help").stdout) - options_in(overview)
        assert section.startswith(command) and own <= set(re.findall(tags, section, re.M))


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_is_locked_down(installed, service):
    unit = installed / "lib/systemd/system" / service

    output("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)

    assert f"\nExecStart=/{PREFIX}/bin/mergebot " in unit.read_text()


def test_the_two_services_have_the_same_user_and_limits(installed):
    server, sweep = ((installed / "lib/systemd/system" / name).read_text().split("\nUser=")[1] for name in SERVICES)

    assert server == sweep


def test_the_sample_settings_serve_nobody_until_they_are_edited(installed, bot, tmp_path):
    (tmp_path / "webhook-secret").write_text("a secret")
    (tmp_path / "token").write_text("token")
    sample = (installed / "share/mergebot/server.yml").read_text()
    (tmp_path / "server.yml").write_text(re.sub("/(etc|var/lib)/mergebot", str(tmp_path), sample))

    run = bot.run("serve", "--settings", str(tmp_path / "server.yml"), env={"MERGEBOT_FORGE_URL": "http://127.0.0.1:1"})

    assert run.code == 2 and "nobody to serve" in run.stderr


def test_everybody_can_read_what_is_installed_and_uninstall_removes_it(tmp_path):
    make("install", tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o046 != 0o044] == []
    assert (tmp_path / PREFIX / "share/doc/mergebot/docs/install.md").is_file()

    make("uninstall", tmp_path)

    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []
