"""This script times biclusters on simulated tensors, against the definition in plain numpy."""

import os
from itertools import combinations
from statistics import median
from time import process_time

import numpy as np
from harness import (
    SEED,
    duration,
    moves,
    report,
    report_memory,
    report_ratio,
    report_time,
    run_command,
    seconds,
    side_by_side,
    study,
    typical,
)

from regulens import Biclusters
from regulens.analyses.core.memory import MEMORY

random = np.random.default_rng(SEED)


def simulated(loci, marks, modules):
    """Simulate counts in which the marks of each module share a peak at their own share of loci."""
    rate = np.full((loci, marks, 25), 0.7)
    groups = np.array_split(np.arange(loci), 2 * len(modules))  # half of them get no module
    for rows, module in zip(groups, modules, strict=False):
        centre = random.uniform(8, 16, (len(rows), 1, 1))
        width = random.uniform(4, 30, (len(rows), len(module), 1))
        rate[np.ix_(rows, module)] += 8 * np.exp(-((np.arange(25) - centre) ** 2) / width)
    return random.poisson(rate)


def first_result(signal, **settings):
    MEMORY.clear()
    analysis = Biclusters(signal=signal, normalise="none", permutations=0, **settings)
    _ = analysis.biclusters
    return analysis


def with_numpy(signal, alpha, beta, min_loci, min_marks):
    """Compute the size of each set's bicluster from scratch, in plain numpy."""
    z = signal - signal.mean(axis=2, keepdims=True)
    z = z / np.where(
        np.count_nonzero(signal, axis=2, keepdims=True) > 5,
        np.linalg.norm(z, axis=2, keepdims=True),
        np.inf,
    )

    def alike(x):
        best = np.zeros((*x.shape[:2], x.shape[1]), np.float32)
        for lag in range(25):
            np.maximum(best, x[:, :, lag:] @ x[:, :, : 25 - lag].swapaxes(1, 2), out=best)
        return np.maximum(best, best.swapaxes(1, 2))

    z = z.astype(np.float32)
    above = alike(z) > beta
    agree = alike(z.swapaxes(0, 1)) >= alpha
    sizes = []
    level = {pair: above[:, *pair] for pair in combinations(range(z.shape[1]), 2)}
    while level := {marks: held for marks, held in level.items() if held.sum() >= min_loci}:
        for marks, held in level.items():
            if len(marks) >= min_marks:
                # Reversed, so that a tie removes the last locus, as in regulens.
                fails = ~agree[np.ix_(marks, held, held)].any(axis=0)[::-1, ::-1]
                kept = np.ones(held.sum(), bool)
                removed = []
                failures = fails.sum(axis=1)
                while failures.max() > 0:
                    worst = failures.argmax()
                    removed.append(worst)
                    failures -= fails[worst]
                    failures[worst] = -1
                    kept[worst] = False
                for locus in removed[::-1]:
                    kept[locus] = not fails[locus, kept].any()
                sizes.append(kept.sum())
        level = {
            (*marks, mark): held & above[:, marks, mark].all(axis=1)
            for marks, held in level.items()
            for mark in range(marks[-1] + 1, z.shape[1])
        }
    return sorted(sizes)


def slider_times(label, analysis, limit):
    """Report the time of a move of alpha and of beta, and return the slower."""
    times = {}
    for name in ("alpha", "beta"):
        values = np.round(analysis.setting(name) + np.arange(1, 7) / 100, 3)
        times[name] = moves(analysis, name, values, lambda: analysis.biclusters)
        report_time(f"Biclusters, {label}: {name}", times[name], limit)
    return max(times.values())


def whole_job(n_loci, gigabytes):
    """Report the time and memory of the biclusters with their shuffles, under default settings."""
    signal = simulated(n_loci, 10, [range(4), range(3, 7), range(7, 10)])
    work = f"Biclusters, {n_loci:,} × 10 × 25, with 100 shuffles"
    start = process_time()
    analysis = Biclusters(signal=signal)
    wall = seconds(lambda: analysis.biclusters)
    report(work, f"{duration(wall)}; {duration(process_time() - start)} of CPU")
    analysis.permutations = 0
    times = []
    for alpha in (0.76, 0.7, 0.8):
        analysis.alpha = alpha
        times.append(seconds(lambda: analysis.biclusters))
    report_time("The same, after a move of alpha", median(times))
    report_memory("The same", gigabytes)
    MEMORY.clear()


_ = Biclusters(signal=simulated(300, 3, [range(3)])).biclusters  # lets numba load
# These come first and in order of size, since the peak of memory is that of the whole process.
whole_job(2000, 1)
whole_job(20_000, 2)
if "BENCH_LARGEST" in os.environ:  # it takes minutes
    whole_job(60_000, 4)

paper = simulated(426, 39, [range(6), range(5, 10), range(20, 24)])
options = {"alpha": 0.7, "beta": 0.6, "min_loci": 43, "min_marks": 3}
sizes = first_result(paper, **options).snapshot().coherent.sizes
assert sorted(sizes) == with_numpy(paper, **options)
times = side_by_side(
    {
        "regulens": lambda: first_result(paper, **options),
        "numpy": lambda: with_numpy(paper, **options),
    }
)
report_time("Biclusters, 426 × 39 × 25: first result", times["regulens"], 0.3)
report_ratio("The same, against numpy", times, 3)
move = slider_times("426 × 39 × 25", first_result(paper, **options), 0.05)
report_ratio("The slower move, against numpy from scratch", times | {"regulens": move}, 50)

shared = simulated(426, 39, [range(12)])
report_time(
    "Biclusters, 12 marks shared by half of 426 loci",
    typical(lambda: first_result(shared, **options), 2),
    2,
)
slider_times("5,000 × 5 × 25", first_result(simulated(5000, 5, [range(5)])), 0.3)
for name in ("enhancers", "h1"):
    report_time(
        f"`regulens run {name}.toml`", typical(lambda name=name: run_command(study(name)), 1)
    )
