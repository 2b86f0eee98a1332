"""What the server's HTTP endpoint takes and refuses. The forge is down throughout, so every job stays in the queue."""
import contextlib
import http.client
import json
import os
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import pytest

from support.server import SECRET, Server, request, sign

MB = 1 << 20
PUSH = json.dumps({"ref": "refs/heads/v1+x", "repository": {"full_name": "acme/app"}}).encode()
EXAMPLES = os.environ.get("GITHUB_WEBHOOK_EXAMPLES")


@pytest.fixture
def door(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = Server(tmp_path / "server", f"http://127.0.0.1:{closed.getsockname()[1]}", "a-token")
        server.env["MERGEBOT_FORGE"] = "github"
        yield server
        server.stop()


@pytest.fixture
def connect(door):
    """Opens a connection and sends its first bytes."""
    with contextlib.ExitStack() as stack:
        def connect(start=b""):
            host, port = door.address.split(":")
            client = stack.enter_context(socket.create_connection((host, int(port)), timeout=20))
            client.sendall(start)
            return client
        yield connect


def headers(body, secret=SECRET, event="push"):
    return {"X-GitHub-Event": event, "X-Hub-Signature-256": sign(body, secret)}


def post(door, body, secret=SECRET, event="push"):
    return request(door.address, "POST", "/webhook", body, headers(body, secret, event))


def head(fields, start="POST /webhook"):
    lines = [f"{start} HTTP/1.1", "Host: localhost", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def head_for(body):
    return head(headers(body) | {"Content-Length": len(body)})


def reply_on(client):
    with http.client.HTTPResponse(client) as reply:
        reply.begin()
        reply.read()
        return reply


def is_hung_up(client):
    try:
        return client.recv(1) == b""
    except ConnectionResetError:
        return True


def has_read_all(door):
    """Whether the kernel holds no more bytes on their way to the server."""
    port = f":{int(door.address.split(':')[1]):04X}"
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    return all(queues == "00000000:00000000" for _, local, remote, _, queues, *_ in sockets
               if local.endswith(port) or remote.endswith(port))


def padded(size):
    return PUSH + b" " * (size - len(PUSH))


def jobs(door):
    return [job for job in door.bot.run("--json", "jobs").json["jobs"] if job["repository"]]


def count(door, outcome):
    return door.metrics()[f'mergebot_deliveries_total{{outcome="{outcome}"}}']


def assert_only_refused(door, refusals):
    door.wait_for(lambda: count(door, "refused") == refusals)
    assert count(door, "accepted") == 0
    assert jobs(door) == []


def test_a_signed_delivery_is_queued_once_however_it_is_sent(door):
    door.start()
    form = urlencode({"payload": PUSH}).encode()
    as_form = headers(form) | {"Content-Type": "application/x-www-form-urlencoded"}
    lower_case = {name.lower(): value for name, value in headers(PUSH).items()}

    assert request(door.address, "POST", "/webhook", form, as_form) == (202, "accepted: queued\n")
    assert post(door, PUSH)[1].startswith("duplicate")
    assert request(door.address, "POST", "/webhook/", iter([PUSH[:9], PUSH[9:]]), lower_case)[1].startswith("duplicate")

    assert [(job["repository"], job["kind"]) for job in jobs(door)] == [("acme/app", "sync")]
    assert "push on v1+x: accepted" in door.log_path.read_text()


def test_deliveries_and_pages_side_by_side_are_each_counted_once(door):
    door.start()

    def visit(number):
        assert door.deliver_push("v1", f"acme/app{number % 5}", delivery=f"d{number // 2}") == 202
        assert post(door, PUSH, "another secret")[0] == 401
        assert request(door.status_address, "GET", "/")[0] == request(door.address, "GET", "/metrics")[0] == 200

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(visit, range(64)))

    assert [count(door, outcome) for outcome in ("accepted", "duplicate", "refused")] == [32, 32, 64]


def test_a_wrong_signature_is_refused_before_the_body_is_parsed(door):
    door.start()

    assert post(door, PUSH, secret="a guess")[0] == 401
    assert post(door, b"{ no JSON", secret="a guess")[0] == 401
    assert request(door.address, "POST", "/webhook", PUSH + b" ", headers(PUSH))[0] == 401

    assert_only_refused(door, 3)
    assert SECRET not in door.log_path.read_text()


def test_headers_that_cannot_lead_anywhere_are_refused_without_waiting_for_the_body(door, connect):
    door.start()
    signed = headers(PUSH) | {"Content-Length": 100}
    cases = [
        (head({"Content-Length": 100}), 401),
        (head({"Content-Length": 100, "X-Hub-Signature": "sha1=" + "0" * 40}), 401),
        (head(signed | {"X-Hub-Signature-256": "sha256="}), 401),
        (head(signed | {"X-Hub-Signature-256": sign(PUSH)[:-1]}), 401),
        (head(signed | {"Content-Length": 25 * MB + 1}), 413),
        (head(signed, "PUT /webhook"), 405),
        (head({}, "GET /webhook"), 405),
        (head(signed, "POST /"), 404),
    ]

    assert [reply_on(connect(start)).status for start, _ in cases] == [status for _, status in cases]

    assert_only_refused(door, len(cases))


def test_a_request_with_giant_headers_is_refused(door, connect):
    door.start()

    assert reply_on(connect(head(headers(PUSH) | {"X-Padding": "x" * 40000}))).status == 431
    assert request(door.address, "POST", "/webhook", PUSH, headers(PUSH) | {"X-Padding": "x" * 15000})[0] == 202


def test_the_old_secret_works_only_during_a_rotation(door):
    door.start(MERGEBOT_WEBHOOK_SECRET="the new one", MERGEBOT_WEBHOOK_SECRET_OLD=SECRET)
    assert [post(door, PUSH, secret)[0] for secret in ("the new one", SECRET, "neither", "")] == [202, 202, 401, 401]

    door.stop()
    door.start(MERGEBOT_WEBHOOK_SECRET_OLD="")

    assert [post(door, PUSH, secret)[0] for secret in ("the new one", SECRET, "")] == [202, 401, 401]


def test_signed_bodies_that_cannot_be_parsed_safely_are_refused(door):
    door.start()
    opening = PUSH[:-1] + b', "commits": '
    cases = [
        (b"", 400, "JSON object"),
        (PUSH[:-1], 400, "JSON object"),
        (opening + b"[" * MB + b"]" * MB + b"}", 400, "nested"),
        (b"payload=" + b"%5B" * MB, 400, "nested"),
        (opening + b"[" + b"{}," * 8 * MB + b"{}]}", 413, "too many values"),
    ]

    for body, status, words in cases:
        reply = post(door, body)
        assert reply[0] == status and words in reply[1]

    assert_only_refused(door, len(cases))


def test_a_body_that_ends_early_is_dropped_even_if_what_came_is_signed(door, connect):
    door.start()

    connect(head(headers(PUSH) | {"Content-Length": len(PUSH) + 1}) + PUSH).close()
    connect(head(headers(PUSH) | {"Transfer-Encoding": "chunked"}) + b"%x\r\n%s\r\n" % (len(PUSH), PUSH)).close()

    assert_only_refused(door, 2)


def test_the_size_limit_holds_for_chunks_too(door, connect):
    door.start()
    body = padded(25 * MB + 1)

    assert request(door.address, "POST", "/webhook", iter([body]), headers(body))[0] == 413
    endless = connect(head(headers(PUSH) | {"Transfer-Encoding": "chunked"}))
    with pytest.raises(ConnectionError):
        for _ in range(200):
            endless.sendall(b"%x\r\n%s\r\n" % (MB, body[:MB]))

    assert_only_refused(door, 2)
    assert post(door, body[:-1])[0] == 202


def test_clients_that_trickle_or_say_nothing_are_cut_off(door, connect):
    door.start(MERGEBOT_REQUEST_TIMEOUT="1")
    silent = connect()
    in_headers, in_body = connect(b"POST /webhook HTTP/1.1\r\nX-Slow: "), connect(head_for(padded(MB)))

    trickling = [in_headers, in_body]
    deadline = time.monotonic() + 20
    while trickling and time.monotonic() < deadline:
        ended = select.select(trickling, [], [], 0.1)[0]
        assert all(map(is_hung_up, ended))
        trickling = [client for client in trickling if client not in ended]
        for client in trickling:
            with contextlib.suppress(ConnectionError):
                client.send(b"a")

    assert not trickling and is_hung_up(silent)
    assert_only_refused(door, 1)
    assert "408" in door.log_path.read_text()


@pytest.mark.parametrize("start", [b"", head_for(PUSH)], ids=["idle", "stalled"])
def test_a_crowd_of_strangers_gives_way_to_the_forge(door, connect, start):
    door.start()
    crowd = [connect(start) for _ in range(700)]

    assert door.deliver_push("v1") == 202

    def ended():
        return select.select(crowd, [], [], 0)[0]

    # Which of them go depends on the order in which the server's threads have read their headers.
    door.wait_for(lambda: len(ended()) >= len(crowd) - 256)
    assert all(map(is_hung_up, ended()))
    assert count(door, "accepted") == 1


def test_stalled_uploads_keep_out_only_large_deliveries_and_only_while_they_last(door, connect):
    door.start()
    body = padded(22 * MB)
    stalled = [connect(head_for(body) + body[:21 * MB]) for _ in range(3)]
    door.wait_for(lambda: has_read_all(door))

    assert post(door, padded(2 * MB))[0] == 503
    assert jobs(door) == []
    assert post(door, padded(100_000))[0] == 202

    for client in stalled:
        client.close()
    door.wait_for(lambda: post(door, body)[0] == 202)


def test_open_connections_delay_neither_a_stop_nor_a_restart_on_the_same_port(door, connect):
    door.start(MERGEBOT_REQUEST_TIMEOUT="600")
    kept, stalled = connect(), connect(head_for(PUSH))
    for _ in range(2):
        kept.sendall(head_for(PUSH) + PUSH)
        assert reply_on(kept).status == 202

    door.stop()

    assert is_hung_up(kept) and is_hung_up(stalled)
    assert door.start().deliver_push("v1") == 202


def test_browsers_are_told_to_run_and_guess_nothing(door, connect):
    door.start()
    with contextlib.closing(http.client.HTTPConnection(door.status_address, timeout=20)) as browser:
        browser.request("GET", "/")
        page = browser.getresponse()
    refusal = reply_on(connect(head({}, "GET /<b>")))

    policy = set(page.headers["Content-Security-Policy"].split("; "))
    assert {"default-src 'none'", "frame-ancestors 'none'"} <= policy
    assert (refusal.status, refusal.headers.get_content_type()) == (404, "text/plain")
    assert page.headers["X-Content-Type-Options"] == refusal.headers["X-Content-Type-Options"] == "nosniff"
    assert request(door.status_address, "GET", "/", headers={"Host": "rebound.test"})[0] == 403
    assert request(door.status_address, "POST", "/webhook", b"", headers(b""))[0] == 405


@pytest.fixture
def examples():
    """Octokit's payloads, by the name of their event."""
    if not EXAMPLES:
        pytest.skip("GITHUB_WEBHOOK_EXAMPLES is not set")
    return {event["name"]: event["examples"] for event in json.loads(Path(EXAMPLES).read_text())}


def test_all_of_octokits_examples_are_taken(door, examples):
    door.start(MERGEBOT_OWNERS="Codertocat,octo-org,octocat")

    statuses = [door.deliver(name, payload) for name, payloads in examples.items() for payload in payloads]

    assert statuses == [202] * 329


def test_octokits_pushes_and_pull_requests_give_their_facts(door, examples):
    door.start(MERGEBOT_OWNERS="Codertocat")

    def logged(name, payload, delivery):
        assert door.deliver(name, payload, delivery) == 202
        line = next(line for line in door.log if line.get("delivery") == delivery and "job" not in line)
        assert line["repository"] == payload["repository"]["full_name"]
        return line["message"].split(",")[0]

    for number, push in enumerate(examples["push"]):
        _, kind, name = push["ref"].split("/", 2)
        assert logged("push", push, f"push-{number}") == f"push{f' on {name}' if kind == 'heads' else ''}: accepted"
    for number, pull in enumerate(examples["pull_request"]):
        assert logged("pull_request", pull, f"pull-{number}") == (
            f"pull_request on {pull['pull_request']['head']['ref']}: accepted")  # any may concern the gate

    assert {(job["repository"], job["kind"], job["subject"]) for job in jobs(door)} == {
        ("Codertocat/Hello-World", "sync", ""), ("Codertocat/Hello-World", "preview", "2"),
        ("Codertocat/Hello-World", "gate", "2")}
