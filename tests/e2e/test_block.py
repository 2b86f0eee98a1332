"""`block` and `unblock`: from a rule to pins on each branch, their way forward, and back to the former bytes."""
import random
import re

import pytest

CONFIG = ".github/mergebot.yml"
OLD, MIDDLE, NEW = "branch-25.08", "branch-25.10", "main"


def block(bot, requirement, *args):
    return bot.run("--json", "block", requirement, "--reason", "it breaks", *args)


def unblock(bot, package, *args):
    return bot.run("--json", "unblock", package, *args)


def land(repo, result, squash=False):
    """Merges a proposal as a person would. A squash keeps only its title."""
    assert result["status"] == "proposed", result
    target, commit = result["target"], result["commit"]
    if squash:
        tree = repo.merged_tree(target, commit)
        repo.branch(target, repo.git("commit-tree", tree, "-p", target, "-m", repo.message(commit).splitlines()[0]))
    else:
        repo.merge(target, commit)
    for name in repo.git("for-each-ref", "--format=%(refname)", "--points-at", commit).split():
        repo.git("update-ref", "-d", name)


def changed(repo, result):
    return repo.git("diff", "--name-only", result["target"], result["commit"]).split()


def test_a_broken_release_is_capped_once_and_an_older_exact_pin_is_left(repo, bot):
    tip = repo.commit("main", {"setup.py": 'BASE = ["jax>=0.2.9", "numpy"]\nsetup(install_requires=BASE)\n',
                               "tested/requirements.txt": "jax==0.3.14\n",
                               "ci/install.sh": 'pip install "jax==$VERSION"\n'})
    details = ("--link", "https://example.com/1", "--review", "2030-01-31")

    first, again = block(bot, "jax>=0.3.15", *details), block(bot, "jax>=0.3.15", *details)

    assert (first.code, repo.tip("main"), again.result) == (0, tip, first.result)
    assert changed(repo, first.result) == [CONFIG, "setup.py"]
    assert '["jax>=0.2.9,<0.3.15", "numpy"]' in repo.read(first.result["commit"], "setup.py")
    assert "ci/install.sh:1: jax cannot be edited" in first.result["reason"]
    assert repo.read(first.result["commit"], CONFIG) == (
        'compat:\n  rules:\n    - block: jax>=0.3.15\n      reason: it breaks\n      link: https://example.com/1\n'
        '      review: "2030-01-31"\n')
    land(repo, first.result)
    assert block(bot, "jax>=0.3.15").statuses == ["up-to-date"]


def test_one_bad_series_is_excluded_only_while_the_other_range_allows_the_clash(repo, bot):
    manifest = ('[project]\nname = "a"\n[project.optional-dependencies]\n'
                'dev = ["transformers>=4.44", "torch==2.1.1"]\ndocs = [\n  "transformers",  # any\n]\n')
    repo.commit(MIDDLE, {"pyproject.toml": manifest})
    repo.commit(NEW, {"pyproject.toml": manifest.replace("==2.1.1", ">=2.6"),
                      CONFIG: f"branches:\n  list: [{MIDDLE}]\n  last: main\n"}, start=MIDDLE)

    old, new = block(bot, "transformers==4.52.*", "--when", "torch<2.5").results

    assert repo.read(old["commit"], "pyproject.toml") == manifest.replace(
        ">=4.44", ">=4.44,!=4.52.*").replace('"transformers",', '"transformers!=4.52.*",')
    assert (changed(repo, old), changed(repo, new)) == (["pyproject.toml"], [CONFIG])


def test_a_driver_caps_only_the_compiler_of_its_cuda_major(repo, bot):
    repo.commit("main", {"requirements.txt": "jax[cuda12]\nnvidia-cudnn-cu12\nnvidia-cuda-nvcc-cu11\n",
                         CONFIG: 'compat:\n  rules:\n    - cuda-driver: "550.54.14"\n'})

    result = bot.run("--json", "sweep", "--offline").result

    assert changed(repo, result) == ["constraints.txt"]
    assert repo.read(result["commit"], "constraints.txt") == "nvidia-cuda-nvcc-cu12<12.5  # added by mergebot\n"


@pytest.mark.parametrize("line", ["jax==0.4.1", "jax @ https://example.com/jax.whl"])
def test_an_impossible_edit_is_a_conflict_that_names_its_line(repo, bot, line):
    repo.commit("main", {"requirements.txt": f"numpy\n{line}\n"})

    run = block(bot, "jax>=0.4")

    assert (run.code, run.result["status"], run.result["commit"]) == (1, "conflict", None)
    assert "requirements.txt:2: jax" in run.result["reason"]
    assert list(repo.branches()) == ["main"]


