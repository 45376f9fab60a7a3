"""Type-checked by scripts/check_wheel against the installed wheel. An ignored error that is absent fails."""

from pathlib import Path

import graft

result = graft.rewrite(Path("model"), out="graph.pb", rules=["inference"], bind={"is_training": False})
rule: str = result.firings[0].rule
trials: int = result.verdict.trials
now: str | None = result.why("dropout/Identity").histories[0].now
size: int = graft.run("graph.pb", {"x": [1.0]})["y"].size
weights = [Path("towers.npz"), Path("head.npz")]
graft.verify("model", "graph.pb", weights=weights)

graft.rewrite("model", rule=["inference"])  # type: ignore[call-arg]
graft.rewrite("model", verify="always")  # type: ignore[arg-type]
graft.rewrite("model", trials="3")  # type: ignore[arg-type]
print(result.verdict.state)  # type: ignore[attr-defined]
