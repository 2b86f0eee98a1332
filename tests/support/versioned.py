"""Seeded random pairs of version branches, in which every line is tagged, so that the right merge is known."""
from __future__ import annotations

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

OWN, PIN, PLAIN, FRAME = "own", "pin", "plain", "frame"  # a frame line is one that nobody edits

# The source's line and the target's: as the branch names spell them, then as pins do.
VERSIONS = [("25.10", "25.12", "25.10", "25.12"), ("25.12", "26.02", "25.12", "26.2"), ("1.2", "1.3", "1.2", "1.3")]


@dataclass(frozen=True)
class Format:
    path: str
    head: list[str]
    foot: list[str]
    own: str  # a line with the project's version
    pin: str  # a line with a third party's
    plain: str


CHANGELOG = Format("CHANGELOG.md", [], [], "", "- Update lib{tag} to {version} ({note})", "- Fix {tag} ({note})")
FORMATS = [
    Format("requirements.txt", [], [], "acme-{tag}=={version}.*  # {note}", "lib{tag}=={version}.*  # {note}",
           "{tag}  # {note}"),
    Format("module/pom.xml", ["<project>", "  <dependencies>"], ["  </dependencies>", "</project>"],
           '    <dependency name="acme-{tag}" scope="{note}"><version>{version}.0</version></dependency>',
           '    <dependency name="lib{tag}" scope="{note}"><version>{version}.0</version></dependency>',
           "    <{tag}>{note}</{tag}>"),
    Format(".github/workflows/build.yml", ["jobs:", "  build:", "    steps:"], [],
           "      - {{uses: acme/{tag}@branch-{version}, id: {note}}}",
           "      - {{uses: vendor/lib{tag}@v{version}, id: {note}}}", "      - run: {tag} --{note}"),
    Format("src/settings.py", ["def settings():"], ["    return locals()"], '    acme_{tag} = ("{version}.0", {note})',
           '    lib{tag} = ("{version}.0", {note})', "    {tag} = compute({note})"),
    CHANGELOG,
]


@dataclass(frozen=True)
class Line:
    kind: str
    template: str
    tag: str
    version: str = ""
    note: str = ""

    def __str__(self) -> str:
        return self.template.format(tag=self.tag, version=self.version, note=self.note)


def choose(base: str, target: str, source: str) -> str | None:
    """Merges one value three ways; None if the sides contradict each other."""
    return target if source in (base, target) else source if target == base else None


@dataclass(frozen=True)
class File:
    base: list[Line]
    target: list[Line]
    source: list[Line]
    ending: str
    ends_in_newline: bool
    own_version: str  # the target's, as this file spells it
    is_changelog: bool

    def text(self, lines: list[Line]) -> str:
        return self.ending.join(map(str, lines)) + (self.ending if lines and self.ends_in_newline else "")

    def right_lines(self) -> dict[str, set[str]] | None:
        """For each tag that a merge must hold, the ways to write its line. None if only a person can decide."""
        base, target, source = ({line.tag: line for line in side} for side in (self.base, self.target, self.source))
        right = {}
        for tag, line in (source | target).items():
            if tag not in base:  # a new line of the source's may be stale: git would leave it so too
                right[tag] = {str(line), str(replace(line, version=self.own_version) if line.kind == OWN else line)}
            elif tag not in source or tag not in target:
                if line.note != base[tag].note or (line.kind != OWN and line.version != base[tag].version):
                    return None
            else:
                note = choose(base[tag].note, line.note, source[tag].note)
                version = (line.version if line.kind == OWN
                           else choose(base[tag].version, line.version, source[tag].version))
                if note is None or version is None:
                    return None
                right[tag] = {str(replace(line, note=note, version=version))}
        return right

    def fault(self, result: str) -> str | None:
        """What is wrong with this as the merged file, if anything."""
        right = self.right_lines()
        if right is None:
            return "the sides contradict each other"
        if result and result.endswith(self.ending) != self.ends_in_newline:
            return "the final newline changed"
        tag_of = {text: tag for tag, texts in right.items() for text in texts}
        lines = result.removesuffix(self.ending).split(self.ending) if result else []
        if strangers := [line for line in lines if line not in tag_of]:
            return f"invented, stale or brought back: {strangers}"
        tags = [tag_of[line] for line in lines]
        if sorted(tags) != sorted(right):
            return f"lost or doubled: {[tag for tag in right if tags.count(tag) != 1]}"
        for side in self.target, self.source:
            kept = [line for line in side if line.tag in right]
            places = [tags.index(line.tag) for line in kept]
            if self.is_changelog:  # an entry may move within its release
                headings = [tags.index(line.tag) for line in kept if line.kind == FRAME]
                places = [sum(heading <= place for heading in headings) for place in places]
            if places != sorted(places):
                return "the order changed"
        return None


