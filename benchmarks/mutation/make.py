"""The first step: writes the mutants and their manifest."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .manifest import Manifest
from .model_mutants import add_model
from .models import RECIPES
from .rule_mutants import add_rule
from .rules import built_in_rules
from .store import Store


def make(folder: Path, graft: Path, seed: int, only: re.Pattern[str]) -> None:
    store = Store(folder, Manifest(seed))
    jobs: dict[str, Callable[[], None]] = {
        **{f"models/{recipe.__name__}": partial(add_model, store, graft, recipe) for recipe in RECIPES},
        **{f"rules/{rule.name}": partial(add_rule, store, graft, rule) for rule in built_in_rules()},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name in filter(only.search, jobs):
        before = len(store.manifest.mutants)
        jobs[name]()
        print(f"{name}: {len(store.manifest.mutants) - before}", file=sys.stderr)
    store.manifest.save(folder)
    print(f"{len(store.manifest.mutants)} mutants and {len(store.manifest.controls)} controls in {folder}")
