"""A function for each of the program's commands, and a keyword for each flag."""

# Written by scripts/make_python_commands.py.

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from graft import _calls, results
from graft.argument_types import Arrays, Audit, Model, Pairs, StrPath, Texts

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "completion",
    "convert",
    "diff",
    "explain",
    "find",
    "inspect",
    "lint",
    "manual",
    "ops",
    "packs",
    "packs_new",
    "packs_lock",
    "rewrite",
    "run",
    "show",
    "test",
    "verify",
    "why",
]


def completion(
    shell: Literal["bash", "zsh"],
    *,
    quiet: bool = False,
) -> str:
    r"""Print the script that completes graft's commands and flags in a shell.

    Args:
        shell: bash, or zsh for a file named _graft in a directory of $fpath
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_text("completion", locals())


def convert(
    model: Model,
    out: StrPath,
    *,
    format: Literal["pb", "pbtxt", "saved_model", "tensorboard", "dot"] | None = None,
    around: str | None = None,
    depth: int | None = None,
    keep_calls: bool = False,
    tags: Texts | None = None,
    checkpoint: StrPath | None = None,
    op_defs: Texts | None = None,
    quiet: bool = False,
) -> str:
    r"""Change a model's file format and nothing else, or draw its graph.

    Args:
        model: A SavedModel, a GraphDef or a MetaGraph
        out: Ends in .pb, .pbtxt or .dot; or else a SavedModel directory
        format: Overrides the ending of --out
        around: For dot: only this node and its neighbours
        depth: How many edges --around reaches (default: 2)
        keep_calls: For tensorboard and dot: do not inline function calls
        tags: The meta graph to load, or '' for one without tags (default: serve, or the only one)
        checkpoint: The variables' values (default: the checkpoint beside a .meta)
        op_defs: A text OpList with the signatures of custom ops; repeatable
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_text("convert", locals())


