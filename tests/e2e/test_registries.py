"""What the bot reads from registries, asked through tests/bench/ask_registry."""
import base64
import json
import subprocess
import time
from pathlib import Path

import pytest

from support.bot import BINARY, Bot
from support.index import Index, Reply

NAMES = {"pypi": "Demo_Core", "npm": "@acme/core", "conda": "demo-core", "maven": "org.acme:core"}
PAGES = {"pypi": "/simple/demo-core/", "npm": "/npm/@acme%2fcore", "conda": "/conda/noarch/repodata.json",
         "maven": "/maven/org/acme/core/maven-metadata.xml"}
BASIC = "Basic " + base64.b64encode(b"me:s3cr@t").decode()
every_kind = pytest.mark.parametrize("kind", NAMES)


class Asker(Bot):
    def ask(self, kind, *version):
        return self.run(kind, NAMES[kind], *version)

    def found(self, kind, *version):
        run = self.ask(kind, *version)
        assert run.code == 0, run.stderr
        return run.json["found"]

    def versions(self, kind):
        return [version for version, _, _ in self.found(kind)]

    def failure(self, kind, code=3):
        run = self.ask(kind)
        assert run.code == code, run
        return run.stderr


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path) as index:
        for kind, name in NAMES.items():
            index.publish(name, "1.9.0", kind=kind)
        yield index


@pytest.fixture
def asker(tmp_path, index):
    asker = Asker(tmp_path / "home", tmp_path, str(Path(BINARY).parent / "tests/bench/ask_registry"))
    # Some tests unset a registry's URL. Whatever then left loopback would meet a closed proxy.
    asker.env |= {**index.env, "all_proxy": "http://127.0.0.1:1", "no_proxy": "127.0.0.1", "CONDA_SUBDIR": "linux-64"}
    return asker


def zstd(document):
    return subprocess.check_output(["zstd", "-c"], input=json.dumps(document, indent=1).encode())


def with_password(url):
    return url.replace("//", "//me:s3cr%40t@")


@every_kind
def test_releases_come_in_version_order_with_dates_and_yanks(index, asker, kind):
    index.publish(NAMES[kind], "1.10.0", kind=kind, age_days=2)
    index.publish(NAMES[kind], "1.2.0", kind=kind, yanked=True)

    found = asker.found(kind)

    withdrawn = [] if kind == "maven" else [("1.2.0", True)]
    assert [(version, yanked) for version, _, yanked in found] == [*withdrawn, ("1.9.0", False), ("1.10.0", False)]
    assert found[-1][1] == (0 if kind == "maven" else pytest.approx(time.time() - 2 * 86400, abs=300))
    assert asker.run(kind, NAMES[kind] + "x").json["found"] == []


@pytest.mark.parametrize("kind, requires, needs", [
    ("pypi", ["NumPy (>=1.2, <2)", "b", "c>1; extra == 'gpu' or extra == 'All_Of_It'"],
     [["numpy", ">=1.2,<2", None], ["b", "", None], ["c", ">1", "gpu"], ["c", ">1", "all-of-it"]]),
    ("npm", ["@acme/b@^1.2"], [["@acme/b", "^1.2", None]]),
    ("conda", ["numpy >=1.2,<2.0a0 py*", "b"], [["numpy", ">=1.2,<2.0a0", None], ["b", "", None]]),
    ("maven", ["g:b:[1,2)", "g:c:${c.version}"], [["g:b", "[1,2)", None]]),
])
def test_a_release_declares_its_needs(index, asker, kind, requires, needs):
    index.publish(NAMES[kind], "2.0.0", kind=kind, requires=requires)

    assert asker.found(kind, "2.0.0") == needs
    assert asker.found(kind, "3.0.0") == []


def test_an_html_index_gives_versions_yanks_and_needs(index, asker):
    index.publish("demo-core", "2.0+cu12", requires=["b>=1"], yanked=True)
    index.html_only = True
    asker.env["MERGEBOT_PYPI_URL"] = index.origin + "/"

    assert asker.found("pypi") == [["1.9.0", 0, False], ["2.0+cu12", 0, True]]
    assert asker.found("pypi", "2.0+cu12") == [["b", ">=1", None]]


