"""The compiled forms of the functions marked `instruction`: portable LLVM operations, which each processor runs
at its own vector width."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FUSED = ("contract",)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


_lanes = _LanesType()


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _repeated(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)([0] * LANES))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(_address(context, builder, signature.args[0], *given), align=8)

    return _lanes(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[2], _address(context, builder, signature.args[0], *given[:2]), align=8)

    return types.none(array, types.int64, _lanes), emit


@intrinsic
def times(_: Any, lanes: Any, scalar: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.fmul(given[0], _repeated(builder, given[1]))

    return _lanes(_lanes, types.float64), emit


@intrinsic
def less(_: Any, total: Any, lanes: Any, scalar: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        product = builder.fmul(given[1], _repeated(builder, given[2]), flags=_FUSED)
        return builder.fsub(given[0], product, flags=_FUSED)

    return _lanes(_lanes, _lanes, types.float64), emit


@intrinsic
def dot(_: Any, one: Any, other: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        terms = builder.fmul(*given)
        for step in (4, 2, 1):
            partners = ir.VectorType(cgutils.int32_t, LANES)([lane ^ step for lane in range(LANES)])
            terms = builder.fadd(terms, builder.shuffle_vector(terms, terms, partners))
        return builder.extract_element(terms, cgutils.int32_t(0))

    return types.float64(_lanes, _lanes), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], cgutils.false_bit)

    return types.int64(types.int64), emit
