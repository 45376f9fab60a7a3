"""Cases for the kernels that move, select or parse elements.

Each function under `@cases_of` makes one valid case at random. The test also spoils these cases, to see that
graft refuses just what TensorFlow refuses.
"""

from . import arrays, audio, indexing, sequences, sparse, text  # noqa: F401
from .draws import MAKERS, Draws

__all__ = ["MAKERS", "Draws"]
