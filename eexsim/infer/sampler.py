"""A Metropolis sampler for the mixture of groups behind a sample.

The state is a vector of independent gamma variates: two make R_x beta-distributed, and one per
group makes each class's mix Dirichlet-distributed. Each group also points at one bootstrap
replicate of its response. Those pointers are sampled too, which marginalises over the
campaign's Monte Carlo error.
"""

from __future__ import annotations

import math

import numpy as np

from eexsim.core.kernels import kernel, subkernel

CHAINS = 24
KEPT_PER_CHAIN = 800

# The state's variates: the two classes', then from _FIRST_GROUP on each group's.
_SMOOTH, _EXCESS, _FIRST_GROUP = 0, 1, 2

# The moves. All but _VARIATE_MOVES of the steps point a group at another replicate. The others
# follow a ridge below _RIDGE_MOVES, scale a class's variate below _CLASS_MOVES, or else any one.
_VARIATE_MOVES, _RIDGE_MOVES, _CLASS_MOVES = 0.8, 0.3, 0.6
_RIDGE_REACH = 0.8  # longest step, as a share of the distance between two chains
_SCALE_REACH = 4.0  # longest step in the logarithm of one variate
_STEP_RANGE, _JUMP_RANGE = 4.5, 5.0  # e-folds spanned by the lengths of steps, and of jumps
_TINY = 1e-300


@subkernel()
def _populations(gammas: np.ndarray, excess: np.ndarray, out: np.ndarray) -> None:
    """Each group's share of all supernovae. `excess` holds its class, `_SMOOTH` or `_EXCESS`."""
    in_smooth = in_excess = 0.0
    for k in range(len(out)):
        in_excess += gammas[_FIRST_GROUP + k] * excess[k]
        in_smooth += gammas[_FIRST_GROUP + k] * (1 - excess[k])
    for k in range(len(out)):
        within = gammas[_FIRST_GROUP + k] / (in_excess if excess[k] else in_smooth)
        out[k] = within * gammas[excess[k]] / (gammas[_SMOOTH] + gammas[_EXCESS])


@subkernel()
def _log_likelihood(
    terms: np.ndarray, powers: np.ndarray, shares: np.ndarray, picks: np.ndarray, sums: np.ndarray
) -> float:
    for j in range(len(sums)):
        sums[j] = _TINY
    for k in range(len(shares)):
        share, term = shares[k], terms[k, picks[k]]
        for j in range(len(sums)):
            sums[j] += share * term[j]
    total = 0.0
    for j in range(len(sums)):
        total += powers[j] * math.log(sums[j])
    return total


@subkernel()
def _propose(
    state: np.ndarray, chain: int, gammas: np.ndarray, rng: np.random.Generator, kind: float
) -> None:
    """Scale one variate, or step along the line between two chains, which follows ridges."""
    step = (2 * rng.random() - 1) * math.exp(-_STEP_RANGE * rng.random() ** 2)
    if kind < _RIDGE_MOVES:
        first = (chain + 1 + int(rng.random() * (CHAINS - 1))) % CHAINS
        second = (chain + 1 + int(rng.random() * (CHAINS - 1))) % CHAINS
        for i in range(len(gammas)):
            gammas[i] *= (state[first, i] / state[second, i]) ** (_RIDGE_REACH * step)
    else:
        choices = _FIRST_GROUP if kind < _CLASS_MOVES else len(gammas)
        gammas[int(rng.random() * choices)] *= math.exp(_SCALE_REACH * step)


@kernel()
def _walk(
    terms: np.ndarray,
    powers: np.ndarray,
    excess: np.ndarray,
    shapes: np.ndarray,
    state: np.ndarray,
    picks: np.ndarray,
    work: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    kept: tuple[np.ndarray, np.ndarray],
    burn: int,
    thin: int,
    rng: np.random.Generator,
) -> None:
    gammas, shares, sums, log_likelihoods = work
    (kept_shares, kept_picks), replicates = kept, terms.shape[1]
    for step in range(-burn, thin * len(kept_shares)):
        for chain in range(CHAINS):
            for i in range(len(gammas)):
                gammas[i] = state[chain, i]
            kind, group = rng.random(), int(rng.random() * len(shares))
            old_pick, gain = picks[chain, group], 0.0
            if kind > _VARIATE_MOVES:
                longest = (rng.random() - 0.5) * replicates
                jump = int(longest * math.exp(-_JUMP_RANGE * rng.random() ** 2))
                picks[chain, group] = (old_pick + jump) % replicates
            else:
                _propose(state, chain, gammas, rng, kind / _VARIATE_MOVES)
            for i in range(len(gammas)):
                if gammas[i] != state[chain, i]:
                    gain += shapes[i] * math.log(gammas[i] / state[chain, i])
                    gain += state[chain, i] - gammas[i]
            _populations(gammas, excess, shares)
            new = _log_likelihood(terms, powers, shares, picks[chain], sums)
            if math.log(1 - rng.random()) < gain + new - log_likelihoods[chain]:
                log_likelihoods[chain] = new
                for i in range(len(gammas)):
                    state[chain, i] = gammas[i]
            else:
                picks[chain, group] = old_pick
            if step >= 0 and step % thin == 0:
                _populations(state[chain], excess, kept_shares[step // thin, chain])
                for k in range(len(shares)):
                    kept_picks[step // thin, chain, k] = picks[chain, k]


def sample_mixture(
    terms: np.ndarray,
    powers: np.ndarray,
    excess: np.ndarray,
    shapes: np.ndarray,
    steps: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Sample L = prod_j (sum_k share_k terms[k, pick_k, j]) ** powers[j].

    `shapes` are the gamma shapes of the smooth class, the excess class and each group. Returns
    the shares and the picks, each of shape (draws, chains, groups), after `steps` per chain.
    """
    rng = np.random.default_rng(seed)
    groups, replicates, _ = terms.shape
    state = rng.standard_gamma(np.maximum(shapes, 1), (CHAINS, len(shapes)))
    picks = rng.integers(replicates, size=(CHAINS, groups))
    work = np.empty(len(shapes)), np.empty(groups), np.empty(len(powers)), np.full(CHAINS, -np.inf)
    draws = min(KEPT_PER_CHAIN, steps // 2)
    size = (draws, CHAINS, groups)
    kept = kept_shares, kept_picks = np.empty(size), np.empty(size, dtype=np.int64)
    burn, thin = steps // 4, max(1, 3 * steps // 4 // draws)
    # Replicates in the order of their pull on the likelihood, so that a short jump is a small one.
    order = np.argsort(terms @ (powers / (terms.mean(axis=(0, 1)) + _TINY)), axis=1)
    group = np.arange(groups)
    data = (
        np.ascontiguousarray(terms[group[:, None], order]),
        powers.astype(float),
        excess.astype(np.int64),
    )
    _walk(*data, shapes.astype(float), state, picks, work, kept, burn, thin, rng)
    return kept_shares, order[group, kept_picks]
