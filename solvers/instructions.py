"""The compiled forms of the functions marked `instruction`: portable LLVM operations, which each processor runs
at its own vector width."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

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


class Call(NamedTuple):
    """An instruction's use in a kernel, whose code is being emitted."""

    context: Any
    builder: Any
    signature: Any
    arguments: Any

    def kind(self, argument: Any) -> Any:
        return self.signature.args[self.arguments.index(argument)]

    def view(self, array: Any) -> Any:
        return self.context.make_array(self.kind(array))(self.context, self.builder, array)


def typed(signature_of: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of `emit(call, *arguments)`. `signature_of` takes the arguments' types."""

    def decorate(emit: Callable[..., Any]) -> Any:
        @wraps(emit)
        def typing(_: Any, *kinds: Any) -> Any:
            return signature_of(*kinds), lambda *call: emit(Call(*call), *call[-1])

        return intrinsic(typing)

    return decorate


def _address(call: Call, array: Any, index: Any, vector: Any) -> Any:
    return call.builder.bitcast(call.builder.gep(call.view(array).data, [index]), vector.as_pointer())


def _indices(values: Any) -> Any:
    return ir.VectorType(cgutils.int32_t, len(values))(list(values))


def _repeated(builder: Any, value: Any, count: int) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _indices([0] * count))


def _matching(lanes: Any, factor: Any) -> Any:
    return lanes if factor == lanes else lanes.dtype


@typed(lambda array, _: _LanesType(array.dtype)(array, types.int64))
def load(call: Call, array: Any, index: Any) -> Any:
    return call.builder.load(_address(call, array, index, call.signature.return_type.vector), align=4)


@typed(lambda singles, _: _LanesType(types.float64)(singles, types.int64))
def load_doubled(call: Call, singles: Any, index: Any) -> Any:
    loaded = call.builder.load(_address(call, singles, index, ir.VectorType(ir.FloatType(), 8)), align=4)
    return call.builder.fpext(loaded, call.signature.return_type.vector)


@typed(lambda array, *_: types.none(array, types.int64, _LanesType(array.dtype)))
def store(call: Call, array: Any, index: Any, lanes: Any) -> None:
    call.builder.store(lanes, _address(call, array, index, lanes.type), align=4)


@typed(lambda lanes, factor: lanes(lanes, _matching(lanes, factor)))
def times(call: Call, lanes: Any, factor: Any) -> Any:
    return call.builder.fmul(lanes, _repeated(call.builder, factor, lanes.type.count))


@typed(lambda _, lanes, factor: lanes(lanes, lanes, _matching(lanes, factor)))
def more(call: Call, total: Any, lanes: Any, factor: Any) -> Any:
    product = call.builder.fmul(lanes, _repeated(call.builder, factor, lanes.type.count), flags=_FUSED)
    return call.builder.fadd(total, product, flags=_FUSED)


@typed(lambda lanes: lanes.dtype(lanes))
def summed(call: Call, lanes: Any) -> Any:
    step = lanes.type.count
    while step := step // 2:
        partners = _indices([lane ^ step for lane in range(lanes.type.count)])
        lanes = call.builder.fadd(lanes, call.builder.shuffle_vector(lanes, lanes, partners))
    return call.builder.extract_element(lanes, cgutils.int32_t(0))


@typed(lambda lanes, _: lanes(lanes, types.int32))
def without(call: Call, lanes: Any, lane: Any) -> Any:
    count = lanes.type.count
    chosen = call.builder.icmp_signed("==", _indices(range(count)), _repeated(call.builder, lane, count))
    return call.builder.select(chosen, lanes.type(None), lanes)


@typed(lambda lanes, _: lanes(lanes, lanes.dtype))
def flushed(call: Call, lanes: Any, least: Any) -> Any:
    small = call.builder.fcmp_ordered("<", lanes, _repeated(call.builder, least, lanes.type.count))
    return call.builder.select(small, lanes.type(None), lanes)


@typed(lambda _: types.int64(types.int64))
def lowest_bit(call: Call, word: Any) -> Any:
    return call.builder.cttz(word, cgutils.false_bit)
