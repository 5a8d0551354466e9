"""Arrays as compact text inside a page. `assets/unpack.js` is the other half."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_FLOAT32_BITS = 23


def rounded(values: ArrayLike, bits: int) -> np.ndarray:
    """float32 with a relative error of at most 2 ** -(bits + 1). The zeros left compress away."""
    with np.errstate(over="ignore"):
        exact = np.ascontiguousarray(values, dtype=np.float32)
    step = np.uint32(1 << (_FLOAT32_BITS - bits))
    near = ((exact.view(np.uint32) + step // 2) & ~(step - np.uint32(1))).view(np.float32)
    return np.where(np.isfinite(near), near, np.float32(np.nan))


def pack(arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Flattened, for JSON. Floats keep their width, and integers and booleans become int32."""
    layout, planes = [], []
    for name, array in arrays.items():
        kind = f"f{array.itemsize}" if array.dtype.kind == "f" else "i4"
        flat = np.ascontiguousarray(array, dtype=f"<{kind}").ravel()
        layout.append([name, kind, len(flat)])
        # All first bytes, then all second bytes: neighbours are then alike, which deflate needs.
        planes.append(flat.view(np.uint8).reshape(-1, flat.itemsize).T.tobytes())
    deflated = zlib.compress(b"".join(planes), level=3)
    return {"layout": layout, "deflated": base64.b64encode(deflated).decode()}
