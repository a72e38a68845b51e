"""The linear algebra of people's cells crossed with items.

Z maps random effects to trials, G is their covariance, W holds the trials' weights, and
V = 1/W + Z G Z'. Variances come in the order of the patterns, and then the item's.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from analysis.cells import Codes
from analysis.f_tests import Floats


class Crossed:
    def __init__(self, person: Codes, cell: Codes, item: Codes, patterns: Sequence[Floats]):
        """A pattern is the covariance of a person's cells that one unit of a variance adds."""
        self.shape = people, cells, items = tuple(int(c.max()) + 1 for c in (person, cell, item))
        self.slot, self.item = person * cells + cell, item
        self.place = self.slot * items + item
        self.patterns = np.array(patterns, dtype=float)
        self.by_slot = _summing(self.slot, people * cells)
        self.by_item = _summing(item, items)

    def spread(self, values: Floats) -> Floats:
        """Return dV/dv times `values`, with a column for each variance v."""
        totals = (self.by_slot @ values).reshape(self.shape[:2])
        by_person = [(totals @ pattern).ravel()[self.slot] for pattern in self.patterns]
        return np.column_stack([*by_person, (self.by_item @ values)[self.item]])

    def squares(self, columns: Floats) -> Floats:
        """Return columns' dV/dv columns, for each variance v."""
        totals = self.by_slot @ columns
        by_cell = totals.reshape(*self.shape[:2], -1)
        by_item = self.by_item @ columns
        by_person = [
            totals.T @ (pattern @ by_cell).reshape(totals.shape) for pattern in self.patterns
        ]
        return np.array([*by_person, by_item.T @ by_item])


class Solved:
    """V for given weights and variances, with people eliminated first and then items."""

    def __init__(self, crossed: Crossed, weights: Floats, variances: Floats):
        self.crossed, self.weights = crossed, weights
        people, cells, items = crossed.shape
        self.met = np.bincount(crossed.place, weights, people * cells * items).reshape(
            crossed.shape
        )
        self.load = (crossed.by_slot @ weights).reshape(people, cells)
        # A root without the empty directions, so that a variance of zero saves work.
        sizes, directions = np.linalg.eigh(np.tensordot(variances[:-1], crossed.patterns, 1))
        used = sizes > 1e-12 * sizes[-1]
        root = directions[:, used] * np.sqrt(sizes[used])
        inner = root.T * self.load[:, None] @ root + np.eye(used.sum())
        self.own = root @ np.linalg.inv(inner) @ root.T  # a person's covariance, items held still
        self.pull = (self.own @ self.met).reshape(-1, items)
        self.known = np.diag(crossed.by_item @ weights) - self.met.reshape(-1, items).T @ self.pull
        outer = np.eye(items) + variances[-1] * self.known
        self.of_items = variances[-1] * np.linalg.inv(outer)
        self.log_determinant = np.linalg.slogdet(inner)[1].sum() + np.linalg.slogdet(outer)[1]

    def effects(self, scores: Floats) -> Floats:
        """Return Z (1/G + Z'WZ)^-1 Z' scores: each trial's share of the random effects."""
        crossed = self.crossed
        totals = crossed.by_slot @ scores
        items = self.of_items @ (crossed.by_item @ scores - self.pull.T @ totals)
        own = (self.own @ totals.reshape(*self.load.shape, -1)).reshape(totals.shape)
        found: Floats = (own - self.pull @ items)[crossed.slot]
        found += items[crossed.item]
        return found

    def divided(self, columns: Floats) -> Floats:
        """Return V^-1 columns."""
        weights = self.weights[:, None]
        return weights * (columns - self.effects(weights * columns))

    def traces(self) -> Floats:
        """Return the trace of V^-1 dV/dv for each variance v."""
        load = self.load[..., None]
        left = self.met - load * self.pull.reshape(self.met.shape)
        through_items = (left.reshape(self.pull.shape) @ self.of_items).reshape(left.shape)
        lost = load * self.own * load.mT + through_items @ left.mT
        by_cell = np.diag(self.load.sum(axis=0)) - lost.sum(axis=0)
        by_item = self.known.trace() - (self.known @ self.of_items * self.known).sum()
        return np.append((self.crossed.patterns * by_cell).sum(axis=(1, 2)), by_item)

    def uncertainty(self) -> Floats:
        """Return the conditional variance of each trial's random effects."""
        crossed, shared = self.crossed, self.pull @ self.of_items
        of_cells = np.einsum("pcc->pc", self.own).ravel() + np.einsum("si,si->s", shared, self.pull)
        of_items = self.of_items.diagonal()[crossed.item]
        return np.asarray(of_cells[crossed.slot] - 2 * shared.ravel()[crossed.place] + of_items)


def _summing(codes: Codes, count: int) -> sparse.csc_array:
    rows = len(codes)
    return sparse.csc_array((np.ones(rows), codes, np.arange(rows + 1)), shape=(count, rows))
