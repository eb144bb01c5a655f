"""Inclusion probabilities of k-subsets: Hedge's by Fourier inversion, and capped proportional ones.

Items come in groups: group g holds sizes[g] items of one weight. Log-weights are centred, so that the k-th
largest is 0, and may be infinite.

Hedge's k-set is a row of independent coins of bias sigmoid(log-weight + shift), conditioned on k heads. Any
shift gives the same law. One that makes about k heads likely keeps every quantity near 1, and leaves only a
few terms in the Fourier series of the head count.

Floating point is strict here: with reordered sums, equal calls differed in the last bit.
"""

import math

import numpy as np

from fgraph.solvers.kernel import Floats, Ints, kernel
from fgraph.solvers.softmax import assign

# A spectrum has a column for each kept root of unity z. Its rows are 1 - Re z, Im z, and the real and
# imaginary parts of that root's term in the series for P(k heads).
VERSINE, SINE, REAL, IMAGINARY = range(4)

NEGLIGIBLE_EXPONENT = 38.0  # exp(-38) is lost in a sum of order 1
CERTAIN_LOG_WEIGHT = 100.0  # anything heavier is in the set to double precision, whatever the shift


@kernel
def centred_weight(rate: float, lead: float) -> float:
    return math.exp(min(rate * lead, CERTAIN_LOG_WEIGHT)) if lead else 1.0  # the rate may be infinite


@kernel
def allowed_drift(variance: float) -> float:
    """How far the mean head count may be from k while k heads stay likely."""
    return 0.25 + 0.25 * math.sqrt(variance)


@kernel
def _set_biases(weights: Floats, sizes: Ints, scale: float, biases: Floats) -> tuple[float, float]:
    for g in range(len(weights)):
        odds = weights[g] * scale
        biases[g] = odds / (1.0 + odds)
    mean = variance = 0.0
    for g in range(len(weights)):
        mean += sizes[g] * biases[g]
        variance += sizes[g] * biases[g] * (1.0 - biases[g])
    return mean, variance


@kernel
def balance(weights: Floats, sizes: Ints, k: int, shift: float, biases: Floats) -> tuple[float, float, float]:
    """Move `shift` until about k heads are expected. Fills `biases`; returns shift, mean and variance."""
    # Centring puts a good shift between these ends, so Newton's method can fall back on bisection.
    low, high = -math.log(sizes.sum()) - 1.0, math.log(k) + 4.0
    shift = min(max(shift, low), high)
    while True:
        mean, variance = _set_biases(weights, sizes, math.exp(shift), biases)
        if not abs(mean - k) > 0.25 * allowed_drift(variance) or high - low < 1e-9:
            return shift, mean, variance
        if mean > k:
            high = shift
        else:
            low = shift
        shift += (k - mean) / variance
        margin = 0.01 * (high - low)
        if not low + margin < shift < high - margin:
            shift = 0.5 * (low + high)


@kernel
def head_spectrum(biases: Floats, sizes: Ints, k: int, variance: float) -> Floats:
    """The terms that matter in P(k heads) = mean over the roots z of z^-k prod (1 - bias + bias z)."""
    roots = int(9.0 * math.sqrt(variance) + 20.0) | 1  # odd, so that no factor vanishes at z = -1
    step = 2.0 * math.pi / roots
    terms = roots // 2 + 1
    if 2.0 * variance > NEGLIGIBLE_EXPONENT:
        terms = min(terms, int(math.acos(1.0 - NEGLIGIBLE_EXPONENT / variance) / step) + 1)
    spectrum = np.empty((4, terms))
    versine, sine, real, imaginary = spectrum[VERSINE], spectrum[SINE], spectrum[REAL], spectrum[IMAGINARY]
    needed = k
    for g in range(len(biases)):
        if biases[g] == 1.0:
            needed -= sizes[g]
    for j in range(terms):
        versine[j] = 2.0 * math.sin(0.5 * step * j) ** 2
        sine[j] = math.sin(step * j)
        share = (2.0 if j else 1.0) / roots  # each root but 1 stands for its conjugate too
        angle = step * (j * needed % roots)
        real[j], imaginary[j] = share * math.cos(angle), -share * math.sin(angle)

    power_real, power_imaginary = np.empty(terms), np.empty(terms)
    for g in range(len(biases)):
        bias, exponent = biases[g], sizes[g]
        if bias == 1.0 or bias * exponent < 1e-22:
            continue
        for j in range(terms):
            power_real[j], power_imaginary[j] = 1.0 - bias * versine[j], bias * sine[j]
        while True:  # multiply by the factor to the power `exponent`, by repeated squaring
            if exponent & 1:
                for j in range(terms):
                    a, b = power_real[j], power_imaginary[j]
                    real[j], imaginary[j] = real[j] * a - imaginary[j] * b, real[j] * b + imaginary[j] * a
            exponent >>= 1
            if exponent == 0:
                break
            for j in range(terms):
                a, b = power_real[j], power_imaginary[j]
                power_real[j], power_imaginary[j] = a * a - b * b, 2.0 * a * b
    return spectrum


