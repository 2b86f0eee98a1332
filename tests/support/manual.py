"""Reads the manual: its pages, their links and anchors, and the mergebot commands in their code blocks."""
from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
SHELLS = ("", "sh", "bash", "shell", "console")
ASSIGNMENT = re.compile(r"[A-Z_]+=.*")
WRAPPERS = ("sudo", "env", "runuser", "export")


@dataclass(frozen=True)
class Command:
    arguments: list[str]  # after `mergebot`, up to a pipe or a redirection
    variables: dict[str, str]  # what its block has exported so far, and what stands before it

    def __str__(self) -> str:
        return " ".join(self.arguments)


def split(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The prose, and each code block with its language. An indented block has none."""
    blocks: list[tuple[str, str]] = []

    def take(match: re.Match[str]) -> str:
        blocks.append((match["language"] or "", match["fenced"] or match["indented"] or ""))
        return "\n"

    fenced = r"^ *```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?) *```$"
    indented = r"(?<=\n\n)(?P<indented>(?: {4}(?! *```).*\n)+)"
    return re.sub(f"{fenced}|{indented}", take, text, flags=re.M), blocks


def statements(block: str) -> Iterator[list[str]]:
    """The words of each statement that may concern mergebot. Where a block has prompts, its other lines are output."""
    lines = [line.strip() for line in block.replace("\\\n", " ").splitlines()]
    for line in [line[2:] for line in lines if line.startswith("$ ")] or lines:
        if re.search(r"^export |(^|\s)mergebot ", line):
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words: list[str] = []
            for word in lexer:
                if word in ("|", "&&", "||", ";", "&", ">", ">>", "<"):
                    yield words
                    words = []
                else:
                    words.append(word)
            yield words


def commands(page: Path) -> Iterator[Command]:
    for language, block in split(page.read_text())[1]:
        exported: dict[str, str] = {}
        for words in statements(block) if language in SHELLS else ():
            # `sudo -u mergebot` names the user.
            starts = [i for i, word in enumerate(words) if word == "mergebot" and (i == 0 or words[i - 1] != "-u")]
            before = words[:starts[0]] if starts else words
            if before and before[0] not in WRAPPERS and not ASSIGNMENT.fullmatch(before[0]):
                continue
            assigned = dict(word.split("=", 1) for word in before if ASSIGNMENT.fullmatch(word))
            if before[:1] == ["export"]:
                exported |= assigned
            elif starts and words[starts[0] + 1:] and is_wrapper(before):
                yield Command(words[starts[0] + 1:], exported | assigned)


def is_wrapper(words: list[str]) -> bool:
    """Whether these words run what follows them, as `sudo -u mergebot` does and `sudo systemctl start` does not."""
    return all(word in (*WRAPPERS, "mergebot") or word.startswith("-") or ASSIGNMENT.fullmatch(word) for word in words)


def links(page: Path) -> list[str]:
    """The targets of the links and pictures that stay within the project."""
    prose = re.sub(r"`[^`\n]*`", "", split(page.read_text())[0])
    return [target for target in re.findall(r"\]\(([^)\s]+)\)", prose) if not re.match(r"[a-z]+:", target)]


def anchors(page: Path) -> set[str]:
    """As GitHub and Gitea derive them from the headings."""
    headings = re.findall(r"^#+ (.*)", split(page.read_text())[0], re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
