from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regulens import Biclusters, InputError
from regulens.analyses.biclusters.context import EXPRESSION
from regulens.analyses.project.writing import result_files


@pytest.fixture
def analysis(demo):
    return demo.biclusters


def loci_with(analysis, *marks):
    members = analysis.members
    has_all = members["bicluster"].map(lambda name: {*marks} <= {*name.split("+")})
    return set(members.loc[has_all, "locus"])


def test_frequencies_are_shares_of_the_loci(analysis):
    snapshot = analysis.snapshot()
    (shares, ratios), total = snapshot.frequencies, len(snapshot.tensor.loci)
    marks = snapshot.tensor.marks
    alone = [len(loci_with(analysis, mark)) / total for mark in marks]
    assert shares["in_biclusters"].tolist() == pytest.approx(alone)
    expected = np.full(ratios.shape, np.nan)
    for a, b in permutations(range(len(marks)), 2):
        if both := len(loci_with(analysis, marks[a], marks[b])):
            expected[a, b] = np.log10(both / total / alone[a] / alone[b])
    assert np.isfinite(expected).sum() >= 10
    np.testing.assert_allclose(ratios, expected)


def test_the_priors_ks_test_compares_the_hypergeometric_p_values(analysis, demo_file):
    labels = pd.read_csv(demo_file.with_name("enhancer_labels.tsv"), sep="\t", index_col=0)["label"]
    has_label, samples = labels[analysis.snapshot().tensor.loci["locus"]] == labels.iloc[0], []
    for analysis.use_prior in (False, True):
        own = has_label[analysis.members["locus"]].groupby(analysis.members["bicluster"].to_numpy())
        samples.append(
            stats.hypergeom.sf(own.sum() - 1, len(has_label), has_label.sum(), own.size())
        )
    assert analysis.snapshot().prior_ks_test == pytest.approx(stats.ks_2samp(*samples).pvalue)


def test_an_earlier_result_is_matched_by_its_marks_in_any_order(analysis, saved):
    earlier = analysis.snapshot().described.set_index("marks")["coverage"]
    analysis.permutations = 0
    analysis.compare_with = saved(result_files(analysis)["biclusters.tsv"], "earlier.tsv").path
    analysis.kept = {"kept": {"b,a": 0.1, "a,b": 0.3}}
    assert analysis.snapshot().other_results["kept"].to_dict() == {"a,b": 0.3}
    found = analysis.snapshot().other_results["earlier.tsv"]
    assert len(found) == len(earlier)
    assert found["H3K27ac,H3K4me1"] == pytest.approx(earlier["H3K4me1,H3K27ac"], rel=1e-5)


def test_a_variable_is_correlated_with_expression_over_the_biclusters_medians(analysis):
    snapshot = analysis.snapshot()
    values = snapshot.locus_values.table.set_axis(snapshot.tensor.loci["locus"])
    members = analysis.members
    medians = values.loc[members["locus"]].groupby(members["bicluster"].to_numpy()).median()
    r = stats.pearsonr(medians["DNA methylation"], medians[EXPRESSION]).statistic
    assert analysis.value_correlations.to_numpy().tolist() == [
        ["DNA methylation", len(medians), pytest.approx(r)]
    ]


def test_an_extra_track_is_profiled_by_class_and_changes_no_bicluster(analysis, saved):
    before, loci = analysis.members, analysis.snapshot().tensor.loci
    marked = loci_with(analysis, "H3K4me1")
    rows = loci.loc[loci["locus"].isin(marked), ["chrom", "summit"]].to_numpy()
    track = "".join(f"{chrom}\t{at + 100}\t{at + 300}\t5\n" for chrom, at in rows)
    analysis.update(extra_tracks=[saved(track, "mCG.bedGraph").path], decoys=10)
    classes, covered = analysis.snapshot().class_profiles("mCG", "H3K4me1"), set(before["locus"])
    assert analysis.members["locus"].tolist() == before["locus"].tolist()
    assert {name: (n, means[means > 0].to_dict()) for name, (n, means) in classes.items()} == {
        "with H3K4me1": (len(marked), {200: 5}),
        "without H3K4me1": (len(covered - marked), {}),
        "in no bicluster": (len(loci) - len(covered), {}),
    }
    tests = analysis.value_tests.query("variable == 'mean of mCG' and group == 'with H3K4me1'")
    assert tests[["median", "median_others"]].iloc[0].tolist() == pytest.approx([5 / 25, 0])


def test_a_bed_labels_the_loci_that_it_overlaps(analysis, saved):
    a, b, c = analysis.snapshot().tensor.loci[:3].itertuples()
    rows = [
        (a.chrom, a.end - 1, a.end + 9, "strong"),
        (b.chrom, b.end, b.end + 9, "strong"),  # touches it, and shares no base
        (c.chrom, c.start, c.start + 1, "weak"),
        *[("elsewhere", 0, 9, "far")] * 2,
    ]
    analysis.update(
        labels=saved("".join("\t".join(map(str, r)) + "\n" for r in rows)).path, decoys=5
    )
    for analysis.label, expected in ((None, [0, 2]), ("strong", [0]), ("far", [])):
        snapshot = analysis.snapshot()
        assert np.flatnonzero(snapshot.labelled.has_label).tolist() == expected
        assert len(snapshot.labelled.has_label) == len(snapshot.tensor.loci)
    analysis.label = None
    analysis.labels = analysis.members.query("bicluster == 'H3K4me1+H3K27ac'")[
        ["chrom", "start", "end"]
    ]
    own = analysis.enrichment.query("label != 'real'").set_index("bicluster").loc["H3K4me1+H3K27ac"]
    assert own["n_label"] == own["n_loci"]


def test_a_table_of_labels_may_have_coordinates_and_a_faulty_bed_is_told(analysis, saved):
    snapshot = analysis.snapshot()
    table = snapshot.tensor.loci[["locus", "chrom", "start", "end"]][:3].assign(label=[*"aab"])
    analysis.labels = saved(table.to_csv(index=False)).path
    snapshot = analysis.snapshot()
    assert (snapshot.labelled.label, snapshot.labelled.has_label.sum()) == ("a", 2)
    analysis.labels = saved("chr1\t5\t9\nchr1\t9\t5\n", "labels.bed").path
    with pytest.raises(InputError, match=r"line 2.*before the start"):
        analysis.check()


@pytest.mark.parametrize("name", ["labels", "extra_tracks"])
def test_places_need_loci_with_coordinates(saved, name):
    path = saved("chr1\t5\t9\n", "a.bed").path
    given = {name: path if name == "labels" else [path]}
    with pytest.raises(InputError, match="needs loci with coordinates"):
        Biclusters(signal=np.ones((3, 2, 8)), **given).check()


def test_expression_by_state_is_the_median_near_its_loci(demo):
    analysis = demo.biclusters
    snapshot = analysis.snapshot()
    top = snapshot.described.iloc[0]
    members = analysis.members.query("bicluster == @top.bicluster")["locus"]
    is_member = snapshot.tensor.loci["locus"].isin(members)
    levels = snapshot.locus_values.table[EXPRESSION].to_numpy()[is_member]
    state = ",".join(sorted(top["marks"].split(",")))
    assert snapshot.state_expression[state] == pytest.approx(np.nanmedian(levels))
    analysis.expression = None
    assert analysis.snapshot().state_expression.empty
