"""What every program returns: a bracket around its optimum, with the certificates that prove both ends."""

import html
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar, TypeVar

import numpy as np

from fgraph._checks import check_limit, real_number, whole_number
from fgraph._errors import Advice, Option
from fgraph._libraries import pd
from fgraph.graphs.base import Graph, check_graph
from fgraph.inputs import round_column
from fgraph.programs.certificate import MAX_QUOTED_ROUNDS, Certificate
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress
from fgraph.solvers.proof import relative_gap


class CertificateError(ValueError):
    """A certificate does not prove what its result claims."""


class ConvergenceError(Advice, RuntimeError):
    """The tolerance was not met. `bound` holds the valid bracket that was reached."""

    def __init__(self, *message: str | Option, bound: "Bound | None" = None) -> None:
        super().__init__(*message)
        self.bound = bound


@dataclass(frozen=True, eq=False, repr=False)
class Report(ABC):
    """A frozen result that prints as a few named figures."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                vars(self)[name] = view = value.view()
                view.setflags(write=False)

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The headline figures, as plain numbers and text."""

    def to_series(self) -> "pd.Series":
        return pd.Series(self.summary(), name=type(self).__name__)

    def _shown(self) -> list[tuple[str, str]]:
        digits = {"gap": ".1e"}
        return [
            (name, format(value, digits.get(name, ".10g")) if isinstance(value, float) else str(value))
            for name, value in self.summary().items()
        ]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={text}' for name, text in self._shown())})"

    def _repr_html_(self) -> str:
        rows = "".join(f"<tr><th>{name}</th><td>{html.escape(text)}</td></tr>" for name, text in self._shown())
        return f"<table><caption>{type(self).__name__}</caption>{rows}</table>"


@dataclass(frozen=True, eq=False, repr=False)
class Bound(Report):
    """lower <= optimum <= upper. `value` is the safe end: the one at which a solution is in hand.

    `weights` is c, the range of each round's losses, or None where all are 1.
    """

    graph: Graph
    lower: float
    upper: float
    tol: float
    weights: Floats | None = field(default=None, kw_only=True)

    minimises: ClassVar[bool] = False

    @property
    def value(self) -> float:
        return self.upper if self.minimises else self.lower

    @property
    def gap(self) -> float:
        return relative_gap(self.lower, self.upper)

    @property
    def converged(self) -> bool:
        return self.gap <= self.tol

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("value", "lower", "upper", "gap", "converged")}

    def verify(self, exact: bool = False) -> None:
        """Recompute both ends from the certificates and the graph alone; raise CertificateError if one fails.

        With `exact`, the ends are those of `exact_ends`. The stated ones may differ from them by rounding.
        """
        lower, upper = self.exact_ends() if exact else checked(self._proved)
        slack = rounding_slack(self.graph)
        if not self.lower <= lower * (1 + slack):
            raise CertificateError(f"the certificate proves a lower end of {float(lower)!r}, not {self.lower!r}")
        if not self.upper >= upper * (1 - slack):
            raise CertificateError(f"the certificate proves an upper end of {float(upper)!r}, not {self.upper!r}")

    def exact_ends(self) -> tuple[Fraction, Fraction | float]:
        """A bracket that holds without any allowance for rounding: integer arithmetic, rounded outwards."""
        checked(self._proved)
        return checked(self._proved_exactly)

    def certificate(self, largest: int = 1000) -> Certificate:
        """Both certificates, rounded to fractions whose numerators are at most `largest`."""
        check_limit(len(self.graph), "a printed certificate's number of rounds", MAX_QUOTED_ROUNDS, "use to_frame")
        return self._quoted(whole_number(largest, "largest", 1, 100_000))

    def to_frame(self) -> "pd.DataFrame":
        """The solution, with a row per round."""
        labels = self.graph.labels
        index = pd.RangeIndex(len(self.graph)) if labels is None else pd.Index(labels, tupleize_cols=False)
        return pd.DataFrame(self._per_round(), index=index.rename("round"))

    @property
    def _c(self) -> Floats:
        return ones_or(self.weights, self.graph)

    @abstractmethod
    def _proved(self) -> tuple[float, float]:
        """The two ends that the certificates prove. Raises ValueError if one is infeasible."""

    @abstractmethod
    def _proved_exactly(self) -> tuple[Fraction, Fraction | float]:
        """The same in integers, for certificates that `_proved` has accepted."""

    @abstractmethod
    def _quoted(self, largest: int) -> Certificate: ...

    def _per_round(self) -> dict[str, Floats]:
        return {}


Result = TypeVar("Result", bound=Bound)


def rounding_slack(graph: Graph) -> float:
    """The relative rounding error that a sum over all rounds can have."""
    return 1e-12 + 2 * math.ulp(1.0) * len(graph)


def start_clock(title: str, tol: float, time_limit: float | None) -> Progress:
    real_number(tol, "tol", 1e-14, 1)
    return Progress(title, time_limit=None if time_limit is None else real_number(time_limit, "time_limit"))


def accepted(result: Result, time_limit: float | None) -> Result:
    """A call meets its tolerance or raises, unless the caller set a time limit."""
    if result.converged or time_limit is not None:
        return result
    raise ConvergenceError(
        f"the solver stopped at [{result.lower:.12g}, {result.upper:.12g}], a gap of {result.gap:.1e}, above ",
        *(Option("tol", f"{result.tol:g}"), "; raise ", Option("tol"), ", or pass ", Option("time_limit")),
        " to accept the bracket",
        bound=result,
    )


def checked(prove: Callable[[], Any]) -> Any:
    """Whatever is wrong with a certificate, even its type or its shape, is a CertificateError."""
    try:
        with np.errstate(divide="ignore"):
            return prove()
    except (ValueError, TypeError) as fault:
        raise CertificateError(f"the certificate fails: {fault}") from None


def require(condition: Any, complaint: str) -> None:
    if not condition:
        raise CertificateError(complaint)


def round_weights(graph: Graph, weights: Any) -> Floats | None:
    """A user's weights in the graph's order, or None if there are none."""
    check_graph(graph)
    if weights is None:
        return None
    vector = weights_of(round_column(graph, weights, "weights"), len(graph), "weights")
    if (wrong := (vector > 0) & ~((vector >= 1e-60) & (vector <= 1e60))).any():
        raise ValueError(f"a weight must be 0 or in [1e-60, 1e60]; entry {wrong.argmax()} is {vector[wrong][0]}")
    return vector


def ones_or(weights: Floats | None, graph: Graph) -> Floats:
    return np.ones(len(graph)) if weights is None else weights_of(weights, len(graph), "weights")


def weights_of(values: Any, length: int, name: str) -> Floats:
    """A writable copy of a vector that must be finite and non-negative."""
    vector = np.array(values, float)
    if vector.shape != (length,):
        raise ValueError(f"{name} must have {length:,} entries, and its shape is {vector.shape}")
    if length and not (vector.min() >= 0 and vector.max() <= 1e150):  # NaN fails too
        wrong = ~((vector >= 0) & (vector <= 1e150))
        raise ValueError(f"{name} must be non-negative and at most 1e150; entry {wrong.argmax()} is {vector[wrong][0]}")
    return vector
