"""The shape of the reads within a bin, on simulated fragments."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import dirichlet_multinomial

from regulens import RegionSelection
from regulens.analyses.region_selection import shapes

LENGTH = 10_000_400
CENTRES = np.arange(20_000, LENGTH - 20_000, 40_130)


def test_the_likelihoods_equal_scipys():
    slices = np.array([[0, 0, 0, 0, 0], [9, 1, 0, 0, 2], [30, 28, 35, 31, 29]])
    expected = np.array(
        [
            [dirichlet_multinomial.pmf(row, [each] * 5, row.sum()) for each in shapes._EVENNESS]
            for row in slices
        ]
    )
    np.testing.assert_allclose(shapes._likelihood(slices), expected / expected.max(axis=1)[:, None])


def test_a_shape_decides_nothing_where_the_background_has_it_too():
    random = np.random.default_rng(0)
    slices = random.multinomial(30, random.dirichlet(np.ones(5), 20_000))
    odds, height = shapes.weigh_shapes(slices, np.arange(20_000) % 2, np.arange(20_000))
    assert np.median(odds) == pytest.approx(1, abs=0.05)
    assert height.max() < 1.1


@pytest.fixture
def study(tmp_path):
    """Plant peaks of 200 bp on a patchy background. Return the tracks, and the same as a table."""
    random = np.random.default_rng(0)
    start = np.arange(0, LENGTH, 100)
    chip, control = random.poisson(random.gamma(10, 0.08, (2, len(start))))
    n_reads = random.poisson(8 * random.lognormal(1, 0.7, len(CENTRES)))
    midpoints = np.repeat(CENTRES, n_reads) + random.integers(-100, 100, n_reads.sum())
    chip += np.bincount(midpoints // 100, minlength=len(start))
    table = pd.DataFrame({"chrom": "chr1", "start": start, "end": start + 100})
    tracks = {"Input": tmp_path / "input.bedGraph", "CTCF": tmp_path / "chip.bedGraph"}
    for path, reads in zip(tracks.values(), (control, chip), strict=True):
        table.assign(reads=reads).to_csv(path, sep="\t", header=False, index=False)
    return tracks, table.assign(**{"a:ChIP": chip, "a:Input": control})


def found_and_false(analysis):
    start, end = (analysis.domains[[name]].to_numpy() for name in ("start", "end"))
    overlaps = (start < CENTRES + 100) & (end > CENTRES - 100)
    return overlaps.any(axis=0).mean(), 1 - overlaps.any(axis=1).mean()


def test_slices_find_more_narrow_peaks_than_bins_alone(study):
    tracks, table = study
    analysis = RegionSelection(tracks=tracks)
    by_slice = table["a:ChIP"].to_numpy()[:100_000].reshape(-1, 5, 2).sum(axis=2)
    np.testing.assert_allclose(analysis.snapshot().slices, [*by_slice, [0] * 5], rtol=1e-3)
    found, false = found_and_false(analysis)
    assert found > found_and_false(RegionSelection(signal=table, bin_size=1000))[0] + 0.05
    assert false < 0.02
