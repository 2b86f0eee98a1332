"""The JSON Schema, the parser and the manual say the same of the configuration."""
import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "docs/mergebot.schema.json").read_text())
MANUAL = (ROOT / "docs/configuration.md").read_text()


class Loader(yaml.SafeLoader):
    """Reads as editors do, by YAML 1.2: `on`, `off` and dates are text."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers
                if not tag.endswith("timestamp") and (not tag.endswith("bool") or first in "tTfF")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()}


def leaves(node, prefix=""):
    for name, child in node["properties"].items():
        yield from leaves(child, f"{prefix}{name}.") if "properties" in child else [(prefix + name, child)]


KEYS = dict(leaves(SCHEMA))
RULE = KEYS["compat.rules"]["items"]["properties"]
WORDS = {key: [word for word in words if word] for key, node in KEYS.items()
         if (words := node.get("enum") or node.get("additionalProperties", {}).get("enum"))}
# Each key to its default, meaning and example.
ROWS = {f"{part.split()[0]}.{key}": cells for part in MANUAL.split("\n## ")[1:]
        for key, *cells in re.findall(r"(?m)^\| `([^`]+)` \|([^|]+)\|([^|]+)\|([^|]*)\|$", part)}


def document(values):
    """YAML that gives each dotted key its value, which is YAML already."""
    def lines(tree, indent):
        return "".join(f"{indent}{name}:\n{lines(value, indent + '  ')}" if isinstance(value, dict)
                       else f"{indent}{name}: {value}\n" for name, value in tree.items())

    tree = {}
    for key, value in values.items():
        *sections, name = key.split(".")
        node = tree
        for section in sections:
            node = node.setdefault(section, {})
        node[name] = value
    return lines(tree, "")


def schema_faults(text):
    return [fault.message for fault in jsonschema.Draft7Validator(SCHEMA).iter_errors(yaml.load(text, Loader))]


@pytest.fixture
def parser_fault(bot, tmp_path):
    def parse(text):
        (tmp_path / "try.yml").write_text(text)
        findings = bot.run("doctor", "--json", "--config", str(tmp_path / "try.yml")).json["findings"]
        (finding,) = [each for each in findings if each["topic"] == "configuration"]
        return None if finding["status"] == "ok" else finding["text"]
    return parse


def test_all_three_have_the_same_keys_and_the_schema_describes_each():
    table = (ROOT / "rules/config.c").read_text().partition("MbSchemaKey keys[]")[2].partition("{ 0 }")[0]
    parsed = set(re.findall(r'(?:KEY\(|\{ ")([\w.-]+)', table))

    def described(node):
        return node["description"] and all(map(described, node.get("items", node).get("properties", {}).values()))

    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert set(KEYS) == parsed == set(ROWS)
    assert described(SCHEMA)
    assert set(WORDS) == {key for key, row in re.findall(r'(?:KEY\(|\{ ")([\w.-]+)(.*)', table)
                          if "WORDS(" in row and "read_tag" not in row}


def test_all_three_have_the_same_words(parser_fault):
    for key, words in WORDS.items():
        text = document({key: "nonsense" if "enum" in KEYS[key] else "{main: nonsense}"})
        taken = re.search(r" takes (.*), not 'nonsense'", parser_fault(text))[1]

        assert re.split(", | or ", taken) == words, key
        assert set(words) <= set(re.findall(r"`([^`]+)`", " ".join(ROWS[key]))), key
        assert schema_faults(text), key


def test_all_three_have_the_same_keys_in_a_rule(parser_fault):
    kinds = parser_fault("compat: {rules: [{}]}").partition("one of the keys ")[2]
    details = parser_fault("compat: {rules: [{cooldown: 1, nonsense: x}]}").partition("a rule takes ")[2]
    table = MANUAL.partition("Each rule has one")[2].partition("\n## ")[0]

    assert set(re.split(", | and ", f"{kinds}, {details}, package")) == set(RULE)
    assert set(RULE) <= set(re.findall(r"`([^`]+)`", table))
    assert set(re.findall(r"(?m)^\| `([^`]+)`", table)) <= set(RULE)


def column(index):
    return {key: match[1] for key, cells in ROWS.items() if (match := re.fullmatch(r" `([^`]+)` ", cells[index]))}


def test_the_examples_defaults_and_yaml_blocks_of_the_manual_are_valid_under_both(parser_fault):
    examples = column(2)
    blocks = [block for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
              for block in re.findall(r"(?ms)^```ya?ml\n(.*?)^```", page.read_text())
              if re.search(rf"(?m)^({'|'.join(SCHEMA['properties'])}):", block) and "\njobs:" not in block]
    defaults = {key: json.dumps(value) if re.search(r"\{|\*", value) else value for key, value in column(0).items()}
    texts = [document({"branches.list": examples.pop("branches.list")}), document(examples), document(defaults),
             document(dict.fromkeys(KEYS, "")), "", *blocks,
             document({key: "false" for key, cells in ROWS.items() if "`none`" in cells[1]}),
             "compat:\n  rules:\n  - {block: jax>=0.3.15, reason: r, when: torch<2.5, review: 2027-03-01}\n"
             "  - {cuda-driver: '550.54.14', branches: ['release/*'], link: 'https://example.com'}\n"
             "  - tested: jax==0.3.14\n  - {cooldown: 7, package: numpy}\n"]

    assert blocks and set(KEYS) - set(examples) == {"branches.list", "compat.rules"}
    for text in texts:
        assert (parser_fault(text), schema_faults(text)) == (None, []), text


def test_both_refuse_the_same_mistakes(parser_fault):
    limits = [document({key: node["maximum"] + 1}) for key, node in KEYS.items() if "maximum" in node]
    for text in ["brunches: {}", "forward: {release-only: {lable: x}}", "forward: push", "gate: {label: [a]}",
                 "compat: {rules: [{block: jax>1}]}", "compat: {rules: [{cooldown: 7}]}",
                 "release: {rewrite: [{find: x}]}", "branches: {skip: [a, a]}", *limits]:
        assert parser_fault(text) and schema_faults(text), text
    assert not parser_fault(document({key: node["maximum"] for key, node in KEYS.items() if "maximum" in node}))
