"""The compiled forms of the instructions in softmax.py, four numbers at a time.

numba's own loops take short vectors one number at a time, and are slow to compile, being unrolled in each caller.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fgraph.solvers.instructions import Call, typed

WIDTH = 4
_DOUBLE, _INDEX = ir.DoubleType(), cgutils.intp_t
_VECTOR = ir.VectorType(_DOUBLE, WIDTH)


class _Sweep:
    """Emits loops over the first `count` entries of some arrays. The last block repeats the last entry to fill up."""

    def __init__(self, call: Call) -> None:
        self.call, self.builder = call, call.builder

    def length(self, array: Any) -> Any:
        return self.builder.extract_value(self.call.view(array).shape, 0)

    def blocks(self, count: Any) -> Iterator[None]:
        """The caller's code is emitted twice: for the whole blocks, and for the rest."""
        builder, whole = self.builder, self.builder.and_(count, _INDEX(-WIDTH))
        with cgutils.for_range_slice(builder, _INDEX(0), whole, _INDEX(WIDTH)) as (first, _):
            self._indices, self._inside = [builder.add(first, _INDEX(lane)) for lane in range(WIDTH)], []
            yield
            latch = builder.block
        loop = ir.MDValue(builder.module, [], name=str(len(builder.module.metadata)))
        loop.operands = loop, builder.module.add_metadata(["llvm.loop.unroll.disable"])
        latch.terminator.set_metadata("llvm.loop", loop)
        with builder.if_then(builder.icmp_signed("<", whole, count)):
            wanted, last = (
                [builder.add(whole, _INDEX(lane)) for lane in range(WIDTH - 1)],
                builder.sub(count, _INDEX(1)),
            )
            self._inside = [builder.icmp_signed("<", index, count) for index in wanted]
            self._indices = [builder.select(*each, last) for each in zip(self._inside, wanted, strict=True)]
            yield

    def _addresses(self, array: Any) -> list[Any]:
        """One for the whole block if that is possible, and otherwise one for each lane."""
        kind, view, builder = self.call.kind(array), self.call.view(array), self.builder
        lanes = [cgutils.get_item_pointer(self.call.context, builder, kind, view, [index]) for index in self._indices]
        is_packed = not self._inside and kind.layout == "C" and kind.dtype == types.float64
        return [builder.bitcast(lanes[0], _VECTOR.as_pointer())] if is_packed else lanes

    def __getitem__(self, array: Any) -> Any:
        loaded = [self.builder.load(address, align=1) for address in self._addresses(array)]
        if len(loaded) == 1:
            return loaded[0]
        context, dtype = self.call.context, self.call.kind(array).dtype
        loaded = [context.data_model_manager[dtype].from_data(self.builder, each) for each in loaded]
        return self.packed([context.cast(self.builder, each, dtype, types.float64) for each in loaded])

    def __setitem__(self, array: Any, block: Any) -> None:
        addresses = self._addresses(array)
        for address, value in zip(addresses, [block] if len(addresses) == 1 else self._lanes(block), strict=False):
            self.builder.store(value, address, align=1)

    def packed(self, numbers: list[Any]) -> Any:
        block = _VECTOR(ir.Undefined)
        for lane in range(WIDTH):
            block = self.builder.insert_element(block, numbers[min(lane, len(numbers) - 1)], cgutils.int32_t(lane))
        return block

    def _lanes(self, block: Any) -> list[Any]:
        return [self.builder.extract_element(block, cgutils.int32_t(lane)) for lane in range(WIDTH)]

    def running(self, start: float) -> Any:
        return cgutils.alloca_once_value(self.builder, _VECTOR(start))

    def add(self, running: Any, block: Any) -> None:
        if self._inside:
            kept = zip(self._inside, self._lanes(block), strict=False)
            block = self.packed([*(self.builder.select(*each, _DOUBLE(0.0)) for each in kept), _DOUBLE(0.0)])
        self.builder.store(self.builder.fadd(self.builder.load(running), block), running)

    def total(self, running: Any) -> Any:
        a, b, c, d = self._lanes(self.builder.load(running))
        return self.builder.fadd(self.builder.fadd(a, b), self.builder.fadd(c, d))

    def least(self, array: Any, count: Any) -> Any:
        builder, running = self.builder, self.running(float("inf"))
        for _ in self.blocks(count):
            builder.store(_lesser(builder, self[array], builder.load(running)), running)
        a, b, c, d = self._lanes(builder.load(running))
        return _lesser(builder, _lesser(builder, a, b), _lesser(builder, c, d))


