"""The built-in rules, each as a pack of its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from .program import run_json

BUILT_IN = Path(__file__).resolve().parents[2] / "rules"
LINT_TIMEOUT = 20


@dataclass(frozen=True)
class Rule:
    name: str
    shared: dict[str, Any]  # The parameters and sub-patterns of its pack.
    fields: dict[str, Any]

    def texts(self, key: str) -> list[str]:
        value = self.fields.get(key, [])
        return [value] if isinstance(value, str) else list(value)

    def with_texts(self, key: str, texts: list[str]) -> "Rule":
        fields = self.fields | {key: texts[0] if len(texts) == 1 else texts}
        return replace(self, fields={name: value for name, value in fields.items() if value != []})

    def pack(self, has_tests: bool = True) -> bytes:
        fields = {key: value for key, value in self.fields.items() if has_tests or key != "tests"}
        pack = {"pack": "mutant", "version": "1.0.0", **self.shared, "rules": [fields]}
        return yaml.dump(pack, Dumper=yaml.CSafeDumper, sort_keys=False, width=10_000).encode()


def built_in_rules() -> Iterator[Rule]:
    """Those that promise to keep the numbers."""
    for path in sorted(BUILT_IN.glob("*.yaml")):
        pack = yaml.safe_load(path.read_text())
        shared = {key: pack[key] for key in ("params", "patterns") if key in pack}
        for fields in pack.get("rules", []):
            if fields.get("numerics") != "changes":
                alone = {key: value for key, value in fields.items() if key != "overrides"}
                rule = Rule(f"{pack['pack']}/{fields['id']}", shared, alone)
                # Python ends a statement at a line break, where a condition goes on.
                yield rule.with_texts("where", [text.replace("\n", " ") for text in rule.texts("where")])


def linted(graft: Path, rule: Rule, path: Path) -> Rule | None:
    """Writes the rule if it passes lint, after marking the names that a mutation left unused."""
    path.write_bytes(rule.pack())
    report = run_json(graft, ["lint", path], LINT_TIMEOUT)
    if report["exit_code"] == 0:
        return rule
    messages = [problem["message"] for problem in report.get("diagnostics", [])]
    unused = {
        name
        for text in messages
        if re.search("unused|never used", text)
        for name in re.findall(r"'(\w+)'", text)
    }
    patterns = rule.texts("match")
    for name in unused:
        patterns = [re.sub(rf"\b{name}\b(?!=)", f"_{name}", pattern) for pattern in patterns]
    return (
        None if patterns == rule.texts("match") else linted(graft, rule.with_texts("match", patterns), path)
    )
