"""The cases of test_numeric_kernels.py. NUMERIC_SEED draws other shapes, values and attributes."""

import os

from . import (
    complex_numbers,
    elementwise,
    images,
    linear,
    recurrent,
    reductions,
    short_floats,
    signals,
    windows,
)
from .draw import Draw


def all_cases():
    seed = int(os.environ.get("NUMERIC_SEED", "0"))
    modules = (
        elementwise,
        reductions,
        linear,
        windows,
        images,
        complex_numbers,
        signals,
        short_floats,
        recurrent,
    )
    return [case for module in modules for family in module.FAMILIES for case in family(Draw(seed))]
