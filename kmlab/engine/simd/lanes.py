"""A numba type for 32 float32 values that stay in the processor's vector registers.

Arithmetic acts on every lane at once, as it does on a NumPy array, and a plain number stands for
itself in every lane. LLVM splits the lanes over whatever registers the processor has.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # callers leave out its first argument, which mypy cannot see

LANES = 32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def shuffle(builder: Any, a: Any, b: Any, order: Sequence[int]) -> Any:
    """The elements of a and then b, picked in the given order."""
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(order))(list(order)))


def splat(builder: Any, number: Any, count: int) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, 1)(None), number, ir.IntType(32)(0))
    return shuffle(builder, one, one, [0] * count)


def _operation(operands: tuple[Any, ...], emit: Callable[..., Any], result: Any = _lanes) -> Any:
    """The signature and code of `emit(builder, *vectors)`, with plain numbers copied to every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widen(value: Any, kind: Any) -> Any:
            if kind == _lanes:
                return value
            return splat(builder, context.cast(builder, value, kind, types.float32), LANES)

        return emit(builder, *map(widen, values, signature.args))

    return result(*operands), generate


def _row_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """Row `row` of a contiguous float32 array whose rows are LANES long."""
    return _lanes(array, row), lambda c, b, s, v: b.load(_row_address(c, b, s, v), align=4)


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_address(context, builder, signature, values), align=4)

    return types.void(array, row, _lanes), generate


@intrinsic
def full(_: Any, number: Any) -> Any:
    return _operation((number,), lambda builder, lanes: lanes)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """np.where(a < b, then, otherwise)"""
    return _operation(
        (a, b, then, otherwise), lambda build, a, b, x, y: build.select(build.fcmp_ordered("<", a, b), x, y)
    )


@intrinsic
def less_bits(_: Any, a: Any, b: Any) -> Any:
    """An integer whose bit i is set where a < b in lane i."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return _operation((a, b), emit, types.int64)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda c, builder, s, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def square(_: Any, lanes: Any) -> Any:
    return _operation((lanes,), lambda builder, lanes: builder.fmul(lanes, lanes, flags=["contract"]))


@intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        name, kind = f"llvm.sqrt.v{LANES}f32", ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [lanes])

    return _operation((lanes,), emit)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, taken in halves, so in the same order on any processor."""

    def emit(builder: Any, lanes: Any) -> Any:
        while half := lanes.type.count // 2:
            low, high = (shuffle(builder, lanes, lanes, range(i, i + half)) for i in (0, half))
            lanes = builder.fadd(low, high)
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return _operation((lanes,), emit, types.float32)


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _operation(
            (a, b), lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])
        )

    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _lanes in (a, b) else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