class Case:
    """A base, a target that bumps the project's version and then works on, and a source that works on."""

    def __init__(self, seed: int, number: int) -> None:
        self.rng = random.Random(f"{seed}/{number}")
        self.words: Iterator[str] = ("".join(letters) for letters in itertools.product("bdfgkmpt", "aeiou", repeat=2))
        self.old, self.new, self.old_pin, self.new_pin = self.rng.choice(VERSIONS)
        self.source, self.target = f"branch-{self.old}", f"branch-{self.new}"
        self.files: dict[str, File] = {}
        self.bumped: dict[str, list[Line]] = {}
        for form in self.rng.sample(FORMATS, self.rng.choice([1, 1, 2, 3])):
            self.add_file(form)

    def line(self, form: Format, own_version: str) -> Line:
        kind = self.rng.choices([OWN, PIN, PLAIN], [4 if form.own else 0, 3, 3])[0]
        version = {OWN: own_version, PIN: self.rng.choice([self.old_pin, self.old_pin, "7.4"]), PLAIN: ""}[kind]
        return Line(kind, getattr(form, kind), next(self.words), version, next(self.words))

    def frame(self, texts: list[str]) -> list[Line]:
        return [Line(FRAME, text, next(self.words)) for text in texts]

    def edit(self, form: Format, before: list[Line], own_version: str, upgrades: list[str], count: int) -> list[Line]:
        lines = list(before)
        for _ in range(count):
            first = len(form.head) + (form is CHANGELOG)
            at = self.rng.randint(first, len(lines) - len(form.foot))
            how = self.rng.choice(["insert", "change", "change", "delete"])
            if how == "insert" or at == len(lines) or lines[at].kind == FRAME:
                lines.insert(at, self.line(form, own_version))
            elif how == "delete":
                del lines[at]
            elif lines[at].kind == PIN and self.rng.random() < 0.6:
                lines[at] = replace(lines[at], version=self.rng.choice(upgrades))
            else:
                lines[at] = replace(lines[at], note=next(self.words))
        return lines

    def add_file(self, form: Format) -> None:
        old, new = (self.old, self.new) if "branch-" in form.own else (self.old_pin, self.new_pin)
        body = [self.line(form, old) for _ in range(self.rng.randint(2, 9))]
        base = self.frame(form.head) + body + self.frame(form.foot)
        if form is CHANGELOG:
            base = self.frame([f"# acme {self.old}.0"]) + base
            bumped = self.frame([f"# acme {self.new}.0"]) + [self.line(form, new)] + base
        else:
            bumped = [replace(line, version=new) if line.kind == OWN else line for line in base]
        self.bumped[form.path] = bumped
        # A third party that the target takes to its own new number cannot be told from the project: none is.
        self.files[form.path] = File(
            base, target=self.edit(form, bumped, new, ["8.1", "9.6"], self.rng.choice([0, 0, 1, 2])),
            source=self.edit(form, base, old, ["8.1", self.old_pin, self.new_pin], self.rng.randint(1, 3)),
            ending=self.rng.choice(["\n", "\n", "\r\n"]), ends_in_newline=self.rng.random() < 0.75, own_version=new,
            is_changelog=form is CHANGELOG)

    def trees(self) -> dict[str, dict[str, str]]:
        """The files of the four commits: base, bump, target and source."""
        def tree(version: str, sides: dict[str, list[Line]]) -> dict[str, str]:
            return {"VERSION": f"{version}.0\n"} | {path: self.files[path].text(lines) for path, lines in sides.items()}

        return {"base": tree(self.old, {path: file.base for path, file in self.files.items()}),
                "bump": tree(self.new, self.bumped),
                "target": tree(self.new, {path: file.target for path, file in self.files.items()}),
                "source": tree(self.old, {path: file.source for path, file in self.files.items()})}
