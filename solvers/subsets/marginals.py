"""Inclusion probabilities of k-subsets: Hedge's by Fourier inversion, and capped proportional ones.

Items come in groups: group g holds sizes[g] items of one weight. Log-weights are centred, so that the k-th
largest is 0, and may be infinite.

Hedge's k-set is a row of independent coins of bias sigmoid(log-weight + shift), conditioned on k heads. Any
shift gives the same law. One that makes about k heads likely keeps every quantity near 1, and leaves only a
few terms in the Fourier series of the head count.

Only loops that store nothing may reorder their sums: in the others, equal calls then differed in the last bit.
"""

import cmath
import math

import numpy as np

from fgraph.solvers.kernel import Floats, kernel, vector_kernel
from fgraph.solvers.softmax import assign, decay

# A spectrum has a column for each kept root of unity z. Its rows are 1 - Re z, Im z, and the real and
# imaginary parts of that root's term in the series for P(k heads).
VERSINE, SINE, REAL, IMAGINARY = range(4)

NEGLIGIBLE_EXPONENT = 38.0  # exp(-38) is lost in a sum of order 1
CERTAIN_LOG_WEIGHT = 100.0  # anything heavier is in the set to double precision, whatever the shift
FEW_COINS = 8  # a larger group is quicker to square


@kernel
def centred_weight(rate: float, lead: float) -> float:
    log_weight = min(min(rate, 1e300) * lead, CERTAIN_LOG_WEIGHT)  # the rate may be infinite
    small = decay(abs(log_weight))
    return 1.0 / small if log_weight > 0.0 else small


@kernel
def allowed_drift(variance: float) -> float:
    """How far the mean head count may be from k while k heads stay likely."""
    return 0.25 + 0.25 * math.sqrt(variance)


@vector_kernel
def _head_moments(biases: Floats, sizes: Floats) -> tuple[float, float]:
    mean = variance = 0.0
    for g in range(len(sizes)):
        mean += sizes[g] * biases[g]
        variance += sizes[g] * biases[g] * (1.0 - biases[g])
    return mean, variance


