"""Names for the kinds of array that the library passes around."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[Any]  # two-dimensional, floating point
Vector: TypeAlias = NDArray[Any]  # one-dimensional, floating point
Indices: TypeAlias = NDArray[Any]  # row numbers, class codes, or (p, 2) pairs of row numbers
Mask: TypeAlias = NDArray[Any]  # booleans
