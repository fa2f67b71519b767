"""Writes the values that the statistics are tested against (pip install scipy)."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import scipy
from scipy import stats

rng = np.random.default_rng(1)
SIDES = ("greater", "two-sided")


def fisher(hits_a: int, n_a: int, hits_b: int, n_b: int) -> dict:
    table = [[hits_b, n_b - hits_b], [hits_a, n_a - hits_a]]
    return {"counts": [hits_a, n_a, hits_b, n_b], **{side: stats.fisher_exact(table, side).pvalue for side in SIDES}}


def boschloo(hits_a: int, n_a: int, hits_b: int, n_b: int) -> dict:
    """Each column of SciPy's table is one sample."""
    table = [[hits_b, hits_a], [n_b - hits_b, n_a - hits_a]]
    return {"counts": [hits_a, n_a, hits_b, n_b], "p": stats.boschloo_exact(table, "greater", n=256).pvalue}


def mann_whitney(n_a: int, n_b: int, levels: int) -> dict:
    """Exact with ties where every permutation can be listed, else from SciPy's own methods."""
    a, b = rng.integers(0, levels, n_a), rng.integers(0, levels, n_b) + levels // 4
    case = {"a": a.tolist(), "b": b.tolist(), "exact": n_a + n_b <= 50}
    if n_a + n_b > 16:
        method = "exact" if case["exact"] else "asymptotic"
        return {**case, **{side: stats.mannwhitneyu(b, a, alternative=side, method=method).pvalue for side in SIDES}}

    def excess(x: np.ndarray, y: np.ndarray, axis: int) -> np.ndarray:
        return stats.mannwhitneyu(x, y, axis=axis, method="asymptotic").statistic - n_a * n_b / 2

    def exact(statistic) -> float:
        return stats.permutation_test((b, a), statistic, alternative="greater", n_resamples=np.inf, vectorized=True).pvalue

    return {**case, "greater": exact(excess), "two-sided": exact(lambda x, y, axis: abs(excess(x, y, axis)))}


def min_p(runs: int, size: int, count: int) -> dict:
    """Westfall-Young adjusted p-values of binary features, by brute force."""
    features = (rng.random((count, runs)) < np.linspace(0.15, 0.85, runs)).astype(int)

    def p_values(sample: tuple) -> list:
        hits = features[:, list(sample)].sum(axis=1)
        return [fisher(total - hit, runs - size, hit, size)["two-sided"] for total, hit in zip(features.sum(axis=1), hits)]

    smallest = np.array([min(p_values(sample)) for sample in combinations(range(runs), size)])
    adjusted = [np.mean(smallest <= p * (1 + 1e-9)) for p in p_values(tuple(range(runs - size, runs)))]
    return {"features": features.tolist(), "size": size, "adjusted": adjusted}


def wilson(k: int, n: int) -> dict:
    return {"counts": [k, n], "interval": list(stats.binomtest(k, n).proportion_ci(method="wilson"))}


p_values = [0.01, 0.04, 0.03, 0.005, 0.5, 0.04, 1.0, 0.0001]
costs = rng.lognormal(0, 0.5, 30).round(3)
reference = {
    "scipy": scipy.__version__,
    "fisher": [fisher(*c) for c in [(0, 5, 8, 8), (0, 5, 5, 5), (1, 20, 12, 20), (3, 7, 2, 9), (4, 5, 1, 11), (2, 4, 2, 4), (400, 1000, 480, 1000)]],
    "boschloo": [boschloo(*c) for c in [(0, 5, 5, 5), (1, 5, 9, 9), (0, 5, 4, 5), (1, 20, 12, 20), (3, 7, 2, 9), (0, 3, 30, 40), (10, 80, 25, 70)]],
    "mann_whitney": [mann_whitney(*c) for c in [(5, 5, 4), (4, 9, 6), (9, 4, 3), (7, 8, 1000), (20, 25, 10**9), (60, 80, 40), (100, 100, 10**9)]],
    "min_p": [min_p(10, 5, 6), min_p(11, 7, 8)],
    "benjamini_hochberg": {"p": p_values, "adjusted": stats.false_discovery_control(p_values).tolist()},
    "wilson": [wilson(*c) for c in [(0, 10), (10, 10), (1, 1), (7, 10), (19, 20), (333, 1000)]],
    "pass_hat_k": [[c, n, k, stats.hypergeom.pmf(k, n, c, k)] for c, n, k in [(7, 10, 1), (7, 10, 3), (2, 10, 3), (10, 10, 10), (19, 20, 8)]],
    "t": [[level, df, stats.t.ppf(level, df)] for level in (0.95, 0.99, 0.99999) for df in (1, 2, 3, 4, 9, 30, 201)],
    "bootstrap": {
        "values": costs.tolist(),
        "interval": list(stats.bootstrap((costs,), np.mean, method="percentile", n_resamples=200_000, rng=rng).confidence_interval),
    },
}
lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in reference.items())
Path(__file__).with_name("reference.json").write_text(f"{{\n{lines}\n}}\n")
