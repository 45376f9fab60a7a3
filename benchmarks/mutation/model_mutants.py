"""Samples the mutants of one model, and keeps those that truly differ."""

import sys
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .graph_editing import sites
from .graph_mutations import KINDS, Mutation, Mutator
from .isolation import isolated
from .manifest import Control
from .models.builder import Recipe, build
from .oracle import NoVerdict, Runner, Trial, find_witness
from .rewriting import rewritten
from .seeds import shuffled, stream
from .sound_edits import SOUND_KINDS
from .store import Finding, Store
from .subject import Subject

MIXTURES = 24
WANTED_OF_A_KIND = 8
TRIED_OF_A_KIND = 40


@dataclass
class Model:
    subject: Subject
    seed: int
    trials: list[Trial]

    @cached_property
    def runner(self) -> Runner:
        return Runner(self.subject, self.subject.graph)

    def examine(self, kind: str, mutation: Mutation) -> Finding | None:
        graph, place = mutation.graph(), mutation.site.label
        aimed = self.subject.domain.aimed_feeds(stream(self.seed, place, mutation.change), mutation.hints)
        witness = find_witness(self.runner, graph, chain(self.trials, self.runner.trials(aimed)))
        if witness is None or witness.always_fails:  # Catching a model that never runs is no feat.
            return None
        return Finding(f"model/{kind}", place, mutation.change, graph, witness)

    def if_sound(self, graph: Any) -> Any | None:
        """A variant is a control only if TensorFlow runs it and finds it right."""
        try:
            variant = Runner(self.subject, graph)
            return None if any(map(variant.refute, self.trials)) else graph
        except NoVerdict:
            return None

    def candidates(self, kind: str, mutate: Mutator) -> list[Mutation]:
        rng = stream(self.seed, self.subject.name, kind)
        return shuffled(
            rng, (mutation for site in sites(self.subject.graph) for mutation in mutate(site, rng))
        )


def prepare(recipe: Recipe, seed: int) -> Model:
    subject = build(recipe, stream(seed, recipe.__name__, "weights"))
    feeds = subject.domain.all_feeds(stream(seed, subject.name, "feeds"), MIXTURES)
    return Model(subject, seed, list(Runner(subject, subject.graph).trials(feeds)))


def add_controls(store: Store, graft: Path, model: Model, original: str) -> None:
    name, flags, controls = f"models/{model.subject.name}", model.subject.flags(), store.manifest.controls
    variants = {
        kind: mutation.graph()
        for kind, mutate in SOUND_KINDS.items()
        for mutation in model.candidates(kind, mutate)[:1]
    }
    if optimized := rewritten(graft, model.subject.graph, "inference", flags):
        variants["inference"] = optimized
    for kind, graph in variants.items():
        if not list(isolated(model.if_sound, [graph])):
            print(f"warning: {name}/{kind} is wrong, so it is no control", file=sys.stderr)
            continue
        controls.append(
            Control(f"{name}/{kind}", "verify", [original, store.write_graph(f"{name}/{kind}", graph)], flags)
        )
        if kind == "inference":
            controls.append(Control(f"{name}/rewrite", "rewrite", [original], [*flags, "--rules=inference"]))


def add_model(store: Store, graft: Path, recipe: Recipe) -> None:
    (model,) = isolated(partial(prepare, seed=store.manifest.seed), [recipe])
    subject = model.subject
    original = store.write_graph(f"models/{subject.name}/original", subject.graph)
    add_controls(store, graft, model, original)
    for kind, mutate in KINDS.items():
        findings = isolated(partial(model.examine, kind), model.candidates(kind, mutate)[:TRIED_OF_A_KIND])
        for number, finding in enumerate(islice(findings, WANTED_OF_A_KIND)):
            store.add(f"models/{subject.name}/{kind}-{number}", finding, original, subject.flags())
