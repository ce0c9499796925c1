"""Penalised maximum likelihood over named terms, each linear in its coefficients."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import splu

from app.inference.arrays import Floats

MOST_ROUNDS = 120
_FIRST_ROUNDS = 12
# A round that gains less than this share of the objective changes no prediction that matters.
_TOLERANCE = 2e-6
# One coefficient is expected to differ by this many logits between two calibrations.
_DRIFT = 0.2

Values = Mapping[str, Floats]
Effect = tuple[Hashable, float, float]
"""An effect is a coefficient's name, its multiplier, and its prior standard deviation."""


@dataclass(frozen=True)
class PenalisedTerm:
    """Values `centre + design @ coefficients`, with a normal penalty on each coefficient."""

    centre: Floats
    design: sparse.csr_array
    deviation: Floats
    curvature: Floats
    """This is the log likelihood's rough curvature in each value. It only speeds the search."""

    @classmethod
    def free(
        cls, centre: Sequence[float], deviation: ArrayLike, curvature: ArrayLike
    ) -> "PenalisedTerm":
        """Return a term with one coefficient for each value."""
        ones, identity = np.ones(len(centre)), sparse.csr_array(np.eye(len(centre)))
        return cls(
            ones * centre, identity, np.full_like(ones, deviation), np.full_like(ones, curvature)
        )

    @classmethod
    def of_effects(cls, rows: Sequence[Iterable[Effect]], curvature: Floats) -> "PenalisedTerm":
        columns: dict[tuple[Hashable, float], int] = {}
        row, column, value = zip(
            *(
                (number, columns.setdefault((name, deviation), len(columns)), float(multiplier))
                for number, effects in enumerate(rows)
                for name, multiplier, deviation in effects
            ),
            strict=True,
        )
        design = sparse.csr_array((value, (row, column)), shape=(len(rows), len(columns)))
        return cls(np.zeros(len(rows)), design, np.array([each for _, each in columns]), curvature)

    def around(self, centre: Floats) -> "PenalisedTerm":
        """Return this term shrunk towards values that are known from earlier data."""
        return replace(self, centre=centre, deviation=self.deviation.clip(max=_DRIFT))


def maximise(
    terms: Mapping[str, PenalisedTerm],
    log_likelihood: Callable[[Values], tuple[float, Values]],
    progress: Callable[[], object] | None = None,
    held_at_first: Collection[str] = (),
) -> Values:
    """Return the values that fit best. `log_likelihood` also gives its gradient in each term's.

    The terms `held_at_first` stay at their centres until the others are roughly right.
    """
    design = sparse.block_diag([term.design for term in terms.values()], format="csr")
    centre = np.concatenate([term.centre for term in terms.values()])
    precision = np.concatenate([term.deviation**-2.0 for term in terms.values()])
    curvature = sparse.diags_array(np.concatenate([term.curvature for term in terms.values()]))
    ends = np.cumsum([len(term.centre) for term in terms.values()])[:-1]
    forward, backward = _whitening(design.T @ curvature @ design + sparse.diags_array(precision))

    def values(coefficients: Floats) -> Values:
        return dict(zip(terms, np.split(centre + design @ coefficients, ends), strict=True))

    def objective(point: Floats, held: Collection[str]) -> tuple[float, Floats]:
        coefficients = forward(point)
        total, gradient = log_likelihood(values(coefficients))
        pull = precision * coefficients
        push = design.T @ np.concatenate([gradient[name] * (name not in held) for name in terms])
        return float(pull @ coefficients / 2 - total), backward(pull - push)

    def after_round(xk: Floats) -> None:
        if progress:
            progress()

    point = np.zeros(len(precision))
    stages = [(held_at_first, _FIRST_ROUNDS)] if held_at_first else []
    for held, rounds in [*stages, ((), MOST_ROUNDS)]:
        point = minimize(
            objective,
            point,
            args=(held,),
            jac=True,
            method="L-BFGS-B",
            callback=after_round,
            options={"maxiter": rounds, "ftol": _TOLERANCE, "maxcor": 40},
        ).x
    return values(forward(point))


def _whitening(
    hessian: sparse.csr_array,
) -> tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]:
    """Return a map under which this Hessian is the identity, and its transpose.

    Shared and per-board effects overlap, and without this the search takes many times as long.
    """
    options = {"SymmetricMode": True}
    factors = splu(hessian.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
    root = factors.L.tocsr()[factors.perm_r] @ sparse.diags_array(np.sqrt(factors.U.diagonal()))
    return lambda point: factors.solve(root @ point), lambda slope: root.T @ factors.solve(slope)
