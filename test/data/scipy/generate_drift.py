"""Writes the values that the drift detectors are tested against (pip install scipy)."""

import json
from pathlib import Path

import numpy as np
import scipy
from scipy import stats

rng = np.random.default_rng(1)


def untied(m: int, n: int, shift: float) -> dict:
    a, b = rng.lognormal(0, 1, m).round(6), rng.lognormal(shift, 1, n).round(6)
    return {"usual": a.tolist(), "recent": b.tolist(), "p": stats.ks_2samp(a, b, "greater", method="exact").pvalue}


def tied(m: int, n: int, levels: int) -> dict:
    """SciPy's exact method assumes no ties, so its statistic is computed for every permutation."""
    a, b = rng.integers(0, levels, m), rng.integers(0, levels, n) + 1

    def gap(x: np.ndarray, y: np.ndarray) -> float:
        return round(stats.ks_2samp(x, y, "greater", method="asymp").statistic, 9)

    test = stats.permutation_test((a, b), gap, alternative="greater", n_resamples=np.inf, vectorized=False)
    return {"usual": a.tolist(), "recent": b.tolist(), "p": test.pvalue}


def binary(high_a: int, m: int, high_b: int, n: int) -> dict:
    p = stats.fisher_exact([[high_b, n - high_b], [high_a, m - high_a]], "greater").pvalue
    return {"usual": [1] * high_a + [0] * (m - high_a), "recent": [1] * high_b + [0] * (n - high_b), "p": p}


def above_lowest(steps: np.ndarray) -> list:
    """Both sequential statistics are a running sum less its lowest point so far."""
    total = np.concatenate([[0], np.cumsum(steps)])
    return (total - np.minimum.accumulate(total))[1:].tolist()


def cusum() -> dict:
    failed = rng.random(60) < np.repeat([0.1, 0.4], 30)
    ratios = stats.bernoulli.logpmf(failed, 0.4) - stats.bernoulli.logpmf(failed, 0.1)
    return {"failed": failed.tolist(), "sums": above_lowest(ratios - 0.04)}


def page_hinkley() -> dict:
    """The running moments include 30 made-up ranks of mean 1/2 and variance 1/12."""
    usual, values = rng.integers(0, 8, 20), rng.integers(0, 8, 60) + np.repeat([0, 2], 30)
    ranks = np.array([(stats.rankdata([*usual, value])[-1] - 0.5) / (len(usual) + 1) for value in values])
    made_up = 0.5 + np.repeat([-1, 1], 15) / np.sqrt(12)
    before = [np.concatenate([made_up, ranks[:i]]) for i in range(len(ranks))]
    steps = [(rank - max(0.5, seen.mean())) / seen.std() - 0.15 for rank, seen in zip(ranks, before)]
    return {"usual": sorted(usual.tolist()), "values": values.tolist(), "sums": above_lowest(np.array(steps))}


reference = {
    "scipy": scipy.__version__,
    "kolmogorov_smirnov": [
        *(untied(*case) for case in [(5, 10, 4), (5, 50, 1), (20, 25, 0), (100, 100, 0.8), (30, 7, -1)]),
        *(tied(*case) for case in [(5, 8, 3), (6, 6, 5), (9, 4, 2)]),
        *(binary(*case) for case in [(0, 5, 20, 50), (2, 20, 20, 50), (10, 100, 40, 100)]),
    ],
    "cusum": cusum(),
    "page_hinkley": page_hinkley(),
}
Path(__file__).with_name("drift.json").write_text(json.dumps(reference) + "\n")