@kernel
def replace_coin(spectrum: Floats, old: float, new: float) -> None:
    """Change one coin's bias in a spectrum, in place."""
    for j in range(spectrum.shape[1]):
        step = complex(-spectrum[VERSINE, j], spectrum[SINE, j])
        term = complex(spectrum[REAL, j], spectrum[IMAGINARY, j]) * (1.0 + new * step) / (1.0 + old * step)
        spectrum[REAL, j], spectrum[IMAGINARY, j] = term.real, term.imag


@kernel
def conditioning_factors(biases: Floats, spectrum: Floats, factors: Floats) -> None:
    """Fill in P(the other coins show k - 1 heads) / P(k heads). Times the bias, that is the marginal."""
    chance = spectrum[REAL].sum()
    for g in range(len(biases)):
        factors[g] = 0.0
    for j in range(spectrum.shape[1]):
        versine, sine = spectrum[VERSINE, j], spectrum[SINE, j]
        real, imaginary = spectrum[REAL, j] / chance, spectrum[IMAGINARY, j] / chance
        # Re(term z / (1 - bias + bias z)), whose numerator is linear in the bias
        at_zero = real * (1.0 - versine) - imaginary * sine
        for g in range(len(biases)):
            bias = biases[g]
            factors[g] += (at_zero + bias * (real - at_zero)) / (1.0 - 2.0 * versine * bias * (1.0 - bias))


@kernel
def capping_scale(weights: Floats, sizes: Ints, k: int) -> float:
    """The K with sum min(1, K w) = k, by Newton's method from below, which ends in a few steps."""
    scale = 1.0 / sizes.sum()
    while True:
        capped, lighter = 0, 0.0
        for g in range(len(weights)):
            is_capped = scale * weights[g] >= 1.0
            capped += sizes[g] if is_capped else 0
            lighter += 0.0 if is_capped else sizes[g] * weights[g]
        if capped >= k or not (k - capped) / lighter > scale:
            return scale
        scale = (k - capped) / lighter


@kernel
def _kth_least(totals: Floats, k: int, spare: Floats) -> float:
    """Quickselect among the first len(spare) totals, without branches on their values."""
    count, seed = len(spare), 1
    assign(spare, totals)
    while True:
        seed = seed * 48271 % 2147483647
        pivot, below, above = spare[seed % count], 0, 0
        for i in range(count):
            below += spare[i] < pivot
            above += spare[i] > pivot
        if below < k <= count - above:
            return pivot
        side, kept = 1.0 if k <= below else -1.0, 0
        for i in range(count):
            spare[kept] = value = spare[i]
            kept += side * value < side * pivot
        k, count = k if k <= below else k - (count - above), kept


@kernel
def _centre(totals: Floats, k: int, rate: float, weights: Floats) -> float:
    """Fill in exp(-rate * totals) over its k-th largest entry, and return that entry's total."""
    pivot = _kth_least(totals, k, weights)
    for i in range(len(weights)):
        weights[i] = centred_weight(rate, pivot - totals[i])
    return pivot


@kernel
def hedge_inclusion(totals: Floats, k: int, rate: float, play: Floats) -> float:
    """Fill in Hedge's marginals for the weights w = exp(-rate * totals), and return -ln e_k(w) / rate."""
    count = len(play)
    if k == count:
        play[:] = 1.0
        return totals[:count].sum()
    pivot = _centre(totals, k, rate, play)
    sizes, biases = np.ones(count, np.int64), np.empty(count)
    shift, _, variance = balance(play, sizes, k, 0.0, biases)
    spectrum = head_spectrum(biases, sizes, k, variance)
    conditioning_factors(biases, spectrum, play)
    # e_k over the heaviest set's weight is P(k heads) / P(exactly that set shows heads), so nothing overflows.
    least, ties, likelihood, excess = k * pivot, k, 1.0, math.log(spectrum[REAL].sum())
    for i in range(count):
        play[i] = 1.0 if biases[i] == 1.0 else min(max(play[i] * biases[i], 0.0), 1.0)
        least += min(totals[i] - pivot, 0.0)
        ties -= totals[i] < pivot
        likelihood *= biases[i] if totals[i] < pivot else 1.0 - biases[i]
        if likelihood < 1e-200:
            excess, likelihood = excess - math.log(likelihood), 1.0
    return least - (excess - math.log(likelihood) - ties * shift) / rate


@kernel
def capped_inclusion(totals: Floats, k: int, rate: float, play: Floats) -> float:
    """Fill in min(1, exp(rate * (cap - totals))), and return the cap, which makes that sum to k."""
    pivot = _centre(totals, k, rate, play)
    scale = 1.0 if k == len(play) else capping_scale(play, np.ones(len(play), np.int64), k)
    for i in range(len(play)):
        play[i] = min(1.0, scale * play[i])
    return pivot + math.log(scale) / rate if scale != 1.0 else pivot
