"""The linear algebra of people's random effects crossed with items'.

Every person has the same few effects, their cells, so the work is a small matrix for each person
and one for all other effects, which are called items here.

Z maps random effects to trials, G is their covariance, W holds the trials' weights, and
V = 1/W + Z G Z'. Variances come in the order of the patterns, and then of the items' terms.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from analysis.cells import Codes
from analysis.f_tests import Floats

# People times cells times items, or trials times coefficients. Each takes about 50 bytes.
MAX_SIZE = 20_000_000
MAX_CELLS = 128
MAX_ITEMS = 3_000


class Effects(NamedTuple):
    """A trial takes the sum of `values` times the effects at `codes`. Both are (trials, terms)."""

    codes: Codes
    values: Floats

    @classmethod
    def intercepts(cls, codes: Codes) -> "Effects":
        return cls(codes[:, None], np.ones((len(codes), 1)))

    def summing(self, count: int) -> sparse.csc_array:
        """Return Z' for these effects."""
        trials, terms = self.codes.shape
        parts = self.values.ravel(), self.codes.ravel(), terms * np.arange(trials + 1)
        return sparse.csc_array(parts, shape=(count, trials))


class _Pairs:
    """Where in a matrix each trial's effects of one kind meet its effects of another."""

    def __init__(self, rows: Effects, columns: Effects, shape: tuple[int, ...]):
        self.shape, trials = shape, len(rows.codes)
        self.places = (rows.codes[..., None] * shape[-1] + columns.codes[:, None]).reshape(
            trials, -1
        )
        self.products = (rows.values[..., None] * columns.values[:, None]).reshape(trials, -1)

    def summed(self, weights: Floats) -> Floats:
        """Return this block of Z'WZ."""
        weighted = (weights[:, None] * self.products).ravel()
        totals = np.bincount(self.places.ravel(), weighted, int(np.prod(self.shape)))
        return np.asarray(totals.reshape(self.shape), dtype=float)

    def picked(self, block: Floats) -> Floats:
        """Return the diagonal of Z block Z'."""
        return np.asarray((block.ravel()[self.places] * self.products).sum(axis=1))


class Crossed:
    def __init__(self, person: Codes, cell: Effects, item: Effects, patterns: Sequence[Floats]):
        """A pattern is the covariance of a person's cells that one unit of a variance adds.

        Each of the items' terms has codes of its own, and one variance.
        """
        self.patterns = np.array(patterns, dtype=float)
        people, cells = int(person.max()) + 1, self.patterns.shape[-1]
        items = int(item.codes.max(initial=-1)) + 1
        self.shape = people, cells, items
        self.terms = np.array([np.bincount(each, minlength=items) > 0 for each in item.codes.T])
        self.terms = self.terms.reshape(item.codes.shape[1], items)
        self.variances = len(patterns) + len(self.terms)
        slot = Effects(person[:, None] * cells + cell.codes, cell.values)
        self.by_slot, self.by_item = slot.summing(people * cells), item.summing(items)
        self.own = _Pairs(slot, cell, (people, cells, cells))
        self.met = _Pairs(slot, item, self.shape)
        self.among_items = _Pairs(item, item, (items, items))

    def spread(self, values: Floats) -> Floats:
        """Return dV/dv times `values`, with a column for each variance v."""
        totals = (self.by_slot @ values).reshape(self.shape[:2])
        by_person = (totals @ self.patterns).reshape(len(self.patterns), -1)
        by_item = self.terms * (self.by_item @ values)
        return np.hstack([self.by_slot.T @ by_person.T, self.by_item.T @ by_item.T])

    def squares(self, columns: Floats) -> Floats:
        """Return columns' dV/dv columns, for each variance v."""
        totals, by_item = self.by_slot @ columns, self.by_item @ columns
        by_cell = totals.reshape(*self.shape[:2], -1)
        found = [totals.T @ (pattern @ by_cell).reshape(totals.shape) for pattern in self.patterns]
        return np.array(found + [by_item[term].T @ by_item[term] for term in self.terms])


class Solved:
    """V for given weights and variances, with people eliminated first and then items."""

    def __init__(self, crossed: Crossed, weights: Floats, variances: Floats):
        self.crossed, self.weights = crossed, weights
        people, cells, items = crossed.shape
        of_people, of_items = np.split(variances, [len(crossed.patterns)])
        self.met, self.load = crossed.met.summed(weights), crossed.own.summed(weights)
        # A root without the empty directions, so that a variance of zero saves work.
        sizes, directions = np.linalg.eigh(np.tensordot(of_people, crossed.patterns, 1))
        used = sizes > 1e-12 * sizes[-1]
        root = directions[:, used] * np.sqrt(sizes[used])
        inner = root.T @ self.load @ root + np.eye(used.sum())
        self.own = root @ np.linalg.inv(inner) @ root.T  # a person's covariance, items held still
        self.pull = (self.own @ self.met).reshape(people * cells, items)
        self.known = crossed.among_items.summed(weights)
        self.known -= self.met.reshape(self.pull.shape).T @ self.pull
        sd = np.sqrt(of_items @ crossed.terms)
        outer = np.eye(items) + sd[:, None] * self.known * sd
        self.of_items = sd[:, None] * np.linalg.inv(outer) * sd
        self.log_determinant = np.linalg.slogdet(inner)[1].sum() + np.linalg.slogdet(outer)[1]

    def effects(self, scores: Floats) -> Floats:
        """Return Z (1/G + Z'WZ)^-1 Z' scores: each trial's share of the random effects."""
        crossed = self.crossed
        totals = crossed.by_slot @ scores
        items = self.of_items @ (crossed.by_item @ scores - self.pull.T @ totals)
        own = (self.own @ totals.reshape(*crossed.shape[:2], -1)).reshape(totals.shape)
        found: Floats = crossed.by_slot.T @ (own - self.pull @ items)
        found += crossed.by_item.T @ items
        return found

    def divided(self, columns: Floats) -> Floats:
        """Return V^-1 columns."""
        weights = self.weights[:, None]
        return weights * (columns - self.effects(weights * columns))

    def products(self, columns: Floats) -> Floats:
        """Return columns' V^-1 columns, without going back from effects to trials."""
        crossed, weighted = self.crossed, self.weights[:, None] * columns
        totals = crossed.by_slot @ weighted
        own = (self.own @ totals.reshape(*crossed.shape[:2], -1)).reshape(totals.shape)
        left = crossed.by_item @ weighted - self.pull.T @ totals
        return np.asarray(columns.T @ weighted - totals.T @ own - left.T @ self.of_items @ left)

    def traces(self) -> Floats:
        """Return the trace of V^-1 dV/dv for each variance v."""
        load, known = self.load, self.known
        left = self.met - load @ self.pull.reshape(self.met.shape)
        through_items = (left.reshape(self.pull.shape) @ self.of_items).reshape(left.shape)
        by_cell = (load - load @ self.own @ load - through_items @ left.mT).sum(axis=0)
        by_item = known.diagonal() - (known @ self.of_items * known).sum(axis=1)
        by_pattern = (self.crossed.patterns * by_cell).sum(axis=(1, 2))
        return np.append(by_pattern, self.crossed.terms @ by_item)

    def uncertainty(self) -> Floats:
        """Return the conditional variance of each trial's random effects."""
        crossed = self.crossed
        shared = (self.pull @ self.of_items).reshape(crossed.shape)
        of_cells = crossed.own.picked(self.own + shared @ self.pull.reshape(crossed.shape).mT)
        return of_cells - 2 * crossed.met.picked(shared) + crossed.among_items.picked(self.of_items)
