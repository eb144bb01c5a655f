"""Many lists of rounds in two flat arrays, and the counting sort that builds them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import scipy

from fgraph.solvers.kernel import Bools, Floats, Ints, lean_kernel


def index_array(values: Any, name: str, bound: int) -> Ints:
    """A private int32 copy of a vector of indices below `bound`. Kernels do not check their indices."""
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a vector of whole numbers")
    if array.size and (array.min() < 0 or array.max() >= bound):
        raise ValueError(f"{name} must lie in 0..{bound - 1}")
    return array.astype(np.int32)


@dataclass(frozen=True, eq=False)
class Lists:
    """List i is `members[offsets[i]:offsets[i + 1]]`."""

    members: Ints
    offsets: Ints

    @staticmethod
    def of(lists: Sequence[Any]) -> "Lists":
        members = np.concatenate([np.zeros(0, np.int32), *lists])
        return Lists.sized(members, np.array([len(each) for each in lists], np.int32))

    @staticmethod
    def sized(members: Ints, sizes: Ints) -> "Lists":
        offsets = np.zeros(len(sizes) + 1, np.int32)
        np.add.accumulate(sizes, out=offsets[1:])
        return Lists(members.astype(np.int32, copy=False), offsets)

    @staticmethod
    def singles(members: Ints) -> "Lists":
        return Lists.sized(members, np.ones_like(members))

    @staticmethod
    def joined(parts: Sequence["Lists"]) -> "Lists":
        none = np.zeros(0, np.int32)
        sizes = np.concatenate([none, *(part.sizes for part in parts)])
        return Lists.sized(np.concatenate([none, *(part.members for part in parts)]), sizes)

    @staticmethod
    def rows_of(matrix: Any) -> "Lists":
        """The columns of each row's entries, in a CSR matrix."""
        return Lists.sized(matrix.indices, np.diff(matrix.indptr))

    @staticmethod
    def ranges(first: Ints, sizes: Ints) -> "Lists":
        """List i is first[i], first[i] + 1, ..."""
        shifts = np.repeat((first - (np.cumsum(sizes) - sizes)).astype(np.int32), sizes)
        return Lists.sized(np.arange(len(shifts), dtype=np.int32) + shifts, sizes)

    @staticmethod
    def grouping(keys: Ints, groups: int) -> "Lists":
        """List k holds the positions at which `keys` is k, in increasing order."""
        lists = Lists.sized(np.empty(len(keys), np.int32), np.bincount(keys, minlength=groups))
        _place(keys.astype(np.int32, copy=False), lists.offsets.copy(), lists.members)
        return lists

    def checked(self, bound: int) -> "Lists":
        """A copy that is safe to hand to kernels, with every member below `bound`."""
        members = index_array(self.members, "rounds", bound)
        offsets = index_array(self.offsets, "offsets", len(members) + 1)
        if not len(offsets) or offsets[0] or offsets[-1] != len(members) or (np.diff(offsets) < 0).any():
            raise ValueError("offsets must rise from 0 to the number of entries")
        return Lists(members, offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Ints:
        return self.members[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[Ints]:
        return iter(self.split(self.members))

    @property
    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> Ints:
        """For each entry, the list that it belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    def split(self, per_entry: Any) -> list[Any]:
        return [per_entry[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def take(self, chosen: Ints) -> "Lists":
        entries = Lists.ranges(self.offsets[chosen], self.offsets[chosen + 1] - self.offsets[chosen])
        return Lists(self.members[entries.members], entries.offsets)

    def where(self, keep: Bools) -> "Lists":
        """The same lists, with only the entries that `keep` marks."""
        before = np.zeros(len(keep) + 1, np.int32)
        np.cumsum(keep, out=before[1:])
        return Lists(self.members[keep], before[self.offsets])

    def sorted_by(self, rank: Ints) -> "Lists":
        """Each list in the order of `rank`, which is a permutation."""
        keys = np.sort(self.owners.astype(np.int64) * len(rank) + rank[self.members])
        return Lists(inverse(rank)[keys % len(rank)], self.offsets)

    def greatest(self, per_list: Floats, bound: int) -> Floats:
        """For each round, the greatest of `per_list` over the lists that hold it, and 0."""
        greatest = np.zeros(bound)
        _scatter(self.members, self.offsets, np.array(per_list, float), greatest, True)
        return greatest

    def totals(self, per_list: Floats, bound: int) -> Floats:
        """For each round, the sum of `per_list` over the lists that hold it."""
        totals = np.zeros(bound)
        _scatter(self.members, self.offsets, np.array(per_list, float), totals, False)
        return totals

    def sums(self, per_round: Floats) -> Floats:
        """For each list, the sum of `per_round` over its members."""
        sums = np.zeros(len(self))
        _add_up(self.members, self.offsets, per_round, sums)
        return sums

    def matrix(self, bound: int) -> "scipy.sparse.csr_array":
        """A row per list, with a 1 at each member."""
        entries = (np.ones(len(self.members)), self.members.copy(), self.offsets.copy())
        return scipy.sparse.csr_array(entries, shape=(len(self), bound))


def inverse(order: Ints) -> Ints:
    """Each number's position in a permutation."""
    position = np.empty(len(order), np.int32)
    position[order] = np.arange(len(order), dtype=np.int32)
    return position


def sums_by(keys: Ints, values: Floats, groups: int) -> Floats:
    return np.bincount(keys, values, groups).astype(float, copy=False)


def first_twins(owner: Ints, neighbour: Ints, count: int) -> Ints:
    """For each node, the first node with the same set of neighbours. Indices lie below `count`; no pair repeats."""
    lists, twins = Lists.grouping(owner, count), np.empty(count, np.int64)
    table, marks = np.full(2 << count.bit_length(), -1, np.int32), np.full(count, -1, np.int32)
    _match_sets(neighbour.astype(np.int32)[lists.members], lists.offsets, table, marks, twins)
    return twins


@lean_kernel
def _match_sets(members: Ints, offsets: Ints, table: Ints, marks: Ints, twins: Ints) -> None:
    """A hash table of the first node with each set."""
    for node in range(len(twins)):
        place = np.int64(0)
        for entry in range(offsets[node], offsets[node + 1]):
            marks[members[entry]] = node
            mixed = (np.int64(members[entry]) + 1) * 0x9E3779B1 & 0x7FFFFFFF
            place += (mixed ^ mixed >> 15) * 0x85EBCA6B >> 24
        twins[node] = -1
        while twins[node] < 0:
            place = (place + 1) & (len(table) - 1)
            if table[place] < 0:
                table[place] = node
            rival = table[place]
            entry, end = offsets[rival], offsets[rival + 1]
            if end - entry == offsets[node + 1] - offsets[node]:
                while entry < end and marks[members[entry]] == node:
                    entry += 1
                twins[node] = rival if entry == end else -1


@lean_kernel
def _place(keys: Ints, cursor: Ints, positions: Ints) -> None:
    for position in range(len(keys)):
        positions[cursor[keys[position]]] = position
        cursor[keys[position]] += 1


@lean_kernel
def _scatter(members: Ints, offsets: Ints, per_list: Floats, totals: Floats, greatest: bool) -> None:
    for index in range(len(offsets) - 1):
        for member in members[offsets[index] : offsets[index + 1]]:
            totals[member] = max(totals[member], per_list[index]) if greatest else totals[member] + per_list[index]


@lean_kernel
def _add_up(members: Ints, offsets: Ints, per_round: Floats, sums: Floats) -> None:
    for index in range(len(sums)):
        for member in members[offsets[index] : offsets[index + 1]]:
            sums[index] += per_round[member]
