"""Names for the array types that cross module borders."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]  # features and statistics, as Moses stores them
Doubles: TypeAlias = NDArray[np.float64]  # weights, sums and scores
Ids: TypeAlias = NDArray[np.int32]  # sentence ids and row numbers
Offsets: TypeAlias = NDArray[np.int64]
Structs: TypeAlias = NDArray[np.void]  # each item is a C struct
Mask: TypeAlias = NDArray[np.bool_]
