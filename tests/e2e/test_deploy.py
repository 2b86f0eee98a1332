"""The files under deploy/ name only metrics, variables and paths that the server has."""
import re
from pathlib import Path

import pytest
import yaml

from support.bot import BINARY
from support.server import request

ROOT = Path(__file__).parents[2]
COMPOSE = ROOT / "deploy/compose/compose.yaml"
KUBERNETES = sorted((ROOT / "deploy/kubernetes").glob("*.yaml"))


def kubernetes(kind):
    (found,) = [each for path in KUBERNETES for each in yaml.safe_load_all(path.read_text()) if each["kind"] == kind]
    return found["spec"]


def test_the_alerts_read_series_that_the_server_exports(server):
    (group,) = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yml").read_text())["groups"]
    exported = server.start().metrics()

    for rule in group["rules"]:
        selectors = re.findall(r"(mergebot_\w+)(\{.*?\})?", rule["expr"])
        assert selectors, rule
        for name, labels in selectors:
            assert name + labels.replace("!=", "=") in exported or (not labels and any(
                series.startswith(name + "{") for series in exported)), rule
        assert f"`{rule['alert']}`" in (ROOT / "docs/monitoring.md").read_text()


def test_the_server_answers_at_the_paths_in_the_manifests(server):
    pod = kubernetes("Deployment")["template"]
    (container,) = pod["spec"]["containers"]
    probes = [container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("startup", "liveness", "readiness")]
    (public,) = kubernetes("Ingress")["rules"][0]["http"]["paths"]
    (proxied,) = re.findall(r"location = (\S+)", (ROOT / "deploy/nginx/mergebot.conf").read_text())
    server.start()

    for path in [*probes, pod["metadata"]["annotations"]["prometheus.io/path"]]:
        assert request(server.address, "GET", path)[0] == 200, path
    for path in (public["path"], proxied):
        assert request(server.address, "POST", path, b"{}")[0] == 401, path


@pytest.mark.parametrize("path", [COMPOSE, ROOT / "deploy/kubernetes/deployment.yaml"], ids=lambda path: path.name)
def test_every_variable_is_one_that_the_server_reads(server, path):
    """The program names some variables outright. The others are keys of its settings, which it refuses if unknown."""
    program = Path(BINARY).read_bytes()
    variables = set(re.findall(r"MERGEBOT_\w+", path.read_text()))
    settings = server.bot.home / "settings.yml"
    keys = [name.removeprefix("MERGEBOT_").lower().replace("_", "-") for name in variables
            if name.encode() + b"\0" not in program]

    def refusal(names):
        settings.write_text("".join(f"{name}:\n" for name in names))
        return server.bot.run("jobs", "--settings", str(settings)).stderr

    assert variables and "no-such-key" in refusal(["no-such-key"])
    assert settings.name not in refusal(keys)


def test_every_secret_file_is_mounted():
    service = yaml.safe_load(COMPOSE.read_text())["services"]["mergebot"]
    files = {value for name, value in service["environment"].items() if name.endswith("_FILE")}
    assert files == {f"/run/secrets/{name}" for name in service["secrets"]}

    (container,) = kubernetes("Deployment")["template"]["spec"]["containers"]
    (folder,) = [mount["mountPath"] for mount in container["volumeMounts"] if mount["name"] == "secrets"]
    files = {each["value"] for each in container["env"] if each["name"].endswith("_FILE")}
    assert files == {f"{folder}/{name}" for name in service["secrets"]}
