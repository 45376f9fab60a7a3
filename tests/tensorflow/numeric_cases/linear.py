import numpy as np
import tensorflow as tf
from conformance import Case

from .draw import FLOATS, INDICES, WIDE_FLOATS, close

EQUATIONS = """
    ij,jk->ik ij,kj->ki bij,bjk->bik abc,cde->abde aecd,abcd->acbe acbe,aecd->abcd i,i-> i,j->ij ,i->i
    ij,ij->ij ij,k->k ii->i ii-> ij->ji ijk->j i->ii iij,jk->ki ij,jk->iik ...ij,...jk->...ik ...i,ij->...j
    i...,i...->... a...b->b...a ...,...->... ij->...ij
""".split()


def factors(draw, dtype, batches, most):
    """Two factors, and whether each is transposed."""
    rows, depth, columns = draw.integers(0 if most < 10 else most // 2, most, 3)
    flips = draw.flag(), draw.flag()
    shapes = [[rows, depth], [depth, columns]]
    make = draw.array if dtype in WIDE_FLOATS and most < 100 else draw.whole
    arrays = [
        make(dtype, b + s[:: -1 if flip else 1], -1, 1)
        for b, s, flip in zip(batches, shapes, flips, strict=True)
    ]
    return arrays, flips


def products(draw):
    for dtype, most in (
        [(t, 6) for t in (FLOATS + INDICES) * 4] + [(np.float32, 400)] * 5 + [(np.float64, 260)]
    ):
        inputs, (left, right) = factors(draw, dtype, [[], []], most)
        yield Case("MatMul", inputs, transpose_a=left, transpose_b=right, **close(dtype, 8))
        batch = draw.shape(0, 3) if most < 10 else [1]
        inputs, (left, right) = factors(draw, dtype, [batch, batch], most)
        yield Case("BatchMatMul", inputs, adj_x=left, adj_y=right, **close(dtype, 8))
        inputs, (left, right) = factors(draw, dtype, [draw.broadcastable(batch) for _ in range(2)], most)
        yield Case("BatchMatMulV2", inputs, adj_x=left, adj_y=right, **close(dtype, 8))
        if dtype is not np.float16:
            yield Case(
                "BatchMatMulV3", inputs, adj_x=left, adj_y=right, Tout=tf.as_dtype(dtype), **close(dtype, 8)
            )
    x = draw.whole(np.float32, [2, 3])
    yield Case("SparseMatMul", [x, x], transpose_b=True)
    yield Case("MatMul", [np.int32([[2**31 - 1, 5]]), np.int32([[7], [2**30]])])
    yield Case("MatMul", [x, x], invalid=True)
    yield Case("BatchMatMulV2", [x[0], x.T], invalid=True)
    yield Case("BatchMatMul", [x[None], x.T], invalid=True)


def einsums(draw):
    for equation in EQUATIONS * 3:
        dtype = draw.choice(FLOATS + INDICES)
        lengths = {letter: draw.integer(1, 4) for letter in sorted(set(equation))}
        hidden = draw.shape(0, 2)
        operands = []
        for subscript in equation.split("->")[0].split(","):
            parts = [
                draw.broadcastable(hidden) if x == "." else [lengths[x]]
                for x in subscript.replace("...", ".")
            ]
            operands.append(draw.whole(dtype, [dim for part in parts for dim in part]))
        yield Case("Einsum", [operands], equation=equation, **close(dtype))
    x = draw.whole(np.float32, [2, 3])
    for equation in "ij,jk->ik", "ijk,ij->i", "...j,ij->j", "ij->i":
        yield Case("Einsum", [[x, x]], equation=equation, invalid=True)


def sparse_products(draw):
    for dtype in [*WIDE_FLOATS, np.int32, np.float16] * 3:
        (a, b), (left, right) = factors(draw, dtype, [[], []], 12)
        inputs = [np.argwhere(a > 0).astype(draw.choice(INDICES)), a[a > 0], np.int64(a.shape), b]
        yield Case("SparseTensorDenseMatMul", inputs, adjoint_a=left, adjoint_b=right, **close(dtype, 4))
    outside = [np.int64([[0, 2]]), np.float32([1]), np.int64([2, 2]), np.ones([2, 2], np.float32)]
    yield Case("SparseTensorDenseMatMul", outside, invalid=True)


FAMILIES = [products, einsums, sparse_products]
