"""The compiled forms of the functions marked `instruction`: portable LLVM operations, which each processor runs
at its own vector width."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_FUSED = ("contract",)


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"Lanes({dtype})")
        self.dtype = dtype
        self.vector = ir.VectorType(
            ir.DoubleType() if dtype == types.float64 else ir.FloatType(), 512 // dtype.bitwidth
        )


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, lanes_type.vector)


def _address(context: Any, builder: Any, signature: Any, given: Any, vector: Any) -> Any:
    """Of the entry that the first two arguments name."""
    data = context.make_array(signature.args[0])(context, builder, given[0]).data
    return builder.bitcast(builder.gep(data, [given[1]]), vector.as_pointer())


def _indices(values: Any) -> Any:
    return ir.VectorType(cgutils.int32_t, len(values))(list(values))


def _repeated(builder: Any, value: Any, count: int) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _indices([0] * count))


def _matching(lanes: Any, factor: Any) -> Any:
    return lanes if factor == lanes else lanes.dtype


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(_address(context, builder, signature, given, signature.return_type.vector), align=4)

    return _LanesType(array.dtype)(array, types.int64), emit


@intrinsic
def load_doubled(_: Any, singles: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        loaded = builder.load(_address(context, builder, signature, given, ir.VectorType(ir.FloatType(), 8)), align=4)
        return builder.fpext(loaded, signature.return_type.vector)

    return _LanesType(types.float64)(singles, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[2], _address(context, builder, signature, given, given[2].type), align=4)

    return types.none(array, types.int64, _LanesType(array.dtype)), emit


@intrinsic
def times(_: Any, lanes: Any, factor: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.fmul(given[0], _repeated(builder, given[1], lanes.vector.count))

    return lanes(lanes, _matching(lanes, factor)), emit


@intrinsic
def more(_: Any, total: Any, lanes: Any, factor: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        product = builder.fmul(given[1], _repeated(builder, given[2], lanes.vector.count), flags=_FUSED)
        return builder.fadd(given[0], product, flags=_FUSED)

    return lanes(lanes, lanes, _matching(lanes, factor)), emit


@intrinsic
def summed(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        terms, step = given[0], lanes.vector.count
        while step := step // 2:
            partners = _indices([lane ^ step for lane in range(lanes.vector.count)])
            terms = builder.fadd(terms, builder.shuffle_vector(terms, terms, partners))
        return builder.extract_element(terms, cgutils.int32_t(0))

    return lanes.dtype(lanes), emit


@intrinsic
def without(_: Any, lanes: Any, lane: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        count = lanes.vector.count
        chosen = builder.icmp_signed("==", _indices(range(count)), _repeated(builder, given[1], count))
        return builder.select(chosen, lanes.vector(None), given[0])

    return lanes(lanes, types.int32), emit


@intrinsic
def flushed(_: Any, lanes: Any, least: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        small = builder.fcmp_ordered("<", given[0], _repeated(builder, given[1], lanes.vector.count))
        return builder.select(small, lanes.vector(None), given[0])

    return lanes(lanes, lanes.dtype), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], cgutils.false_bit)

    return types.int64(types.int64), emit
