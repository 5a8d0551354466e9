"""Short runs of numbers that a kernel keeps in one register, and computes with all at once.

numba does this by itself only for long loops. Here `load(a, (i, j), 8)` is `a[i, j : j + 8]`, and
takes `+`, `-`, `*`, `/` and an index as that array would. Every lane is rounded like a plain
number, so results do not depend on the processor's registers.

A width must be a constant. An array must be C-contiguous; its bounds are not checked, and negative
indices do not count from its end. Each function's body is the plain version of its compiled form.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

Lanes = np.ndarray

_CACHE_LINE = 64  # bytes


def load(array: np.ndarray, index: tuple[int, ...], width: int) -> Lanes:
    """`width` numbers along the last axis, from `index` on."""
    return array[index[:-1]][index[-1] : index[-1] + width].copy()


def store(array: np.ndarray, index: tuple[int, ...], lanes: Lanes) -> None:
    """Write `lanes` along the last axis, from `index` on."""
    array[index[:-1]][index[-1] : index[-1] + len(lanes)] = lanes


def filled(value: Any, width: int) -> Lanes:
    """`value` in every lane, in its own precision."""
    return np.full(width, value)


def if_less(a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """Lane by lane, `then if a < b else otherwise`."""
    return np.where(a < b, then, otherwise)


def padded(length: int, width: int) -> int:
    """The least multiple of `width` that holds `length`."""
    return -(-length // width) * width


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a line of the cache, so that a load seldom needs two lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.zeros(size + _CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


class _LanesType(types.Type):
    def __init__(self, dtype: types.Float, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _compiled_as(function: Any, result: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """Register the decorated code for `function` of such `arguments`, with its `result` type."""

    def typer(a: Any, b: Any, c: Any = None, d: Any = None) -> Any:
        given = [kind for kind in (a, b, c, d) if kind is not None]
        fits = len(given) == len(arguments) and all(map(isinstance, given, arguments))
        return result(*given) if fits else None

    type_callable(function)(lambda context: typer)
    return lower_builtin(function, *arguments)


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: _LanesType) -> Any:
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    places = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
    index = [context.cast(builder, place, own, types.intp) for place, own in places]
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: _LanesType) -> Any:
    if kind == lanes:
        return value
    number, vector = context.cast(builder, value, kind, lanes.dtype), context.get_value_type(lanes)
    result = vector(ir.Undefined)
    for lane in range(lanes.width):
        result = builder.insert_element(result, number, ir.IntType(32)(lane))
    return result


def _loaded(array: Any, index: Any, width: Any) -> _LanesType | None:
    fits = array.layout == "C" and len(index) == array.ndim and array.dtype in types.real_domain
    return _LanesType(array.dtype, width.literal_value) if fits else None


@_compiled_as(load, _loaded, types.Array, types.BaseTuple, types.IntegerLiteral)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values, signature.return_type)
    return builder.load(address, align=1)


def _stored(array: Any, index: Any, lanes: _LanesType) -> Any:
    fits = array.mutable and _loaded(array, index, types.literal(lanes.width)) == lanes
    return types.none if fits else None


@_compiled_as(store, _stored, types.Array, types.BaseTuple, _LanesType)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values, signature.args[2])
    builder.store(values[2], address, align=1)
    return context.get_dummy_value()


@_compiled_as(
    filled, lambda x, n: _LanesType(x, n.literal_value), types.Float, types.IntegerLiteral
)
def _filled(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _as_lanes(context, builder, values[0], signature.args[0], signature.return_type)


@_compiled_as(operator.getitem, lambda lanes, index: lanes.dtype, _LanesType, types.Integer)
def _lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_element(*values)


def _common(*kinds: _LanesType) -> _LanesType | None:
    return kinds[0] if len(set(kinds)) == 1 else None


@_compiled_as(if_less, _common, *4 * [_LanesType])
def _if_less(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])


def _register_arithmetic(instruction: str, *functions: Any) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs, lanes = zip(values, signature.args, strict=True), signature.return_type
        return getattr(builder, instruction)(
            *(_as_lanes(context, builder, *x, lanes) for x in pairs)
        )

    for function in functions:
        _compiled_as(function, _common, _LanesType, _LanesType)(lower)
        _compiled_as(function, lambda a, b: a, _LanesType, types.Float)(lower)
        _compiled_as(function, lambda a, b: b, types.Float, _LanesType)(lower)


_register_arithmetic("fadd", operator.add, operator.iadd)
_register_arithmetic("fsub", operator.sub, operator.isub)
_register_arithmetic("fmul", operator.mul, operator.imul)
_register_arithmetic("fdiv", operator.truediv, operator.itruediv)