def test_a_release_is_yanked_only_when_all_its_files_are(index, asker):
    index.canned[PAGES["pypi"]] = Reply(b"""<HTML><BODY><a href="..">up</a><!-- <a href="demo-core-9.zip"> -->
        <A data-requires-python=">=3" HREF='Demo.Core-1.0.tar.gz#sha256=0' data-yanked="broken">x</A>
        <a href=demo_core-1.0.0-py3-none-any.whl>x</a> <a href="demo-core-latest.zip">x</a>
        <a\r\nhref="/f/demo-core-1.1.zip?a=1&amp;b=2" data-yanked>x</a></BODY></HTML>""", "text/html")

    assert asker.found("pypi") == [["1.0", 0, False], ["1.1", 0, True]]


@every_kind
def test_answers_are_kept_briefly_and_then_asked_for_conditionally(index, asker, kind):
    asker.found(kind)
    assert asker.versions(kind) == ["1.9.0"]
    assert [request.status for request in index.requests if request.path == PAGES[kind]] == [200, 304]
    index.publish(NAMES[kind], "2.0.0", kind=kind)
    index.requests.clear()

    del asker.env["MERGEBOT_REGISTRY_FRESH"]
    assert (asker.versions(kind), index.requests) == (["1.9.0"], [])
    asker.env["MERGEBOT_REGISTRY_FRESH"] = "0"
    assert asker.versions(kind) == ["1.9.0", "2.0.0"]


@every_kind
def test_a_broken_registry_is_an_error_even_with_an_answer_in_the_cache(index, asker, kind):
    whole = index.answer(PAGES[kind], "application/vnd.pypi.simple.v1+json").body
    asker.found(kind)
    index.broken = "down"
    assert "status 503" in asker.failure(kind)
    index.broken = "nonsense"
    assert "the reply is not" in asker.failure(kind)
    index.broken = None
    for body in [b"", b"{}", whole[:-1], whole + b"}", *([] if kind == "conda" else [whole.replace(b"core", b"else")])]:
        index.canned[PAGES[kind]] = Reply(body)
        assert "the reply is not" in asker.failure(kind), body

    index.canned.clear()
    assert asker.versions(kind) == ["1.9.0"]


def test_a_page_that_is_cut_short_or_too_large_is_an_error(index, asker):
    index.canned[PAGES["pypi"]] = Reply(b'<html><body><a href="demo-core-1.0.zip">x</a>', "text/html")
    index.canned[PAGES["maven"]] = Reply(b" " * (5 << 20))
    index.canned[PAGES["conda"]] = Reply(b'{"packages": {"a": {"version": "1", "name": "%s"}}}' % (b"a" * (2 << 20)))

    assert "whole list of files" in asker.failure("pypi")
    assert "larger than the limit" in asker.failure("maven")
    assert "whole conda index" in asker.failure("conda")


def test_conda_joins_the_compressed_index_of_the_platform_with_noarch(index, asker):
    def build(seconds, need):
        return {"name": "demo-core", "version": "2.0", "timestamp": seconds * 1000, "depends": [need]}

    packed = zstd({"repodata_version": 1, "signatures": {"a": {"b": [1]}}, "removed": ["demo-core-2.0-0.conda"],
                   "packages": {"b": build(1_700_000_500, "new >=2")},
                   "packages.conda": {"a": build(1_700_000_000, "old")}})
    index.canned["/conda/linux-64/repodata.json.zst"] = Reply(b"Moved" * 999, status=302, headers={"Location": "/cdn"})
    index.canned["/cdn"] = Reply(packed)

    assert asker.found("conda")[1:] == [["2.0", 1_700_000_000, False]]
    tables = list(asker.home.rglob("*.sqlite"))
    assert len(tables) == 2
    for table in tables:
        table.unlink()
    assert asker.found("conda", "2.0") == [["new", ">=2", None]]

    index.canned["/cdn"] = Reply(packed[:-2])
    assert "whole conda index" in asker.failure("conda")
    asker.env["MERGEBOT_CONDA_URL"] = index.origin + "/nothing"
    assert "URL of a channel" in asker.failure("conda")