@pytest.mark.parametrize("files, requirement, path, entry", [
    ({"constraints.txt": "# ours\nsix<2"}, "ptxas>=12.5", "constraints.txt", "ptxas<12.5"),
    ({CONFIG: "compat:\n  constraints: ci/limits\n  rules: []\n"}, "ptxas>=12.5", "ci/limits", "ptxas<12.5"),
    ({"package.json": '{\n  "dependencies": {\n    "a": "^1.0.0"\n  }\n}\n'}, "ms>=3", "package.json", '"ms": "<3'),
])
def test_an_unnamed_package_gets_an_entry_that_unblock_removes(repo, bot, files, requirement, path, entry):
    original = repo.commit("main", files)

    land(repo, block(bot, requirement).result)

    assert entry in repo.read("main", path)
    assert repo.tree(unblock(bot, requirement.split(">")[0]).result["commit"]) == repo.tree(original)


def test_it_says_so_where_an_unnamed_package_has_no_place(repo, bot):
    repo.commit("main", {"requirements.txt": "numpy\n"})

    result = block(bot, "jax>=1").result

    assert changed(repo, result) == [CONFIG]
    assert "no manifest names jax" in result["reason"] and "compat.constraints" in result["reason"]


def test_aliases_count_and_ignored_paths_do_not(repo, bot):
    repo.commit("main", {"requirements.txt": "acme-gpu\n", "old/requirements.txt": "acme\n",
                         CONFIG: "compat:\n  aliases:\n    acme: [acme-gpu]\n  ignore: [old/]\n"})

    assert changed(repo, block(bot, "acme>=2").result) == [CONFIG, "requirements.txt"]


def test_unblock_leaves_peoples_caps_and_other_rules_and_follows_later_changes(repo, bot):
    repo.commit("main", {"requirements.txt": "jax>=0.1\n", "own/requirements.txt": "jax>=0.1\n",
                         "a/requirements.txt": "jax>=0.1,<1\n", "b/requirements.txt": "jax>=0.1\n"})
    repo.commit("main", {"own/requirements.txt": "jax>=0.1,<0.5\n"}, "Cap jax")
    land(repo, block(bot, "jax>=0.5").result, squash=True)
    land(repo, block(bot, "jax==0.3.1").result)
    repo.commit("main", {"a/requirements.txt": None, "moved/requirements.txt": repo.read("main", "a/requirements.txt"),
                         "b/requirements.txt": repo.read("main", "b/requirements.txt").replace(">=0.1", ">=0.2")})

    result = unblock(bot, "jax>=0.5").result

    def clauses(directory):
        return set(repo.read(result["commit"], f"{directory}requirements.txt").strip()[len("jax"):].split(","))
    assert clauses("") == {">=0.1", "!=0.3.1"}
    assert clauses("own/") == {">=0.1", "!=0.3.1", "<0.5"}
    assert clauses("moved/") == {">=0.1", "!=0.3.1", "<1"}
    assert clauses("b/") == {">=0.2", "!=0.3.1"}
    assert re.findall("block: (.*)", repo.read(result["commit"], CONFIG)) == ["jax==0.3.1"]


def manifest_of(version, floor):
    return f'[project]\nname = "app"\nversion = "{version}"\ndependencies = ["jax>={floor}"]\n'


@pytest.fixture
def chain(repo):
    repo.commit(OLD, {"pyproject.toml": manifest_of("25.08.00", "0.2,<1")})
    repo.commit(MIDDLE, {"pyproject.toml": manifest_of("25.10.00", "0.3,<2")}, start=OLD)
    repo.commit(NEW, {"pyproject.toml": manifest_of("25.12.00", "0.4"),
                      CONFIG: f"branches:\n  list: [{OLD}, {MIDDLE}]\n  last: main\n  flow: chain\n"}, start=MIDDLE)
    return {name: repo.tree(name) for name in (OLD, MIDDLE, NEW)}


@pytest.mark.parametrize("order, squash", [((0, 1, 2), True), ((2, 1, 0), False), ((1, 0, 2), True)])
def test_pins_and_their_lifting_go_forward_in_any_order(repo, bot, chain, order, squash):
    def land_and_forward(run):
        assert [result["target"] for result in run.results] == [OLD, MIDDLE, NEW]
        for index in order:
            land(repo, run.results[index], squash)
            forward = bot.forward(OLD)
            assert forward.code == 0, forward.stdout

    land_and_forward(block(bot, "jax>=0.5"))
    assert [repo.read(name, "pyproject.toml") for name in chain] == [
        manifest_of("25.08.00", "0.2,<0.5"), manifest_of("25.10.00", "0.3,<0.5"), manifest_of("25.12.00", "0.4,<0.5")]

    land_and_forward(unblock(bot, "jax"))
    assert {name: repo.tree(name) for name in chain} == chain


