"""What a rule may know before it starts: the weights of the rounds, and how they follow one another."""

from typing import NamedTuple

import numpy as np

from fgraph.solvers.kernel import Floats
from fgraph.solvers.networks.network import Network


class Course:
    """A flow of size `value` on `network`, whose first arcs are a rule's steps. The orders of a basis are disjoint
    paths, with a step for each entry. `masses * weights` sums to a round's range over the steps of that round."""

    value: float
    network: Network
    weights: Floats  # what each step's loss is multiplied by
    masses: Floats  # the flow on each arc


class Schedule(NamedTuple):
    """A rule's bound on a course, and the `place` that each step will be given. Without places, a play may depend
    on the state alone."""

    guarantee: float
    places: Floats = np.zeros(0)