def test_credentials_go_to_their_origin_alone_and_are_kept_nowhere(tmp_path, index, asker):
    asker.env["MERGEBOT_PYPI_URL"] = with_password(index.url("pypi"))
    with Index(tmp_path / "other") as other:
        other.publish("demo-core", "3.0", requires=["b"])
        index.canned[PAGES["pypi"]] = Reply(status=301, headers={"Location": "/moved"})
        index.canned["/moved"] = Reply(status=302, headers={"Location": with_password(other.origin) + PAGES["pypi"]})

        assert asker.found("pypi", "3.0") == [["b", "", None]]

    assert [request.headers.get("authorization") for request in index.requests] == [BASIC, BASIC]
    assert [request.headers.get("authorization") for request in other.requests] == [None, None]
    index.canned[PAGES["pypi"]] = Reply(status=401)
    message = asker.failure("pypi")
    assert "check its credentials" in message
    asker.env["MERGEBOT_PYPI_URL"] = with_password("ftp://127.0.0.1:1")
    kept = "".join(path.read_text() for path in asker.home.rglob("*") if path.is_file())
    assert "s3cr" not in message + asker.failure("pypi", code=2) + kept


def test_only_a_few_redirects_are_followed_and_only_over_http(tmp_path, index, asker):
    for location, complaint in [((tmp_path / "page").as_uri(), "away from http"), ("/loop", "more than 5 times")]:
        index.canned[PAGES["npm"]] = index.canned["/loop"] = Reply(status=302, headers={"Location": location})
        assert complaint in asker.failure("npm")


@pytest.mark.parametrize("kind, path, text, authorization", [
    ("pypi", ".config/pip/pip.conf", "# mine\n[global]\nindex_url =\n  {private}/simple/\n", BASIC),
    ("npm", ".npmrc", 'registry="{origin}/npm/"\n{place}/npm/:_authToken=${{TOKEN}}\n', "Bearer abc"),
    ("npm", ".npmrc", "registry={origin}/no\n@acme:registry = {origin}/npm\n{place}/np/:_authToken=x\n", None),
    ("conda", ".condarc", "channel_alias: {origin}/\nchannels:\n  - conda\n", None),
    ("conda", ".condarc", "channels: ['{private}/conda']\n", BASIC),
])
def test_the_users_own_settings_name_the_registry(index, asker, kind, path, text, authorization):
    text = text.format(origin=index.origin, private=with_password(index.origin), place=index.origin[len("http:"):])
    (asker.home / path).parent.mkdir(parents=True, exist_ok=True)
    (asker.home / path).write_text(text, encoding="utf-8-sig", newline="\r\n")
    asker.env |= {f"MERGEBOT_{kind.upper()}_URL": "", "TOKEN": "abc"}

    assert asker.versions(kind) == ["1.9.0"]
    assert index.requests[0].headers.get("authorization") == authorization


def test_netrc_holds_the_password_of_the_index_that_pip_is_told_to_use(index, asker):
    (asker.home / ".netrc").write_text('machine localhost login a password b\n# mine\nmachine 127.0.0.1\n'
                                       '  login me\n  password "s3cr@t"\ndefault login c password d\n')
    asker.env |= {"MERGEBOT_PYPI_URL": "", "PIP_INDEX_URL": index.url("pypi")}

    assert asker.found("pypi", "1.9.0") == []
    assert [request.headers.get("authorization") for request in index.requests] == [BASIC, None]


@pytest.mark.parametrize("kind", ["npm", "conda"])
def test_npm_and_conda_have_no_default(asker, kind):
    variable = f"MERGEBOT_{kind.upper()}_URL"
    del asker.env[variable]

    assert f"set {variable}" in asker.failure(kind, code=2)


@every_kind
def test_a_name_that_is_no_package_is_never_asked_for(index, asker, kind):
    for name in ["", "../a", "a?b", "g:..", "@a/..", "a\n", "a" * 300]:
        assert asker.run(kind, name).code == 2, name
    assert index.requests == []