def test_a_pin_and_its_lifting_go_forward_beside_the_projects_version(repo, bot, chain):
    repo.commit(MIDDLE, {"pyproject.toml": manifest_of("25.10.00", "0.2,<1")})

    for command, floor in ((block, "0.2,<0.5"), (unblock, "0.2,<1")):
        land(repo, command(bot, "jax>=0.5", "--branch", OLD).result)

        assert bot.forward(OLD, "--to", MIDDLE).statuses == ["resolved"]
        assert repo.read(MIDDLE, "pyproject.toml") == manifest_of("25.10.00", floor)


def test_a_pin_hides_no_real_conflict(repo, bot, chain):
    land(repo, block(bot, "jax>=0.5", "--branch", OLD).result)
    repo.commit(OLD, {"pyproject.toml": manifest_of("25.08.00", "0.2.5,<0.5")})

    run = bot.forward(OLD)

    assert (run.code, repo.tree(MIDDLE)) == (1, chain[MIDDLE])


def test_a_block_on_one_branch_is_lifted_without_a_rule(repo, bot, chain):
    land(repo, block(bot, "jax>=0.5", "--branch", OLD).result, squash=True)

    run = unblock(bot, "jax")

    assert run.statuses == ["proposed", "up-to-date", "up-to-date"]
    assert repo.tree(run.results[0]["commit"]) == chain[OLD]


def test_each_branch_gets_one_pull_request_whose_words_stay_text(origin, hosted, hosted_bot):
    origin.commit("branch-25.10", {"requirements.in": "jax\n", "pyproject.toml": manifest_of("1", "0.2"),
                                   "uv.lock": '[[package]]\nname = "jax"\nversion = "0.5.1"\n'})
    origin.merge("branch-25.12", "branch-25.10")
    arguments = ("--json", "block", "jax>=0.5", "--reason", "ask @someone, fixes #1\n# `now`")
    assert hosted_bot.run(*arguments, "--dry-run").statuses == ["proposed", "proposed"] and not hosted.pulls

    first, again = hosted_bot.run(*arguments), hosted_bot.run(*arguments)

    assert (first.code, again.results) == (0, first.results)
    assert [(pull.base, pull.title) for pull in hosted.pulls] == [
        (name, f"Block `jax>=0.5` on {name} [mergebot]") for name in ("branch-25.10", "branch-25.12")]
    assert "`` ask @someone, fixes #1\\n# `now` ``" in hosted.pulls[0].body
    assert "uv.lock: holds jax 0.5.1; refresh it with: uv lock" in hosted.pulls[0].body
    assert not re.search(r"@someone|#1", origin.message(first.results[0]["commit"]))

    hosted.merge_pull(hosted.pulls[0].number, "squash")
    assert unblock(hosted_bot, "jax").statuses == ["proposed", "up-to-date"]
    assert [pull.state for pull in hosted.pulls] == ["closed", "closed", "open"]


@pytest.mark.parametrize("arguments, message", [
    (["block", "jax>=1"], "--reason"),
    (["block", "jax>=1", "--reason", "x", "--link", "example.com"], "https://"),
    (["block", "jax>=1", "--reason", "x", "--review", "2030-02-30"], "YYYY-MM-DD"),
    (["block", "jax>=1", "--reason", "x", "--branch", "nope"], "does not exist"),
    (["unblock", "jax"], "no rule blocks 'jax'"),
])
def test_wrong_usage_changes_nothing(repo, bot, arguments, message):
    repo.commit("main", {"requirements.txt": "jax\n"})

    run = bot.run(*arguments)

    assert (run.code, list(repo.branches())) == (2, ["main"])
    assert message in run.stderr


