"""Short vectors for numba kernels, which stay in the processor's registers.

numba vectorises a simple loop by itself, but writes every partial sum back to memory. These are
LLVM's portable vectors: where the processor's own are narrower, LLVM uses several. They have the
operators `+`, `-`, `*` and `/` for floats, and `+` and `&` for integers.

`at` counts elements from the start of a C-contiguous array of any shape. No bound is checked.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable

from .kernels import intrinsic

# The features that numba compiles for, and keeps its cache by. No result may depend on the lanes.
_FEATURES: Any = getattr(config, "CPU_FEATURES", None)
FLOAT_LANES = (
    16 if "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES) else 8
)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """A vector that straddles two cache lines takes twice as long to load."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


class _Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    at = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [at]), context.get_value_type(vector).as_pointer())


def _call(builder: Any, name: str, *values: Any, result: Any = None) -> Any:
    kind = values[0].type
    signature = ir.FunctionType(result or kind, [kind] * len(values))
    name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


@intrinsic
def load(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    if array.layout != "C" or not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = _Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, vector)
        return builder.load(address, align=1, typ=context.get_value_type(vector))

    return vector(array, at, lanes), emit


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    if array.layout != "C" or array.dtype != vector.dtype:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=1)

    return types.void(array, at, vector), emit


@intrinsic
def repeated(_: Any, value: Any, lanes: Any) -> Any:
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = _Vector(types.unliteral(value), lanes.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        empty, index = context.get_value_type(vector)(None), ir.IntType(32)
        first = builder.insert_element(empty, values[0], index(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(index, vector.lanes)(None))

    return vector(vector.dtype, lanes), emit


@intrinsic
def multiply_add(_: Any, one: Any, other: Any, total: Any) -> Any:
    return one(one, one, one), lambda _, builder, __, values: _call(builder, "fmuladd", *values)


@intrinsic
def where_above(_: Any, value: Any, bound: Any, chosen: Any, otherwise: Any) -> Any:
    """`np.where(value > bound, chosen, otherwise)`, for floats."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return chosen(value, value, chosen, chosen), emit


@intrinsic
def widened(_: Any, bytes_: Any) -> Any:
    """From uint8 to int32."""
    wide = _Vector(types.int32, bytes_.lanes)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.zext(values[0], context.get_value_type(wide))

    return wide(bytes_), emit


@intrinsic
def saturating_add(_: Any, one: Any, other: Any) -> Any:
    """For unsigned integers."""
    return one(one, one), lambda _, builder, __, values: _call(builder, "uadd.sat", *values)


@intrinsic
def unsaturated(_: Any, vector: Any) -> Any:
    """A bit for each of 64 unsigned lanes: whether it is below its largest value."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        is_below = builder.icmp_unsigned("!=", values[0], values[0].type(-1))
        return builder.bitcast(is_below, ir.IntType(64))

    return types.uint64(vector), emit


@intrinsic
def count_bits(_: Any, words: Any) -> Any:
    """Over all lanes, which are 64-bit words."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        counts = _call(builder, "ctpop", *values)
        return _call(builder, "vector.reduce.add", counts, result=ir.IntType(64))

    return types.int64(words), emit


def _define(sign: Any, for_floats: str = "", for_integers: str = "") -> None:
    @type_callable(sign)
    def _typer(_: Any) -> Any:
        return lambda one, other: one if isinstance(one, _Vector) and one == other else None

    @lower_builtin(sign, _Vector, _Vector)
    def _emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_float = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, for_floats if is_float else for_integers)(*values)


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
_define(operator.and_, for_integers="and_")
