"""What operators read: the status page in a real browser, the probes, the metrics and the log."""
import contextlib
import json
import re
import resource
import shlex
import sqlite3
import subprocess
import unicodedata

import pytest

from support.bot import BINARY
from support.browser import NAMES, Browser, find_browser
from support.repo import Repo
from support.server import request, wait_for

OLD, MIDDLE, NEW = "branch-25.08", "branch-25.10", "branch-25.12"
ODD_BRANCH = "<script>alert(1)</script>'\"&amp;@octocat`_x_`\u2028\u202e%s-1.0"
ODD_PATH = "<img src=x onerror=alert(1)>\n{\"level\":\"forged\"}\r\x1b**@octocat**\udcff.txt"

# The least WCAG contrast of any text against what lies behind it, and that text.
WORST_CONTRAST = """{
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
        .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
    const behind = e => {
        const box = e.querySelector(':scope > rect'), colour = getComputedStyle(e).backgroundColor;
        return box ? getComputedStyle(box).fill : colour == 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : colour;
    };
    [...document.querySelectorAll('body :not(title)')]
        .filter(e => [...e.childNodes].some(n => n.nodeType == Node.TEXT_NODE && n.data.trim()))
        .map(e => [light(getComputedStyle(e).color) / light(behind(e)), e.textContent])
        .map(([ratio, text]) => [Math.max(ratio, 1 / ratio), text]).sort((a, b) => a[0] - b[0])[0];
}"""
# Labels that stick out of their box or their picture.
OVERFLOWING = """[...document.querySelectorAll('svg text')].filter(text => {
    const frame = text.parentElement.querySelector('rect') || text.ownerSVGElement;
    return text.getBoundingClientRect().right > frame.getBoundingClientRect().right;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := find_browser()):
        pytest.skip(f"the status page is untested: install one of {', '.join(NAMES)}")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def make(github, name, branches=(OLD, MIDDLE, NEW), config="{}\n"):
    """A repository whose branches are in step. The last is its default branch."""
    repo = Repo(github.create_repo(name, default_branch=branches[-1]).git_dir)
    for older, branch in zip((None, *branches), branches):
        repo.commit(branch, {"app.txt": "one\n", "line.txt": branch}, start=older)
    if config:
        repo.commit(branches[-1], {"mergebot.yml": config})
    return repo


def clash(repo, source=MIDDLE, target=NEW, path="app.txt"):
    repo.commit(source, {path: "theirs\n"})
    repo.commit(target, {path: "ours\n"})


def push(server, branch, name="acme/app", delivery=None):
    assert server.deliver_push(branch, name, delivery) == 202
    server.settle()


def wait_for_states(server, **counts):
    """The summary of the repositories may lag a little."""
    wanted = {f'mergebot_repositories{{state="{state.replace("_", "-")}"}}': n for state, n in counts.items()}
    server.settle()
    server.wait_for(lambda: wanted.items() <= server.metrics().items())


def visit(browser, server, query=""):
    browser.open(f"http://{server.status_address}/{query}")


def test_the_page_draws_the_chain_and_says_what_waits(github, server, browser):
    clash(make(github, "acme/app"))
    wait_for_states(server.start(), backlog=1)
    push(server, MIDDLE, delivery="the-delivery")
    wait_for_states(server, needs_person=1)

    visit(browser, server)

    [pull] = github.find_repo("acme/app").pulls
    assert browser.read("svg .branch text") == [OLD, MIDDLE, NEW]
    assert browser.read("svg .hop title") == [f"{OLD} to {MIDDLE}: up-to-date", f"{MIDDLE} to {NEW}: conflict"]
    assert browser.read("svg .hop text") == ["up-to-date", "conflict"]
    [waiting] = browser.read("article li")
    assert re.search(rf"conflict{MIDDLE} → {NEW}#{pull.number}behind for \d+ seconds?.*app\.txt", waiting)
    assert browser.read("article li a", "href") == [f"{github.url}/acme/app/pull/{pull.number}"]
    assert re.search(r"conflict.*app\.txt.*the-delivery", browser.read("#recent li")[0])
    assert browser.evaluate("performance.getEntriesByType('resource').filter(r => !/favicon/.test(r.name))") == []


def test_a_mix_is_ordered_by_need_and_readable_in_light_dark_and_narrow(github, server, browser):
    make(github, "acme/a-fine")
    make(github, "acme/b-idle", config=None)
    make(github, "acme/c-backlog").commit(OLD, {"fix.txt": "fixed\n"})
    clash(make(github, "acme/d-stuck", (OLD, MIDDLE, NEW, "main"), "branches: {flow: to-last}\n"), OLD, "main")
    make(github, "acme/e-broken", config="branchs: {}\n")
    push(server.start(), OLD, "acme/d-stuck")
    wait_for_states(server, broken=1, needs_person=1, backlog=1, up_to_date=1, paused=1)

    visit(browser, server)

    assert browser.read("h3") == ["acme/e-broken", "acme/d-stuck", "acme/c-backlog", "acme/a-fine", "acme/b-idle"]
    broken, idle = browser.read("article .notice")
    assert "branchs" in broken and "no mergebot.yml" in idle
    assert browser.read("article:nth-of-type(2) .hop title") == [
        f"{OLD} to main: conflict", f"{MIDDLE} to main: up-to-date", f"{NEW} to main: up-to-date"]
    backgrounds = set()
    for scheme, width in ("light", 1100), ("dark", 360):
        browser.show_as(scheme, width)
        ratio, text = browser.evaluate(WORST_CONTRAST)
        assert ratio >= 4.5, (scheme, text)
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
        assert browser.evaluate(OVERFLOWING) == []
        backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_closed_branches_are_folded(github, server, browser):
    branches = [f"branch-1.{minor}" for minor in range(6)]
    repo = make(github, "acme/app", branches)
    for minor in range(4):
        repo.git("tag", f"v1.{minor}.0", branches[minor])
    wait_for_states(server.start(), up_to_date=1)

    visit(browser, server)

    assert browser.read("svg .branch text:not(.state)") == ["3 closed branches", *branches[3:]]
    assert browser.read("svg .closed title") == ["branch-1.0 to branch-1.2"]


def test_many_repositories_are_paged_and_filtered(github, server, browser):
    names = [f"acme/app-{number:02}" for number in range(21)]
    for name in names:
        make(github, name, ["main"], config=None)
    make(github, "acme/other", ["main"], config="branchs: {}\n")
    wait_for_states(server.start(), paused=21, broken=1)

    visit(browser, server)
    assert browser.read("h3") == ["acme/other", *names[:19]]
    browser.evaluate("document.querySelector('[name=q]').value = ' APP- '")
    browser.click("button")
    assert browser.read("h3") == names[:20]
    browser.click("[rel=next]")
    assert browser.read("h3") == names[20:]
    browser.click(".states [href*=broken]")
    assert browser.read("h3") == ["acme/other"]
    browser.click("h3 a")
    assert set(browser.read("#recent li a")) == {"acme/other"}
    for page, shown in ("-1", 20), ("x", 20), ("9" * 30, 2):
        visit(browser, server, f"?page={page}")
        assert len(browser.read("h3")) == shown


def test_users_words_stay_text_on_the_page_and_in_the_log(github, server, browser):
    config = "branches: {pattern: '.*-(?<version>\\d+\\.\\d+)'}\n"
    repo = Repo(github.create_repo("acme/app", default_branch="v-2.0").git_dir)
    repo.commit("v-2.0", {"mergebot.yml": config})
    repo.commit("draft", {ODD_PATH: "theirs\n"}, start="v-2.0")
    repo.commit("v-2.0", {ODD_PATH: "ours\n"})
    repo.branch(ODD_BRANCH, "draft")
    make(github, "acme/broken", config='"<img src=x>\\n@octocat": 1\n')
    push(server.start(), ODD_BRANCH)
    wait_for_states(server, needs_person=1, broken=1)

    visit(browser, server)

    shown = ODD_BRANCH.replace("\u2028", "\\u2028").replace("\u202e", "\\u202e")
    assert browser.read("svg .branch title") == [shown, "v-2.0"]
    assert re.fullmatch("<script>.*….*-1.0", browser.read("svg .branch text")[0])
    assert "<img src=x onerror=alert(1)>\\n" in browser.read("article li p")[0]
    assert "<img src=x>" in browser.read(".notice")[0]
    assert browser.evaluate(OVERFLOWING) == browser.read("script, img") == []
    visit(browser, server, "?q='%3E%3Cimg%20src=x%3E%FF&state='%3E%3Cimg%3E")
    assert (browser.read("[name=q]", "value"), browser.read("img")) == (["'><img src=x>\ufffd"], [])
    visit(browser, server, "?repo=%3C/title%3E%3Cimg%3E")
    assert (browser.read("main code"), browser.read("img")) == (["</title><img>"], [])

    server.stop()
    log = server.log_path.read_bytes().decode()
    assert {c for c in log if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")} == {"\n"}
    lines = [json.loads(line) for line in log.splitlines()]
    assert {line["level"] for line in lines} <= {"info", "warning"}
    assert any(shown in line["message"] and "<img src=x onerror" in line["message"] for line in lines)


def test_a_parked_job_shows_its_error_and_a_command_that_retries_it(server, browser):
    server.start().settle()
    server.stop()
    with contextlib.closing(sqlite3.connect(server.env["MERGEBOT_STORE"])) as store, store:
        store.execute(  # what hours of failing leave
            "INSERT INTO jobs (id, state, repo_key, repository, installation, kind, subject, is_background, attempts,"
            " crashes, queued_at, due_us, last_error, causes, hints) VALUES (700, 2, 'acme/gone', 'acme/gone', 0,"
            " 'sync', '', 0, 9, 0, unixepoch() - 3 * 3600, 0, '<img src=x>\nrefused', '', '')")
    server.start().settle()

    visit(browser, server)

    [parked] = browser.read("#parked li")
    assert re.match(r"parkedacme/gone.*job 700, queued 3 hours ago<img src=x>\\nrefused", parked)
    assert browser.read("#parked code") == ["mergebot jobs --retry 700"]
    assert server.metrics()['mergebot_jobs{state="parked"}'] == 1
    subprocess.run([BINARY, *shlex.split(browser.read("#parked code")[0])[1:]], env=server.env, check=True)
    assert server.metrics()['mergebot_jobs{state="parked"}'] == 0


def test_a_pull_request_on_another_site_is_not_linked(github, server):
    clash(make(github, "acme/app"))
    github.find_repo("acme/app").site = github.url + "0"
    push(server.start(), MIDDLE)

    page = request(server.status_address, "GET", "/?repo=acme/app")[1]

    assert "#1" in page and "/pull/" not in page


def test_the_page_is_only_on_its_own_listener_and_for_its_own_host(server):
    server.start()

    status, page = request(server.status_address, "GET", "/")
    foreign, refusal = request(server.status_address, "GET", "/", headers={"Host": "rebound.example"})

    assert status == 200 and "No repositories yet" in page and "MERGEBOT_OWNERS" in page
    assert foreign in (403, 421) and "<html" not in refusal
    assert request(server.address, "GET", "/")[0] == 404
    assert request(server.status_address, "GET", "/?repo=acme/none")[0] == 404
    for address in server.address, server.status_address:
        assert request(address, "GET", "/healthz") == request(address, "GET", "/readyz") == (200, "ok\n")


def test_a_store_that_cannot_be_written_fails_readiness_until_it_can(server):
    server.start().settle()
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))

    assert server.deliver_push(OLD) == 503

    assert [request(server.address, "GET", path)[0] for path in ("/healthz", "/readyz")] == [200, 503]
    assert "The store cannot be written" in request(server.status_address, "GET", "/")[1]
    assert server.metrics()['mergebot_deliveries_total{outcome="unstored"}'] == 1
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    server.wait_for(lambda: request(server.address, "GET", "/readyz")[0] == 200)


def test_the_metrics_parse_and_move_and_name_nothing(github, server):
    clash(make(github, "acme/app"))
    wait_for_states(server.start(), backlog=1)
    before = server.metrics()

    push(server, MIDDLE)

    wait_for_states(server, needs_person=1, backlog=0)
    after = server.metrics()
    for name in ('deliveries_total{outcome="accepted"}', 'forwards_total{status="conflict"}',
                 'hops{status="conflict"}'):
        assert (before[f"mergebot_{name}"], after[f"mergebot_{name}"]) == (0, 1)
    for name in 'job_runs_total{outcome="done"}', "job_duration_seconds_sum":
        server.wait_for(lambda: server.metrics()[f"mergebot_{name}"] > before[f"mergebot_{name}"])
    server.wait_for(lambda: 0 < server.metrics()['mergebot_oldest_hop_age_seconds{status="conflict"}'] < 600)
    buckets = [value for name, value in after.items() if "_bucket{" in name]
    assert buckets == sorted(buckets) and buckets[-1] == after["mergebot_job_duration_seconds_count"]
    assert after["process_resident_memory_bytes"] > 1 << 20

    text = request(server.address, "GET", "/metrics")[1]
    assert "acme" not in text and MIDDLE not in text
    header = r"# HELP (?P<name>\w+) .+\n# TYPE (?P=name) (counter|gauge|histogram)\n"
    sample = r'(?P=name)(_bucket|_sum|_count)?({\w+="[^"]+"})? [\d.]+\n'
    assert re.fullmatch(f"({header}({sample})+)+", text)


def test_a_delivery_can_be_followed_through_the_log_to_its_pull_request(github, server):
    repo = make(github, "acme/app")
    server.start().settle()
    repo.commit(MIDDLE, {"fix.txt": "fixed\n"})

    push(server, MIDDLE, delivery="the-delivery")

    [pull] = github.find_repo("acme/app").pulls
    trail = [line for line in server.log if "the-delivery" in line.get("delivery", "").split(",")]
    assert any(line["message"].startswith(f"push on {MIDDLE}") for line in trail)
    assert [(line["outcome"], line["pull_request"]) for line in trail if "pull_request" in line] == [
        ("merged", f"{github.url}/acme/app/pull/{pull.number}")]
    assert {line["repository"] for line in trail} == {"acme/app"}
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", line["time"]) for line in server.log)


def test_the_text_log_has_the_same_fields_as_pairs(server):
    with server.log_path.open("ab") as log:
        server.process = subprocess.Popen([BINARY, "serve"], env=server.env | {"MERGEBOT_LOG_FORMAT": "text"},
                                          stderr=log)

    line = wait_for(lambda: re.search(r".* listen=.*\n", server.tail()), server.tail)[0]

    fields = dict(pair.split("=", 1) for pair in shlex.split(line))
    assert list(fields) == ["time", "level", "message", "listen", "status_listen"]
    assert request(fields["listen"], "GET", "/healthz")[0] == 200