PIP = ["", ">=1", ">=1.2,<9", "<9,>=1", "~=2.0", ">=1,!=1.5", "<=8"]
CONDA = ["", ">=1", ">=1.2,<9.0a0", "=2", "=2.*"]
FORMATS = {  # path: (text, ranges)
    "requirements.txt": ("six\n@N[extra]@R ; python_version > '3'  # why\n", PIP + [" >= 1.2, < 9"]),
    "pyproject.toml": ("[project]\nname = 'a'\ndependencies = [\n  '@N@R',\n]\n"
                       "[build-system]\nrequires = [\"@N@R\"]\n", PIP),
    "poetry/pyproject.toml": ('[tool.poetry.dependencies]\n@N = "@R"\n', ["*", "^2.0", ">=1,<9"]),
    "setup.cfg": ("[options]\ninstall_requires =\n    @N@R\n    six\n", PIP),
    "setup.py": ("setup(install_requires=['six', \"@N@R\"])\n", PIP),
    "environment.yml": ("dependencies:\n  - conda-forge::demo@R\n  - pip:\n    - @N@R\n", CONDA),
    "flow/environment.yml": ("dependencies: [six, demo@R]\n", ["", ">=1"]),
    "meta.yaml": ("{% set v = 1 %}\nrequirements:\n  run:\n    - demo@R  # [linux]\n", ["", " >=1", " >=1.2,<9.0a0"]),
    "recipe.yaml": ("requirements:\n  run:\n    - demo@R\n", ["", " >=1"]),
    "conda_build_config.yaml": ('demo:\n  - "@R"\n', [">=1", ">=1.2,<9.0a0"]),
    "dependencies.yaml": ("files:\n  all:\n    output: conda\n    includes: [run]\ndependencies:\n  run:\n    common:\n"
                          "      - output_types: [conda, pyproject]\n"
                          "        packages:\n          - &d demo@R\n", CONDA),
    "Dockerfile": ("FROM scratch\nRUN pip install six \\\n  @N && pip install '@N@R'\n", PIP),
    "ci/install.sh": ("conda install demo\nuv pip install @N \"@N@R\"\n", PIP),
    "package.json": ('{\n  "dependencies": {\n    "demo": "@R"\n  }\n}\n',
                     ["*", "^2.0.0", ">=1.0.0 <9", "^1.0.0 || ^2.1.0"]),
    "pom.xml": ("<project>\n<dependencies><dependency>\n<groupId>org.acme</groupId><artifactId>lib</artifactId>\n"
                "<version>@R</version>\n</dependency></dependencies>\n</project>\n", ["[1,)", "[1.2,9)"]),
}
WORKFLOW = ("jobs:\n  a:\n    steps:\n      - run: pip install @N '@N@R'\n", PIP)


@pytest.mark.parametrize("seed, releases", enumerate([">=2.5", "==2.5.0", ">2.5.1"]))
def test_every_format_gets_the_same_pins_however_it_is_saved_and_gets_its_bytes_back(repo, bot, seed, releases):
    rng = random.Random(seed)
    formats = {f"p{i}/@S/{path}": form for i in range(3) for path, form in FORMATS.items()}
    formats |= {f".github/workflows/w{i}-@S.yml": WORKFLOW for i in range(3)}
    plain = {path: re.sub("@[NR]", lambda m: rng.choice(ranges if m[0] == "@R" else ["demo", "Demo", "DEMO"]), text)
             for path, (text, ranges) in formats.items()}
    savings = {"lf": lambda text: text, "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n")}
    original = repo.commit("main", {path.replace("@S", name): save(text)
                                    for path, text in plain.items() for name, save in savings.items()})

    for package in ("demo", "org.acme:lib"):
        land(repo, block(bot, package + releases).result, squash=rng.random() < 0.5)

    assert len(repo.git("diff", "--name-only", original, "main").split()) == 2 * len(plain) + 1
    repo.git("--work-tree", str(bot.home), "checkout", "main", "--", ".")
    for path in plain:
        pinned = {name: (bot.home / path.replace("@S", name)).read_bytes().decode() for name in savings}
        assert pinned["crlf"] == savings["crlf"](pinned["lf"]), path
    for package in ("demo", "org.acme:lib"):
        land(repo, unblock(bot, package).result)
    assert repo.git("diff", original, "main") == ""


@pytest.mark.parametrize("stays, goes, name", [("pypi:redis>=5", "npm:redis>=4.5", "npm:redis"),
                                               ("cupy>=14", "cupy-cuda11x==13.1", "cupy-cuda11x")])
def test_unblock_lifts_only_the_block_that_is_named(repo, bot, stays, goes, name):
    repo.commit("main", {"requirements.txt": "redis\ncupy-cuda11x\n",
                         "package.json": '{"dependencies": {"redis": "^4.0.0"}}\n'})
    land(repo, block(bot, stays).result)
    tree = repo.tree("main")
    land(repo, block(bot, goes).result)

    assert repo.tree(unblock(bot, name).result["commit"]) == tree


def test_a_replaced_cap_returns_although_people_have_raised_the_floor(repo, bot):
    repo.commit("main", {"requirements.txt": "foo>=1,<3\n"})
    land(repo, block(bot, "foo>=2").result)
    repo.commit("main", {"requirements.txt": "foo>=1.5,<2\n"})

    assert repo.read(unblock(bot, "foo").result["commit"], "requirements.txt") == "foo>=1.5,<3\n"


def test_a_block_on_one_branch_can_be_widened(repo, bot):
    repo.commit(OLD, {"requirements.txt": "foo\n"})
    repo.commit(NEW, {"new.txt": "x\n"}, start=OLD)
    land(repo, block(bot, "foo>=2", "--branch", NEW).result)

    assert block(bot, "foo>=2").statuses == ["proposed", "proposed"]