@vector_kernel
def total_of(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@kernel
def bias_of(weight: float, scale: float) -> float:
    return weight * scale / (1.0 + weight * scale)


@kernel
def balance(weights: Floats, sizes: Floats, k: int, shift: float, biases: Floats) -> tuple[float, float, float]:
    """Move `shift` until about k heads are expected. Fills `biases`; returns shift, mean and variance."""
    # Centring puts a good shift between these ends, so Newton's method can fall back on bisection.
    low, high = -math.log(total_of(sizes)) - 1.0, math.log(k) + 4.0
    shift = min(max(shift, low), high)
    while True:
        scale = math.exp(shift)
        for g in range(len(sizes)):
            biases[g] = bias_of(weights[g], scale)
        mean, variance = _head_moments(biases, sizes)
        if not abs(mean - k) > 0.25 * allowed_drift(variance) or high - low < 1e-9:
            return shift, mean, variance
        if mean > k:
            high = shift
        else:
            low = shift
        shift += math.log(k / mean) * mean / variance  # the logarithm of the mean is nearly linear in the shift
        margin = 0.01 * (high - low)
        if not low + margin < shift < high - margin:
            shift = 0.5 * (low + high)


@kernel
def head_spectrum(biases: Floats, sizes: Floats, k: int, variance: float) -> Floats:
    """The terms that matter in P(k heads) = mean over the roots z of z^-k prod (1 - bias + bias z)."""
    roots = int(9.0 * math.sqrt(variance) + 20.0) | 1  # odd, so that no factor vanishes at z = -1
    step = 2.0 * math.pi / roots
    terms = roots // 2 + 1
    if 2.0 * variance > NEGLIGIBLE_EXPONENT:
        terms = min(terms, int(math.acos(1.0 - NEGLIGIBLE_EXPONENT / variance) / step) + 1)
    needed = k
    for g in range(len(sizes)):
        needed -= int(sizes[g]) if biases[g] == 1.0 else 0
    spectrum, powers = np.empty((4, terms)), np.empty((6, terms))  # powers has 1 - Re and Im of z^2, z^3 and z^4
    half_turn, back_turn = cmath.rect(1.0, 0.5 * step), cmath.rect(1.0, -step * (needed % roots))
    half, back = 1.0 + 0.0j, 1.0 + 0.0j
    for j in range(terms):
        share = (2.0 if j else 1.0) / roots  # each root but 1 stands for its conjugate too
        spectrum[REAL, j], spectrum[IMAGINARY, j] = share * back.real, share * back.imag
        spectrum[VERSINE, j], spectrum[SINE, j] = 2.0 * half.imag**2, 2.0 * half.real * half.imag
        power = half
        for row in range(0, 6, 2):
            power *= half
            powers[row, j], powers[row + 1, j] = 2.0 * power.imag**2, 2.0 * power.real * power.imag
        half, back = half * half_turn, back * back_turn
    _toss(biases, sizes, powers, spectrum)
    return spectrum


@kernel
def _toss(biases: Floats, sizes: Floats, powers: Floats, spectrum: Floats) -> None:
    """Multiply a spectrum by each uncertain coin's factor: four coins at a time, and large groups by squaring."""
    versine, sine, real, imaginary = spectrum[VERSINE], spectrum[SINE], spectrum[REAL], spectrum[IMAGINARY]
    terms = len(real)
    power_real, power_imaginary = np.empty(terms), np.empty(terms)
    none, one, two, three, four, waiting = 1.0, 0.0, 0.0, 0.0, 0.0, 0  # the chances of heads among the waiting coins
    for g in range(len(sizes) + 1):
        # Coins that never show heads fill the last four.
        bias, exponent = (biases[g], int(sizes[g])) if g < len(sizes) else (0.0, -waiting % 4)
        if g < len(sizes) and (bias == 1.0 or bias * exponent < 1e-22):
            continue
        while 0 < exponent <= FEW_COINS:
            four, three, two = bias * three, three + bias * (two - three), two + bias * (one - two)
            one, none = one + bias * (none - one), none - bias * none
            waiting, exponent = waiting + 1, exponent - 1
            if waiting == 4:
                for j in range(terms):
                    a = 1.0 - (one * versine[j] + two * powers[0, j] + three * powers[2, j] + four * powers[4, j])
                    b = one * sine[j] + two * powers[1, j] + three * powers[3, j] + four * powers[5, j]
                    real[j], imaginary[j] = real[j] * a - imaginary[j] * b, real[j] * b + imaginary[j] * a
                none, one, two, three, four, waiting = 1.0, 0.0, 0.0, 0.0, 0.0, 0
        if exponent == 0:
            continue
        for j in range(terms):
            power_real[j], power_imaginary[j] = 1.0 - bias * versine[j], bias * sine[j]
        while True:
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


@kernel
def replace_coin(spectrum: Floats, old: float, new: float) -> None:
    """Change one coin's bias in a spectrum, in place."""
    for j in range(spectrum.shape[1]):
        step = complex(-spectrum[VERSINE, j], spectrum[SINE, j])
        term = complex(spectrum[REAL, j], spectrum[IMAGINARY, j]) * (1.0 + new * step) / (1.0 + old * step)
        spectrum[REAL, j], spectrum[IMAGINARY, j] = term.real, term.imag


@kernel
def root_terms(spectrum: Floats, j: int) -> tuple[float, float, float]:
    """The c, d, e with Re(term z / (1 - b + b z)) = (c + d b) / (1 - e b (1 - b)) at root j, for a coin of bias b."""
    at_zero = spectrum[REAL, j] * (1.0 - spectrum[VERSINE, j]) - spectrum[IMAGINARY, j] * spectrum[SINE, j]
    return at_zero, spectrum[REAL, j] - at_zero, 2.0 * spectrum[VERSINE, j]


@kernel
def conditioning_factors(biases: Floats, spectrum: Floats, factors: Floats) -> None:
    """Fill in P(the other coins show k - 1 heads) / P(k heads). Times the bias, that is the marginal."""
    terms, scale = spectrum.shape[1], 1.0 / total_of(spectrum[REAL])
    for g in range(len(biases)):
        factors[g] = 0.0
    for j in range(0, terms, 2):  # division sets the pace, so two roots share one
        c, d, e = root_terms(spectrum, j)
        next_c, next_d, next_e = root_terms(spectrum, j + 1) if j + 1 < terms else (0.0, 0.0, 0.0)
        c, d, next_c, next_d = scale * c, scale * d, scale * next_c, scale * next_d
        for g in range(len(biases)):
            bias = biases[g]
            first, second = 1.0 - e * (bias * (1.0 - bias)), 1.0 - next_e * (bias * (1.0 - bias))
            factors[g] += ((c + d * bias) * second + (next_c + next_d * bias) * first) / (first * second)


@kernel
def marginal_of(bias: float, factor: float) -> float:
    return 1.0 if bias == 1.0 else min(max(bias * factor, 0.0), 1.0)


@vector_kernel
def capped_and_rest(weights: Floats, sizes: Floats, scale: float) -> tuple[float, float]:
    capped = lighter = 0.0
    for g in range(len(sizes)):
        size, weight = sizes[g], weights[g]
        capped += size if scale * weight >= 1.0 else 0.0
        lighter += 0.0 if scale * weight >= 1.0 else size * weight
    return capped, lighter


@kernel
def capping_scale(weights: Floats, sizes: Floats, k: int) -> float:
    """The K with sum min(1, K w) = k, by Newton's method from below, which ends in a few steps."""
    scale = 1.0 / total_of(sizes)
    while True:
        capped, lighter = capped_and_rest(weights, sizes, scale)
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
def hedge_inclusion(totals: Floats, k: int, rate: float, play: Floats, with_potential: bool) -> float:
    """Fill in Hedge's marginals for the weights w = exp(-rate * totals). Returns -ln e_k(w) / rate if asked, else 0."""
    count = len(play)
    if k == count:
        play.fill(1.0)
        return total_of(totals[:count])
    pivot = _centre(totals, k, rate, play)
    sizes, biases = np.ones(count), np.empty(count)
    shift, _, variance = balance(play, sizes, k, math.log(k / count), biases)
    spectrum = head_spectrum(biases, sizes, k, variance)
    conditioning_factors(biases, spectrum, play)
    for i in range(count):
        play[i] = marginal_of(biases[i], play[i])
    if not with_potential:
        return 0.0
    # e_k over the heaviest set's weight is P(k heads) / P(exactly that set shows heads), so nothing overflows.
    least, ties, likelihood, excess = k * pivot, k, 1.0, math.log(total_of(spectrum[REAL]))
    for i in range(count):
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
    scale = 1.0 if k == len(play) else capping_scale(play, np.ones(len(play)), k)
    for i in range(len(play)):
        play[i] = min(1.0, scale * play[i])
    return pivot + math.log(scale) / rate if scale != 1.0 else pivot