def diff(
    a: Model | Audit,
    b: Model | Audit,
    *,
    ignore_attr: Texts | None = None,
    json: bool = False,
    tags: Texts | None = None,
    checkpoint: StrPath | None = None,
    op_defs: Texts | None = None,
    quiet: bool = False,
) -> results.Diff:
    r"""Show how two models differ in structure, or two audits in outcome; exit 1 if they do.

    Args:
        a: The model whose lines start with '-', or the earlier audit
        b: The model whose lines start with '+', or the later audit
        ignore_attr: An attribute that does not count, such as _output_shapes; repeatable
        json: Print JSON
        tags: The meta graph to load, or '' for one without tags (default: serve, or the only one)
        checkpoint: The variables' values (default: the checkpoint beside a .meta)
        op_defs: A text OpList with the signatures of custom ops; repeatable
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("diff", locals(), results.Diff)


def explain(
    model: Model,
    *,
    rule: str,
    node: str,
    json: bool = False,
    rules: Texts | None = None,
    disable: Texts | None = None,
    set: Pairs | None = None,
    locked: bool = False,
    lock_file: StrPath | None = None,
    tags: Texts | None = None,
    checkpoint: StrPath | None = None,
    op_defs: Texts | None = None,
    signature: str | None = None,
    inputs: Pairs | None = None,
    outputs: Pairs | None = None,
    init: Texts | None = None,
    keep: Texts | None = None,
    rename: Pairs | None = None,
    no_freeze: bool = False,
    keep_variables: Texts | None = None,
    restore: Pairs | None = None,
    inline_all: bool = False,
    same_rows: Texts | None = None,
    bind: Pairs | None = None,
    weights: Arrays | Iterable[Arrays] | None = None,
    add_output: Pairs | None = None,
    rename_key: Pairs | None = None,
    signatures: Pairs | None = None,
    quiet: bool = False,
) -> results.Explanation:
    r"""Say why a rule or a check did or did not fire at a node.

    Args:
        model: A SavedModel, a GraphDef or a MetaGraph
        rule: The id of a rule or a check, with or without its pack
        node: The node that the pattern's last statement should match
        json: Print JSON
        rules: A built-in name, a file, a directory or URL@REV, in place of 'default'; repeatable
        disable: Leave out a pack, or a rule or check as pack/id; repeatable
        set (NAME=VALUE): Set a pack's parameter; repeatable
        locked: Refuse packs that are not as the lock file pins them
        lock_file: The lock file (default: NAME.lock beside the first pack's file)
        tags: The meta graph to load, or '' for one without tags (default: serve, or the only one)
        checkpoint: The variables' values (default: the checkpoint beside a .meta)
        op_defs: A text OpList with the signatures of custom ops; repeatable
        signature: The signature to keep (default: serving_default or the only one; all for a SavedModel
            result)
        inputs: Cut at these tensors, as in x,'Mul=float32[1,?,3]'
        outputs: The tensors to keep, each maybe as KEY=TENSOR (default: the signature's, or else the
            graph's ends)
        init: A node to keep and to run first; repeatable
        keep: Nodes that stay under their names, to be fed or fetched; repeatable
        rename (OLD=NEW): Rename a node and every reference to it; repeatable
        no_freeze: Keep variables as variables, in a SavedModel result
        keep_variables: Variables that stay variables, in a SavedModel result; repeatable
        restore (REGEX=KEY): Variables whose whole name matches take this checkpoint key; repeatable
        inline_all: Also inline the calls marked _noinline or for XLA
        same_rows: Inputs that repeat one row, so that callers may send just that; repeatable
        bind (NAME=VALUE): An input, a tensor or a variable is this literal or .npy file; repeatable
        weights: New values for variables or constants, by name; repeatable
        add_output (KEY=TENSOR): One more output for the default signature; the others stay; repeatable
        rename_key (OLD=NEW): Rename an input or output in every signature; repeatable
        signatures (NAME=YAML): Replace the model's signatures, as in 'user={inputs: {id: ids}, outputs:
            {vector: Tanh}}'; repeatable
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("explain", locals(), results.Explanation)


def find(
    model: Model,
    pattern: str,
    *,
    where: Texts | None = None,
    group_by: Texts | None = None,
    rules: Texts | None = None,
    as_loaded: bool = False,
    json: bool = False,
    locked: bool = False,
    lock_file: StrPath | None = None,
    tags: Texts | None = None,
    checkpoint: StrPath | None = None,
    op_defs: Texts | None = None,
    signature: str | None = None,
    inputs: Pairs | None = None,
    outputs: Pairs | None = None,
    init: Texts | None = None,
    keep: Texts | None = None,
    rename: Pairs | None = None,
    no_freeze: bool = False,
    keep_variables: Texts | None = None,
    restore: Pairs | None = None,
    inline_all: bool = False,
    same_rows: Texts | None = None,
    bind: Pairs | None = None,
    weights: Arrays | Iterable[Arrays] | None = None,
    add_output: Pairs | None = None,
    rename_key: Pairs | None = None,
    signatures: Pairs | None = None,
    quiet: bool = False,
) -> results.Matches:
    r"""Search the frozen graph with a pattern; exits 1 when nothing matches.

    Args:
        model: A SavedModel, a GraphDef or a MetaGraph
        pattern: As in a rule's 'match'
        where: A condition that must hold; repeatable
        group_by: List the groups of matches that agree in this expression; repeatable
        rules: Apply this pack before searching; repeatable
        as_loaded: Search the model as it is stored, with its calls and variables
        json: Print JSON
        locked: Refuse packs that are not as the lock file pins them
        lock_file: The lock file (default: NAME.lock beside the first pack's file)
        tags: The meta graph to load, or '' for one without tags (default: serve, or the only one)
        checkpoint: The variables' values (default: the checkpoint beside a .meta)
        op_defs: A text OpList with the signatures of custom ops; repeatable
        signature: The signature to keep (default: serving_default or the only one; all for a SavedModel
            result)
        inputs: Cut at these tensors, as in x,'Mul=float32[1,?,3]'
        outputs: The tensors to keep, each maybe as KEY=TENSOR (default: the signature's, or else the
            graph's ends)
        init: A node to keep and to run first; repeatable
        keep: Nodes that stay under their names, to be fed or fetched; repeatable
        rename (OLD=NEW): Rename a node and every reference to it; repeatable
        no_freeze: Keep variables as variables, in a SavedModel result
        keep_variables: Variables that stay variables, in a SavedModel result; repeatable
        restore (REGEX=KEY): Variables whose whole name matches take this checkpoint key; repeatable
        inline_all: Also inline the calls marked _noinline or for XLA
        same_rows: Inputs that repeat one row, so that callers may send just that; repeatable
        bind (NAME=VALUE): An input, a tensor or a variable is this literal or .npy file; repeatable
        weights: New values for variables or constants, by name; repeatable
        add_output (KEY=TENSOR): One more output for the default signature; the others stay; repeatable
        rename_key (OLD=NEW): Rename an input or output in every signature; repeatable
        signatures (NAME=YAML): Replace the model's signatures, as in 'user={inputs: {id: ids}, outputs:
            {vector: Tanh}}'; repeatable
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("find", locals(), results.Matches)


def inspect(
    model: Model,
    *,
    node: str | None = None,
    function: str | None = None,
    all_functions: bool = False,
    json: bool = False,
    tags: Texts | None = None,
    checkpoint: StrPath | None = None,
    op_defs: Texts | None = None,
    quiet: bool = False,
) -> results.Inspection:
    r"""Show what is in a model, or in one of its nodes.

    Args:
        model: A SavedModel, a GraphDef or a MetaGraph
        node: One node, or as NAME:0 one tensor
        function: The function in whose body the node is
        all_functions: Also the functions that nothing calls
        json: Print JSON
        tags: The meta graph to load, or '' for one without tags (default: serve, or the only one)
        checkpoint: The variables' values (default: the checkpoint beside a .meta)
        op_defs: A text OpList with the signatures of custom ops; repeatable
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("inspect", locals(), results.Inspection)


def lint(
    pack: Texts,
    *,
    op_defs: Texts | None = None,
    sarif: StrPath | None = None,
    json: bool = False,
    disable: Texts | None = None,
    set: Pairs | None = None,
    locked: bool = False,
    lock_file: StrPath | None = None,
    quiet: bool = False,
) -> results.Lint:
    r"""Check packs of rules, with no model.

    Args:
        pack: Built-in names, files, directories or URL@REV
        op_defs: A text OpList with the signatures of custom ops; repeatable
        sarif: Write what is at fault as SARIF, for code scanning
        json: Print the problems as JSON
        disable: Leave out a pack, or a rule or check as pack/id; repeatable
        set (NAME=VALUE): Set a pack's parameter; repeatable
        locked: Refuse packs that are not as the lock file pins them
        lock_file: The lock file (default: NAME.lock beside the first pack's file)
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("lint", locals(), results.Lint)


def manual(
    format: Literal["man", "markdown", "json"] | None = None,
    *,
    quiet: bool = False,
) -> str:
    r"""Print the reference of all commands, as a manual page, Markdown or JSON.

    Args:
        format: man (the default), markdown or json
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_text("manual", locals())


def ops(
    *,
    json: bool = False,
    markdown: bool = False,
    quiet: bool = False,
) -> results.Ops:
    r"""List the ops that graft can run, fold and verify.

    Args:
        json: Print JSON, with each op's inputs and outputs
        markdown: Print a page of Markdown
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("ops", locals(), results.Ops)


def packs(
    pack: Texts | None = None,
    *,
    rules: Texts | None = None,
    op_defs: Texts | None = None,
    json: bool = False,
    markdown: bool = False,
    locked: bool = False,
    lock_file: StrPath | None = None,
    quiet: bool = False,
) -> results.Packs:
    r"""List packs with their rules and checks; start a new one; lock imports.

    Args:
        pack: Names, files, directories or URL@REV (default: those built in and under GRAFT_PATH)
        rules: The same as PACK; repeatable
        op_defs: A text OpList with the signatures of custom ops; repeatable
        json: Print the list as JSON
        markdown: Print a catalogue with every rule in full
        locked: Refuse packs that are not as the lock file pins them
        lock_file: The lock file (default: NAME.lock beside the first pack's file)
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("packs", locals(), results.Packs)


def packs_new(
    path: StrPath,
    *,
    name: str | None = None,
    quiet: bool = False,
) -> str:
    r"""Write a pack to start from.

    Args:
        path: A .yaml file, or else a directory
        name: The pack's name (default: from PATH)
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_text("packs new", locals())


def packs_lock(
    pack: Texts | None = None,
    *,
    rules: Texts | None = None,
    lock_file: StrPath | None = None,
    op_defs: Texts | None = None,
    json: bool = False,
    quiet: bool = False,
) -> results.Lock:
    r"""Pin the content of packs and of all they import, for --locked.

    Args:
        pack: As --rules will name them (default: this directory)
        rules: The same as PACK; repeatable
        lock_file: Where to write (default: NAME.lock beside the first pack's file)
        op_defs: A text OpList with the signatures of custom ops; repeatable
        json: Print what was pinned as JSON
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("packs lock", locals(), results.Lock)


def rewrite(
    model: Model | None = None,
    out: StrPath | None = None,
    *,
    format: Literal["pb", "pbtxt", "saved_model"] | None = None,
    config: StrPath | None = None,
    rules: Texts | None = None,
    disable: Texts | None = None,
    set: Pairs | None = None,
    locked: bool = False,
    lock_file: StrPath | None = None,
    tags: Texts | None = None,
    checkpoint: StrPath | None = None,
    op_defs: Texts | None = None,
    signature: str | None = None,
    inputs: Pairs | None = None,
    outputs: Pairs | None = None,
    init: Texts | None = None,
    keep: Texts | None = None,
    rename: Pairs | None = None,
    no_freeze: bool = False,
    keep_variables: Texts | None = None,
    restore: Pairs | None = None,
    inline_all: bool = False,
    same_rows: Texts | None = None,
    bind: Pairs | None = None,
    weights: Arrays | Iterable[Arrays] | None = None,
    add_output: Pairs | None = None,
    rename_key: Pairs | None = None,
    signatures: Pairs | None = None,
    imports: Pairs | None = None,
    input_map: Pairs | None = None,
    add_shapes: bool = False,
    record_origins: bool = False,
    verify: Literal["auto", "require", "off"] | None = None,
    feeds: Arrays | None = None,
    seed: int | None = None,
    trials: int | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    budget: float | None = None,
    save_feeds: StrPath | None = None,
    audit: StrPath | None = None,
    report: StrPath | None = None,
    sarif: StrPath | None = None,
    baseline: Audit | None = None,
    dry_run: bool = False,
    json: bool = False,
    profile: bool = False,
    quiet: bool = False,
    tensorflow: bool = False,
) -> results.Rewrite:
    r"""Freeze a model, apply rules until nothing changes, check the numbers, and write it.

    Args:
        model: A SavedModel, a GraphDef or a MetaGraph
        out: Ends in .pb or .pbtxt; or else a SavedModel directory
        format: Overrides the ending of --out
        config: A YAML file with any of these flags; the command line wins
        rules: A built-in name, a file, a directory or URL@REV, in place of 'default'; repeatable
        disable: Leave out a pack, or a rule or check as pack/id; repeatable
        set (NAME=VALUE): Set a pack's parameter; repeatable
        locked: Refuse packs that are not as the lock file pins them
        lock_file: The lock file (default: NAME.lock beside the first pack's file)
        tags: The meta graph to load, or '' for one without tags (default: serve, or the only one)
        checkpoint: The variables' values (default: the checkpoint beside a .meta)
        op_defs: A text OpList with the signatures of custom ops; repeatable
        signature: The signature to keep (default: serving_default or the only one; all for a SavedModel
            result)
        inputs: Cut at these tensors, as in x,'Mul=float32[1,?,3]'
        outputs: The tensors to keep, each maybe as KEY=TENSOR (default: the signature's, or else the
            graph's ends)
        init: A node to keep and to run first; repeatable
        keep: Nodes that stay under their names, to be fed or fetched; repeatable
        rename (OLD=NEW): Rename a node and every reference to it; repeatable
        no_freeze: Keep variables as variables, in a SavedModel result
        keep_variables: Variables that stay variables, in a SavedModel result; repeatable
        restore (REGEX=KEY): Variables whose whole name matches take this checkpoint key; repeatable
        inline_all: Also inline the calls marked _noinline or for XLA
        same_rows: Inputs that repeat one row, so that callers may send just that; repeatable
        bind (NAME=VALUE): An input, a tensor or a variable is this literal or .npy file; repeatable
        weights: New values for variables or constants, by name; repeatable
        add_output (KEY=TENSOR): One more output for the default signature; the others stay; repeatable
        rename_key (OLD=NEW): Rename an input or output in every signature; repeatable
        signatures (NAME=YAML): Replace the model's signatures, as in 'user={inputs: {id: ids}, outputs:
            {vector: Tanh}}'; repeatable
        imports (PREFIX=MODEL): Join in another model, its names under a prefix; repeatable
        input_map (READ=INSTEAD): With --import: the readers of one tensor read the other; repeatable
        add_shapes: Write inferred shapes into _output_shapes
        record_origins: List in original_node_names the nodes that a new one stands for
        verify: Check the result; 'require' accepts nothing but a full check
        feeds: Inputs for the first trial; the rest are generated
        seed: Seeds the generated inputs (default: 0)
        trials: How many sets of inputs to try (default: by the model's cost)
        rtol: Relative tolerance (default: by the type and the rules' numerics)
        atol: Absolute tolerance
        budget: The most work to spend on the check, in about seconds (default: 120)
        save_feeds: Write the inputs that the check used, as .npz files with an index
        audit: Write every firing and the verdict as JSON
        report: Write the same as one HTML page
        sarif: Write what is at fault as SARIF, for code scanning
        baseline: An earlier audit: exit 1, and write no model, if firings, ops or signatures differ
        dry_run: Do everything but write the model
        json: Print the summary as JSON
        profile: Print the time taken by each stage and rule
        quiet: No warnings, and no summary in `text`
        tensorflow: Have TensorFlow run both models before `out` appears
    """
    return _calls.rewrite(locals())


def run(
    model: Model,
    feeds: Arrays | None = None,
    *,
    feed: Pairs | None = None,
    fetch: Texts | None = None,
    outputs: Texts | None = None,
    out: StrPath | None = None,
    signature: str | None = None,
    init: Texts | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    keep_going: bool = False,
    check_shapes: bool = False,
    json: bool = False,
    tags: Texts | None = None,
    checkpoint: StrPath | None = None,
    op_defs: Texts | None = None,
    rules: Texts | None = None,
    locked: bool = False,
    lock_file: StrPath | None = None,
    quiet: bool = False,
) -> dict[str, NDArray[Any]]:
    r"""Evaluate a model's outputs, or any tensor in it.

    Args:
        model: A SavedModel, a GraphDef or a MetaGraph
        feeds: Inputs, by signature key or tensor name
        feed (NAME=VALUE): One input, as a literal or a .npy file; repeatable
        fetch, outputs: What to compute (default: the signature's outputs, else the graph's sinks)
        out: Write the results here, or one result to a .npy file
        signature: The signature (default: serving_default, or the only one)
        init: A node to run first; repeatable
        seed: Seeds the random ops that have no seed of their own (default: 0)
        max_steps: The most loop iterations and calls (default: 2000000)
        keep_going: Give what can be computed, and say why the rest cannot
        check_shapes: Exit 1 if a tensor contradicts its inferred shape
        json: Report as JSON
        tags: The meta graph to load, or '' for one without tags (default: serve, or the only one)
        checkpoint: The variables' values (default: the checkpoint beside a .meta)
        op_defs: A text OpList with the signatures of custom ops; repeatable
        rules: A pack whose definitions give custom ops a meaning; repeatable
        locked: Refuse packs that are not as the lock file pins them
        lock_file: The lock file (default: NAME.lock beside the first pack's file)
        quiet: No warnings, and no summary in `text`
    """
    return _calls.run(locals())


def show(
    dir: StrPath,
    *,
    all: bool = False,
    tag_set: Texts | None = None,
    signature_def: Texts | None = None,
    list_ops: bool = False,
    json: bool = False,
    quiet: bool = False,
) -> results.MetaGraphs:
    r"""List a SavedModel's tag sets and signatures as 'saved_model_cli show' does.

    Args:
        dir: The SavedModel
        all: Every signature of every meta graph
        tag_set: List the signatures of this meta graph
        signature_def: With --tag_set: the inputs and outputs of this signature
        list_ops: With --tag_set: the ops that it uses
        json: Print JSON
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("show", locals(), results.MetaGraphs)


def test(
    pack: Texts,
    *,
    rule: Texts | None = None,
    seed: int | None = None,
    combinations: int | None = None,
    no_search: bool = False,
    junit: StrPath | None = None,
    sarif: StrPath | None = None,
    op_defs: Texts | None = None,
    json: bool = False,
    disable: Texts | None = None,
    set: Pairs | None = None,
    locked: bool = False,
    lock_file: StrPath | None = None,
    quiet: bool = False,
) -> results.PackTests:
    r"""Run a pack's tests, then hunt for counterexamples to its rules.

    Args:
        pack: Built-in names, files or directories
        rule: Only this rule; repeatable
        seed: Seeds the inputs and the search (default: 0)
        combinations: Random combinations of changes to try on each rule (default: 100)
        no_search: Run the tests only
        junit: Also write the results as JUnit XML
        sarif: Write what is at fault as SARIF, for code scanning
        op_defs: A text OpList with the signatures of custom ops; repeatable
        json: Print JSON
        disable: Leave out a pack, or a rule or check as pack/id; repeatable
        set (NAME=VALUE): Set a pack's parameter; repeatable
        locked: Refuse packs that are not as the lock file pins them
        lock_file: The lock file (default: NAME.lock beside the first pack's file)
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("test", locals(), results.PackTests)


def verify(
    a: Model,
    b: Model,
    *,
    signature: str | None = None,
    outputs: Pairs | None = None,
    inputs: Pairs | None = None,
    init: Texts | None = None,
    verify: Literal["auto", "require"] | None = None,
    json: bool = False,
    feeds: Arrays | None = None,
    seed: int | None = None,
    trials: int | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    budget: float | None = None,
    save_feeds: StrPath | None = None,
    tags: Texts | None = None,
    checkpoint: StrPath | None = None,
    op_defs: Texts | None = None,
    bind: Pairs | None = None,
    weights: Arrays | Iterable[Arrays] | None = None,
    rules: Texts | None = None,
    locked: bool = False,
    lock_file: StrPath | None = None,
    quiet: bool = False,
) -> results.Verdict:
    r"""Check that two models compute the same; exit 1 if they do not, 3 if it cannot be told.

    Args:
        a: The reference, to which --tags, --checkpoint, --bind and --weights apply
        b: The model to hold against it
        signature: The signature to compare (default: all that both have)
        outputs: What to compare; NAME_IN_A=NAME_IN_B where the names differ
        inputs: Tensors to feed; NAME_IN_A=NAME_IN_B where the names differ
        init: A node to run first; repeatable
        verify: With 'auto', exit 0 also when the check is incomplete (default: require)
        json: Print JSON
        feeds: Inputs for the first trial; the rest are generated
        seed: Seeds the generated inputs (default: 0)
        trials: How many sets of inputs to try (default: by the model's cost)
        rtol: Relative tolerance (default: by the type and the rules' numerics)
        atol: Absolute tolerance
        budget: The most work to spend on the check, in about seconds (default: 120)
        save_feeds: Write the inputs that the check used, as .npz files with an index
        tags: The meta graph to load, or '' for one without tags (default: serve, or the only one)
        checkpoint: The variables' values (default: the checkpoint beside a .meta)
        op_defs: A text OpList with the signatures of custom ops; repeatable
        bind (NAME=VALUE): An input, a tensor or a variable is this literal or .npy file; repeatable
        weights: New values for variables or constants, by name; repeatable
        rules: A pack whose definitions give custom ops a meaning; repeatable
        locked: Refuse packs that are not as the lock file pins them
        lock_file: The lock file (default: NAME.lock beside the first pack's file)
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("verify", locals(), results.Verdict)


def why(
    audit: Audit,
    node: str,
    *,
    function: str | None = None,
    json: bool = False,
    quiet: bool = False,
) -> results.Histories:
    r"""Tell what removed, made or changed a node, and what stands in its place now.

    Args:
        audit: A file written by 'graft rewrite --audit'
        node: A node or function of the model, of the result, or of a stage between
        function: Look only in this function's body
        json: Print JSON
        quiet: No warnings, and no summary in `text`
    """
    return _calls.for_answer("why", locals(), results.Histories)
