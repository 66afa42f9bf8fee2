"""These short vectors let a numba kernel keep its sums in the processor's registers.

numba vectorises a simple loop by itself, but writes every partial sum back to memory. These are
LLVM's portable vectors: where the processor's own are narrower, LLVM uses several. They have the
operators `+`, `-`, `*` and `/` for floats, and `+`, `*`, `&`, `|`, `^`, `<<` and `>>` for integers.
A shift to the right fills with zeros.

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
    """Return zeros that start on a cache line. A vector that straddles two loads half as fast."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


class _Vector(types.Type):
    """A _Vector is the numba type of a fixed number of lanes, all of one dtype."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    """This model tells numba to hold a `_Vector` as an LLVM vector."""

    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    """Emit a pointer to the vector at (array, at), the first two arguments of an intrinsic."""
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    at = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [at]), context.get_value_type(vector).as_pointer())


def _call_llvm(builder: Any, name: str, *values: Any, result: Any = None) -> Any:
    """Emit a call to `llvm.<name>`. It returns the type of its vectors, or `result` if given."""
    vector = values[0].type
    signature = ir.FunctionType(result or vector, [vector] * len(values))
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


@intrinsic
def load(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Return the vector that starts at element `at`. `lanes` must be a constant."""
    if array.layout != "C" or not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = _Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, vector)
        return builder.load(address, align=1, typ=context.get_value_type(vector))

    return vector(array, at, lanes), emit


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """Write a vector into a writable array of its dtype, from element `at` on."""
    if array.layout != "C" or array.dtype != vector.dtype or not array.mutable:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=1)

    return types.void(array, at, vector), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Have the processor start to fetch the element `at`, which may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, types.uint8)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # to read, to keep, as data

    return types.void(array, at), emit


@intrinsic
def repeated(_: Any, value: Any, lanes: Any) -> Any:
    """Return a vector with `value` in every lane. `lanes` must be a constant."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = _Vector(types.unliteral(value), lanes.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        empty = context.get_value_type(vector)(None)
        index = ir.IntType(32)
        first = builder.insert_element(empty, values[0], index(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(index, vector.lanes)(None))

    return vector(vector.dtype, lanes), emit


@intrinsic
def multiply_add(_: Any, one: Any, other: Any, total: Any) -> Any:
    """Return `one * other + total`, in one instruction where the processor has it.

    Lanes of int16 are fixed-point numbers: only the upper 16 bits of their product are added.
    """

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        if one.dtype != types.int16:
            return _call_llvm(builder, "fmuladd", *values)
        wide = ir.VectorType(ir.IntType(32), one.lanes)
        product = builder.mul(builder.sext(values[0], wide), builder.sext(values[1], wide))
        upper = builder.lshr(product, wide([16] * one.lanes))
        return builder.add(builder.trunc(upper, values[2].type), values[2])

    return one(one, one, one), emit


@intrinsic
def square_root(_: Any, vector: Any) -> Any:
    """Return the square root of each lane."""
    return vector(vector), lambda _, builder, __, values: _call_llvm(builder, "sqrt", *values)


@intrinsic
def where_above(_: Any, value: Any, bound: Any, chosen: Any, otherwise: Any) -> Any:
    """Return `np.where(value > bound, chosen, otherwise)`, for floats or signed integers."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        compare = (
            builder.fcmp_ordered if isinstance(value.dtype, types.Float) else builder.icmp_signed
        )
        return builder.select(compare(">", *values[:2]), *values[2:])

    return chosen(value, value, chosen, chosen), emit


@intrinsic
def any_above(_: Any, value: Any, bound: Any) -> Any:
    """Return `(value > bound).any()`, for floats."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(value.lanes))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(value, value), emit


@intrinsic
def widened(_: Any, bytes_: Any) -> Any:
    """Convert a vector of uint8 to one of int32."""
    wide = _Vector(types.int32, bytes_.lanes)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.zext(values[0], context.get_value_type(wide))

    return wide(bytes_), emit


@intrinsic
def saturating_add(_: Any, one: Any, other: Any) -> Any:
    """Add unsigned integers, stopping at the largest value instead of wrapping around."""
    return one(one, one), lambda _, builder, __, values: _call_llvm(builder, "uadd.sat", *values)


@intrinsic
def unsaturated(_: Any, vector: Any) -> Any:
    """Return a bit for each of 64 unsigned lanes, set if the lane is below its largest value."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        is_below = builder.icmp_unsigned("!=", values[0], values[0].type(-1))
        return builder.bitcast(is_below, ir.IntType(64))

    return types.uint64(vector), emit


@intrinsic
def count_bits(_: Any, words: Any) -> Any:
    """Count the bits that are set in all lanes, which are 64-bit words."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        counts = _call_llvm(builder, "ctpop", *values)
        return _call_llvm(builder, "vector.reduce.add", counts, result=ir.IntType(64))

    return types.int64(words), emit


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """Add up the floats in all lanes, by halves, so that every processor rounds alike."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        total, index = values[0], ir.IntType(32)
        while half := total.type.count // 2:
            lanes = (ir.VectorType(index, half)(list(range(at, at + half))) for at in (0, half))
            total = builder.fadd(*(builder.shuffle_vector(total, total, each) for each in lanes))
        return builder.extract_element(total, index(0))

    return vector.dtype(vector), emit


def _define_operator(operation: Any, for_floats: str = "", for_integers: str = "") -> None:
    """Give two vectors of one type a Python operator, by the names of its LLVM instructions."""

    @type_callable(operation)
    def _typer(_: Any) -> Any:
        return lambda one, other: one if isinstance(one, _Vector) and one == other else None

    @lower_builtin(operation, _Vector, _Vector)
    def _emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_float = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, for_floats if is_float else for_integers)(*values)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv")
_define_operator(operator.and_, for_integers="and_")
_define_operator(operator.or_, for_integers="or_")
_define_operator(operator.xor, for_integers="xor")
_define_operator(operator.lshift, for_integers="shl")
_define_operator(operator.rshift, for_integers="lshr")
