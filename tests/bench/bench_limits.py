"""Feeds the binary input far past its limits, or as awkward as they allow, under the caps of workloads.py:
`bench_limits.py BUILD_DIR [WORDS]`, which picks cases by name. Each run has to end by itself, and say why."""
from __future__ import annotations

import gzip
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

from bench.workloads import MEGABYTES, SECONDS, SOURCE, TARGET, Bench, each, new_bench
from standin import GitHub
from support.index import Index, Reply

MB = 1_000_000
Prepare = Callable[[Bench], list[str]]


@dataclass(frozen=True)
class Case:
    name: str
    prepare: Prepare
    says: str


def fill(piece: str, size: int = 2 * MB) -> str:
    """By default, nearly the largest manifest that is read."""
    return piece * (size // len(piece))


def config(make: Callable[[], str]) -> Prepare:
    return lambda bench: bench.sweep({}, make())


def manifest(path: str, make: Callable[[], str]) -> Prepare:
    return lambda bench: bench.block({path: make(), "other/requirements.txt": "demo\n"})


def conflict(path: str, make: Callable[[str], str]) -> Prepare:
    """`make` is given a word that differs on each side."""
    return lambda bench: bench.conflict(path, make("base"), make("target"), make("source"))


def beside_version(path: str, template: str, make: Callable[[], str]) -> Prepare:
    """A conflict that the rules settle, in a file that has what `make` returns for DATA."""
    def prepare(bench: Bench) -> list[str]:
        text = template.replace("DATA", make())
        return bench.conflict(path, *(text.replace("PIN", pin) for pin in
                                      ["core==25.10.*", "core==25.12.*", "core==25.10.* ; os"]))
    return prepare


def registry(kind: str, make: Callable[[], Reply]) -> Prepare:
    page, rule, files = {
        "pypi": ("/simple/demo/", "demo", {"requirements.txt": "demo\n"}),
        "npm": ("/npm/demo", "demo", {"package.json": '{"dependencies": {"demo": "*"}}'}),
        "conda": ("/conda/noarch/repodata.json.zst", "demo", {"environment.yml": "dependencies: [demo]\n"}),
        "maven": ("/maven/g/demo/maven-metadata.xml", "g:demo", {"pom.xml": pom("", "<version>[1,)</version>")}),
    }[kind]

    def prepare(bench: Bench) -> list[str]:
        index = bench.keep(Index(bench.directory))
        index.canned[page] = make()
        bench.env |= index.env
        bench.sweep(files, f"compat:\n  rules:\n    - {{block: '{rule}>=2', reason: breaks}}\n")
        return ["sweep", "--dry-run"]
    return prepare


def forge(make: Callable[[], Reply]) -> Prepare:
    def prepare(bench: Bench) -> list[str]:
        github = bench.keep(GitHub(bench.directory / "github"))
        bench.forward({}, {}, {"fix.txt": "fixed\n"})
        bench.repo.git("push", "--all", str(github.create_repo("acme/app").git_dir))
        reply = make()
        github.fail("GET", "/repos/", status=200, times=100, headers=reply.headers, body=reply.body)
        bench.env |= {"MERGEBOT_FORGE": "github", "MERGEBOT_FORGE_URL": github.url, "GH_TOKEN": github.token}
        return ["--repo", "acme/app", "forward", SOURCE, "--to", TARGET]
    return prepare


def gzipped(megabytes: int) -> Reply:
    return Reply(gzip.compress(b" " * megabytes * MB, 1), headers={"Content-Encoding": "gzip"})


def zstd(text: str) -> Reply:
    return Reply(subprocess.check_output(["zstd", "-c"], input=text.encode()))


def pom(doctype: str, fields: str, rest: str = "") -> str:
    return (f"{doctype}<project>{rest}<dependencies><dependency><groupId>g</groupId><artifactId>demo</artifactId>"
            f"{fields}</dependency></dependencies></project>")


def entities() -> str:
    """&e9; stands for a billion elements. The comment lets a limit that goes by the file's size allow more."""
    return ('<!DOCTYPE project [<!ENTITY e0 "<a/>">' + each(9, lambda n: f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">') +
            f"]><!--{fill('x', MB)}-->")


def aliases() -> str:
    return "a0: &a0 [x]\n" + each(30, lambda n: f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n")


def plant(bench: Bench, branch: str, name: str, levels: int, width: int) -> None:
    """Adds to `branch` a tree that lists one subtree `width` times on each level, with a file `name` at the bottom."""
    git = bench.repo.git
    tree = git("mktree", stdin=f"100644 blob {git('hash-object', '-w', '--stdin', stdin=b'demo')}\t{name}\n".encode())
    for _ in range(levels):
        tree = git("mktree", stdin=each(width, lambda n: f"040000 tree {tree}\td{n}\n").encode())
    root = git("mktree", stdin=f"{git('ls-tree', branch)}\n040000 tree {tree}\tplanted\n".encode())
    bench.repo.branch(branch, git("commit-tree", root, "-p", branch, "-m", "Add a tree"))


def block_in_tree(name: str) -> Prepare:
    def prepare(bench: Bench) -> list[str]:
        arguments = bench.block({"README": ""})
        plant(bench, "main", name, 10, 10)
        return arguments
    return prepare


def forward_of_tree(bench: Bench) -> list[str]:
    arguments = bench.forward({}, {}, {"fix.txt": "fixed\n"})
    plant(bench, SOURCE, "a.txt", 10, 10)
    plant(bench, TARGET, "b.txt", 10, 10)
    return arguments


def deep_paths(bench: Bench) -> list[str]:
    return bench.conflict("d/" * 2000 + "a.txt", "base\n", "target\n", "source\n")


def costly_branch_pattern(bench: Bench) -> list[str]:
    bench.sweep({}, "branches:\n  pattern: '(?<version>(a+)+)[bc]'\n")
    bench.repo.branch("a" * 60, "main")
    return ["status"]


def costly_rewrite(bench: Bench) -> list[str]:
    rules = "release:\n  rewrite:\n    - {files: data.txt, find: '[ab]*a[ab]*[cd]', replace: x}\n"
    data = fill("a" * 900 + "\n", 4 * MB)
    bench.repo.commit("main", {"VERSION": "25.12.00\n", "mergebot.yml": rules, "data.txt": data})
    bench.repo.branch(TARGET, "main")
    return ["release", "cut", "26.02", "--dry-run"]


def costly_log_pattern(bench: Bench) -> list[str]:
    (bench.directory / "mergebot.yml").write_text("triage:\n  infrastructure: ['[ab]*a[ab]*[cd]']\n")
    log = fill("a" * 60_000 + "\n", 20 * MB) + "NameError: no name\n"
    return [*bench.diagnose(log), "--config", str(bench.directory / "mergebot.yml")]


def many_conflicts(bench: Bench) -> list[str]:
    return bench.forward(*({f"d{n % 100}/f{n}": f"{side}\n" for n in range(10_000)} for side in "abc"))


TOO_LARGE, TOO_DEEP = "and the limit is", "nested deeper than the limit"
EDITED = "2 edits"  # the rule, and the manifest beside the awkward file
CASES = [
    Case("configuration, 100 MB", config(lambda: fill("# comment\n", 100 * MB)), "limit"),
    Case("configuration, nesting", config(lambda: "a: " + "[" * 200_000), TOO_DEEP),
    Case("configuration, aliases", config(aliases), "aliases make the file too large"),
    Case("pattern, on a branch's name", costly_branch_pattern, "gave up"),
    Case("pattern, on a file", costly_rewrite, "gave up"),
    Case("pattern, on a log", costly_log_pattern, "NameError"),
    Case("log, a line of 200 MB", lambda bench: bench.diagnose(fill("x", 200 * MB) + "\nNameError: a\n"), "NameError"),
    Case("argument, a range", lambda bench: ["match", "conda", "(" * 100_000, "1"], "longer than 8192 bytes"),
    Case("argument, a version", lambda bench: ["match", "pep440", "<2", "1." * 50_000], "longer than 1024 bytes"),

    Case("tree, 10 billion manifests", block_in_tree("requirements.txt"), "too deep or too large"),
    Case("tree, 10 billion directories", block_in_tree("a.txt"), "too deep or too large"),
    Case("tree, 10 billion paths in a merge", forward_of_tree, "paths differ"),
    Case("tree, 2,000 levels", deep_paths, "nest more than 1024 deep"),

    Case("manifest, 100 MB", manifest("requirements.txt", lambda: fill("demo\n", 100 * MB)), TOO_LARGE),
    Case("manifest, dependencies",
         manifest("requirements.txt", lambda: fill("demo\n")), "more than 20000 dependencies"),
    Case("manifest, namesakes", manifest("requirements.txt", lambda: "demo\n" * 20_000), "more than 500 times"),
    Case("manifest, a long range",
         manifest("requirements.txt", lambda: "demo>=1" + ",!=1.1" * 1000), "longer than 2000"),
    Case("manifest, a long version", manifest("requirements.txt", lambda: "demo>=" + "1." * 500 + "1\n"), "3 edits"),
    Case("manifest, YAML nesting", manifest("env.yml", lambda: "dependencies: [demo, " + fill("[")), TOO_DEEP),
    Case("manifest, YAML aliases", manifest("env.yml", lambda: aliases() + "dependencies: *a30\n"), EDITED),
    Case("manifest, YAML keys", manifest("env.yml", lambda: f"dependencies: [demo]\na: {('{' + 'k' * 200 + ': ') * 60}"
                                                            f"[{fill('a,')}]{'}' * 60}"), "under long keys"),
    Case("manifest, XML entities", manifest("pom.xml", lambda: pom(entities(), "&e9;")), "amplification"),
    Case("manifest, XML nesting", manifest("pom.xml", lambda: pom("", "", f"<properties>{'<a>' * 140_000}"
                                                                          f"{'</a>' * 140_000}</properties>")), EDITED),
    Case("manifest, XML fields", manifest("pom.xml", lambda: pom("", fill("<version>1</version>"))), EDITED),
    Case("manifest, JSON nesting", manifest("package.json", lambda: '{"demo":' + fill("[")), TOO_DEEP),
    Case("manifest, JSON values", manifest("package.json", lambda: f'{{"demo":[{fill("{},")}0]}}'), "too many values"),
    Case("manifest, TOML nesting", manifest("pyproject.toml", lambda: "demo" + fill(".a")), "nested too deeply"),
    Case("manifest, Python nesting", manifest("setup.py", lambda: "demo" + fill("[")), "nested too deeply"),
    Case("manifest, Python steps", manifest("setup.py", lambda: "demo = {" + fill('"install_requires": ') + "1}"),
         "steps to follow"),
    Case("manifest, shell words", manifest("a.sh", lambda: "install " + fill("a ")), EDITED),
    Case("manifest, shell variables", manifest("a.sh", lambda: "# install\n" + fill("$PIP ")), EDITED),
    Case("manifest, shell here-documents",
         manifest("a.sh", lambda: each(100_000, lambda n: f"install <<E{n}\n")), EDITED),
    Case("manifest, Docker here-documents", manifest("Dockerfile", lambda: fill("RUN a <<END\n")), EDITED),
    Case("lock file, JSON values", manifest("package-lock.json", lambda: f'{{"a":[{fill("{},", 16 * MB)}0]}}'), EDITED),
    Case("lock file, TOML keys", manifest("uv.lock", lambda: each(150_000, lambda n: f"k{n}{'.a' * 45}=1\n")), EDITED),
    Case("lock file, versions", manifest("yarn.lock", lambda: each(500_000, lambda n: f"demo@1:\n version 1.0.{n}\n")),
         EDITED),

    Case("conflict, 50 MB", conflict("a.txt", lambda side: side + fill("x", 50 * MB)), TOO_LARGE),
    Case("conflict, lines",
         conflict("a.txt", lambda side: side + "\n" + each(MB, lambda n: f"{n}\n")), "250,000 lines"),
    Case("conflict, a long hunk", conflict("a.txt", lambda side: side + fill(" 25.10", 8 * MB)), "limit of 512 KiB"),
    Case("conflict, versions", conflict("a.txt", lambda side: side + fill(" 25.10", MB // 2)), "2,000 versions"),
    Case("conflict, words", conflict("a.txt", lambda side: fill("a,", MB // 2) + side), "conflict in a.txt"),
    Case("conflict, 10,000 files", many_conflicts, "more than 2,000 files"),
    Case("conflict, beside a line of versions",
         beside_version("a.txt", "PIN\n\n\n\nDATA\n", lambda: fill(" 25.10", 8 * MB)),
         "settled"),
    Case("conflict, beside JSON values", beside_version("a.json", '["PIN",\n\n\n\nDATA0]', lambda: fill("{},", 8 * MB)),
         "too many values"),
    Case("conflict, in a changelog with open comments",
         conflict("CHANGES.md", lambda side: f"## 1.0\n- {side}\n" + "<!--\n" * 200_000), "conflict in CHANGES.md"),

    Case("registry, a page of 100 MB", registry("pypi", lambda: Reply(b" " * 100 * MB)), "larger than the limit"),
    Case("registry, 200 MB gzipped", registry("npm", lambda: gzipped(200)), "larger than the limit"),
    Case("registry, JSON values", registry("npm", lambda: Reply(b"[" + b"{}," * 20 * MB + b"0]")), "too many values"),
    Case("registry, links", registry("pypi", lambda: Reply(b"<a>" * 20 * MB, "text/html")), "200,000 links"),
    Case("registry, XML entities", registry("maven", lambda: Reply(f"{entities()}<a>&e9;</a>".encode())),
         "is not that artifact's"),
    Case("registry, a conda record", registry("conda", lambda: zstd('{"packages": {"a": [' + fill("{},", 100 * MB))),
         "1 MiB a record"),
    Case("forge, 200 MB gzipped", forge(lambda: gzipped(200)), "larger than the limit"),
    Case("forge, JSON values", forge(lambda: Reply(b"[" + b"{}," * 10 * MB + b"0]")), "too many values"),
    Case("forge, headers", forge(lambda: Reply(headers={f"X-{n}": "x" * 1000 for n in range(1000)})), "headers"),
]


def main(build: str, words: str = "") -> int:
    print(f"limits, each under caps of {MEGABYTES:,} MB of address space and {SECONDS} s of processor:")
    missed = False
    for case in (case for case in CASES if words in case.name):
        with new_bench(build) as bench:
            usage = bench.run(case.prepare(bench))
        holds = usage.code <= 3 and case.says in usage.output
        missed |= not holds
        print(f"  {case.name}: {usage.seconds:.2f} s, {usage.megabytes:.0f} MB, exit {usage.code}"
              f"{'' if holds else f' MISSED: {usage.output[-400:]!r}'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
