"""Exports each model, rewrites it with the shared pack, and holds the rewrite against the accepted one."""

import argparse
import sys
from pathlib import Path

from models import MODELS

import graft

HERE = Path(__file__).parent


def release(name: str, folder: Path, accept: bool) -> graft.Rewrite:
    baseline = HERE / "baselines" / f"{name}.json"
    audit = folder / f"{name}.json"
    result = graft.rewrite(
        MODELS[name](),
        out=folder / name,
        rules=HERE / "packs" / "serving.yaml",
        verify="require",
        tensorflow=True,
        baseline=None if accept else baseline,
        audit=audit,
        report=folder / f"{name}.html",
        sarif=folder / f"{name}.sarif",
    )
    if accept:
        baseline.parent.mkdir(exist_ok=True)
        baseline.write_bytes(audit.read_bytes())
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the models and their reports go")
    parser.add_argument("--accept", action="store_true", help="make these rewrites the baselines")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)

    status = 0
    for name in MODELS:
        try:
            result = release(name, arguments.folder, arguments.accept)
            print(f"{name}: {result.frozen.nodes} -> {result.output.nodes} nodes, {result.verdict.status}")
        except graft.Error as error:
            print(f"{name}: stopped\n{error}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
