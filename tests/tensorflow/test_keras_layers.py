"""Keras's standard layers run in graft as in TensorFlow, and still do in TensorFlow once rewritten."""

import importlib
from types import SimpleNamespace

import keras_models
import numpy as np
import pytest
from tf_check import read_graph, run_graph, run_saved_model

VARIANTS = [(keras, model) for keras in ("tf_keras", "keras") for model in keras_models.MODELS]


@pytest.fixture(scope="module", params=VARIANTS, ids=lambda variant: f"{variant[0]}-{variant[1].__name__}")
def exported(request, tmp_path_factory):
    module, describe = request.param
    folder = tmp_path_factory.mktemp(describe.__name__)
    feeds = keras_models.export(importlib.import_module(module), describe, folder / "model")
    np.savez(folder / "feeds.npz", **feeds)
    expected = run_saved_model(folder / "model", feeds)
    tolerance = 1e-2 if describe is keras_models.mixed_float16 else 2e-5
    return SimpleNamespace(folder=folder, feeds=feeds, expected=expected, tolerance=tolerance)


def assert_matches(results, exported):
    assert sorted(results) == sorted(exported.expected)
    for name, expected in exported.expected.items():
        assert (results[name].dtype, results[name].shape) == (expected.dtype, expected.shape), name
        scale = np.abs(expected).max() if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(
            results[name], expected, rtol=0, atol=exported.tolerance * scale, err_msg=name
        )


def test_runs_as_in_tensorflow(exported, graft):
    folder = exported.folder
    graft(
        "run", folder / "model", "--feeds", folder / "feeds.npz", "--check-shapes", "-o", folder / "out.npz"
    )
    assert_matches(dict(np.load(folder / "out.npz")), exported)


@pytest.mark.parametrize("pack", ["default", "inference"])
def test_is_rewritten_to_the_same_values(exported, graft, pack):
    # Only a SavedModel carries the initializer that lookup tables need.
    has_tables = "word" in exported.feeds
    result = exported.folder / (pack if has_tables else f"{pack}.pb")
    graft("rewrite", exported.folder / "model", "--rules", pack, "--verify", "require", "-o", result)
    if has_tables:
        assert_matches(run_saved_model(result, exported.feeds), exported)
    else:
        assert_matches(run_graph(read_graph(result), exported.feeds, list(exported.expected), []), exported)
