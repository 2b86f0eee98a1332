"""How `mergebot release cut` rewrites the version, by history and by the configuration."""
OLD, NEW, NEXT = "release/1.3", "release/1.4", "release/1.5"


def project(line, companion):
    return {"pyproject.toml": f'[project]\r\nname = "acme"\r\nversion = "{line}.0"\r\n'
                              f'dependencies = ["kit=={line}.*", "ucx==0.{companion}.*", "six==1.4.0"]\r\n',
            "docs/index.md": f"The manual of {line}. Plugins came in 1.4.\n",
            "CHANGELOG.md": "## 1.4.0\n"}


def build(repo, extra):
    repo.commit(OLD, project("1.2", 7) | extra, "Start")
    repo.commit(OLD, project("1.3", 8), "Open 1.3")
    repo.commit(NEW, {"work.txt": "early\n"}, start=OLD)
    repo.commit("bump", project("1.4", 9), "Open 1.4", start=NEW)
    repo.commit(NEW, {"work.txt": "meanwhile\n"})
    repo.merge(NEW, "bump")
    repo.commit(NEW, {"work.txt": "late\n"})
    repo.git("symbolic-ref", "HEAD", f"refs/heads/{NEW}")


def cut(bot):
    return bot.run("--json", "release", "cut", "1.5")


def changed(repo, before, after):
    return repo.git("diff", "--name-only", before, after).split()


def test_what_the_last_bumps_stepped_steps_again_and_the_rest_is_listed(repo, bot):
    build(repo, {"logo.bin": "\0acme==1.4.0"})

    run = cut(bot)

    assert run.code == 0
    assert {path: repo.read(NEXT, path) for path in project("", 0)} == project("1.5", 10)
    assert changed(repo, NEW, NEXT) == ["docs/index.md", "pyproject.toml"]
    assert [(left["path"], left["line"]) for left in run.json["left"]] == [
        ("CHANGELOG.md", 1), ("docs/index.md", 1), ("pyproject.toml", 4)]


RULES = r"""release:
  ignore: [docs/]
  rewrite:
    - {files: '*.py', find: '^INFO = \(.*\)$', replace: 'INFO = ({major}, {minor})'}
"""


def test_rules_add_to_what_is_detected(repo, bot):
    build(repo, {"mergebot.yml": RULES, "info.py": "INFO = (1, 4)\n", "info.txt": "INFO = (1, 4)\n"})

    assert cut(bot).code == 0

    assert changed(repo, NEW, NEXT) == ["info.py", "pyproject.toml"]
    assert repo.read(NEXT, "info.py") == "INFO = (1, 5)\n"


def test_rules_replace_what_is_detected(repo, bot):
    rule = """    - {find: '^(version = ")[^"]+', replace: '$1{version}'}\n  detect: off\n"""
    build(repo, {"mergebot.yml": RULES + rule})

    assert cut(bot).code == 0

    assert repo.read(NEXT, "pyproject.toml") == project("1.4", 9)["pyproject.toml"].replace('"1.4.0"', '"1.5.0"')


def test_a_rule_that_runs_away_stops_the_cut(repo, bot):
    build(repo, {"mergebot.yml": "release: {rewrite: [{find: '(a+)+$', replace: b}]}", "a.txt": "a" * 60 + "!"})

    run = bot.run("release", "cut", "1.5")

    assert run.code == 2 and "rule 1 of 'release.rewrite', in 'a.txt'" in run.stderr
    assert NEXT not in repo.branches()


def test_refs_to_main_move_where_the_last_release_branch_moved_them(repo, bot):
    def workflow(ref):
        return {"ci.yml": f"branches: [main]\nuses: org/flows/a.yml@{ref}\nuses: org/actions/b@main\n"}
    repo.commit("main", workflow("main") | {"VERSION": "1.3.0\n", "app.c": "int main;\n"})
    repo.commit(OLD, workflow(OLD), start="main")
    repo.commit("main", {"VERSION": "1.4.0\n", "new.yml": "uses: org/flows/c.yml@main\n"})

    assert bot.run("release", "cut").code == 0

    assert changed(repo, f"{NEW}^", NEW) == ["ci.yml", "new.yml"]
    assert repo.read(NEW, "ci.yml") == workflow(NEW)["ci.yml"]