def _lesser(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", one, other), one, other)


def _decay(builder: Any, x: Any) -> Any:
    """The (6, 6) Pade approximant of exp(r) for |r| <= ln 2 / 2, times a power of two. `x` is a number or a block."""
    add, sub, mul, real = builder.fadd, builder.fsub, builder.fmul, x.type
    short, long = (ir.VectorType(ir.IntType(n), WIDTH) if real == _VECTOR else ir.IntType(n) for n in (32, 64))
    capped = _lesser(builder, x, real(700.0))
    halvings = builder.fptosi(add(mul(capped, real(1.4426950408889634)), real(0.5)), short)
    whole = builder.sitofp(halvings, real)
    r = add(sub(mul(whole, real(0.693147180369123816490)), capped), mul(whole, real(1.90821492927058770002e-10)))
    square = mul(r, r)
    even = add(real(665280.0), mul(square, add(real(75600.0), mul(square, add(real(840.0), square)))))
    odd = mul(r, add(real(332640.0), mul(square, add(real(10080.0), mul(square, real(42.0))))))
    power = builder.bitcast(builder.shl(builder.zext(builder.sub(short(1023), halvings), long), long(52)), real)
    value = mul(builder.fdiv(add(even, odd), sub(even, odd)), power)
    return builder.select(builder.fcmp_ordered("<", x, real(700.0)), value, real(0.0))


@typed(lambda _: types.float64(types.float64))
def decay(call: Call, x: Any) -> Any:
    return _decay(call.builder, x)


@typed(lambda values, _: types.float64(values, types.intp))
def least_of(call: Call, values: Any, count: Any) -> Any:
    return _Sweep(call).least(values, count)


@typed(lambda totals, _, play: types.float64(totals, types.float64, play))
def weigh(call: Call, totals: Any, rate: Any, play: Any) -> Any:
    rows, builder = _Sweep(call), call.builder
    least, masses = rows.least(totals, count := rows.length(play)), rows.running(0.0)
    floor, finite = rows.packed([least]), rows.packed([_lesser(builder, rate, _DOUBLE(1e300))])
    for _ in rows.blocks(count):
        rows[play] = weights = _decay(builder, builder.fmul(finite, builder.fsub(rows[totals], floor)))
        rows.add(masses, weights)
    scale = rows.packed([builder.fdiv(_DOUBLE(1.0), mass := rows.total(masses))])
    for _ in rows.blocks(count):
        rows[play] = builder.fmul(rows[play], scale)
    logarithm = builder.call(builder.module.declare_intrinsic("llvm.log", [_DOUBLE]), [mass])
    return builder.fsub(least, builder.fdiv(logarithm, rate))


@typed(lambda totals, _, loss, played: types.float64(totals, types.float64, loss, played))
def accumulate(call: Call, totals: Any, weight: Any, loss: Any, played: Any) -> Any:
    rows, builder = _Sweep(call), call.builder
    floor, paid = rows.packed([rows.least(loss, count := rows.length(loss))]), rows.running(0.0)
    for _ in rows.blocks(count):
        excess = builder.fmul(rows.packed([weight]), builder.fsub(rows[loss], floor))
        rows[totals] = builder.fadd(rows[totals], excess)
        rows.add(paid, builder.fmul(rows[played], excess))
    return rows.total(paid)


@typed(lambda loss, _, played: types.float64(loss, types.float64, played))
def excess_paid(call: Call, loss: Any, least: Any, played: Any) -> Any:
    paid = (rows := _Sweep(call)).running(0.0)
    for _ in rows.blocks(rows.length(loss)):
        rows.add(paid, call.builder.fmul(rows[played], call.builder.fsub(rows[loss], rows.packed([least]))))
    return rows.total(paid)


@typed(lambda total, _, values: types.none(total, types.float64, values))
def add_scaled(call: Call, total: Any, factor: Any, values: Any) -> None:
    for _ in (rows := _Sweep(call)).blocks(rows.length(total)):
        rows[total] = call.builder.fadd(rows[total], call.builder.fmul(rows.packed([factor]), rows[values]))


@typed(lambda values, *_: types.none(values, types.intp, types.float64))
def lower(call: Call, values: Any, count: Any, amount: Any) -> None:
    for _ in (rows := _Sweep(call)).blocks(count):
        rows[values] = call.builder.fsub(rows[values], rows.packed([amount]))


@typed(types.none)
def assign(call: Call, target: Any, values: Any) -> None:
    for _ in (rows := _Sweep(call)).blocks(rows.length(target)):
        rows[target] = rows[values]
