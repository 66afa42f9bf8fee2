"""Motif rules on real sequences, with no setting given: known answers, and confounded nulls."""

import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from regulens import MotifRules, load_project
from regulens.data.sequences.chromosomes import chromosomes
from regulens.data.source import Source


def fasta(path):
    records = (r.split("\n", 1) for r in gzip.decompress(path.read_bytes()).decode().split(">")[1:])
    return {header.split()[0]: bases.replace("\n", "").upper() for header, bases in records}


def first_three(analysis, group):
    """Return the left sides of a group's first three findings, as one text."""
    findings = analysis.findings
    return " | ".join(findings.loc[findings["consequent"] == group, "antecedent"].head(3)).upper()


@pytest.fixture(scope="module")
def peaks(shared):
    return {name: fasta(shared / f"data/peaks/{name}.fa.gz") for name in ("heart", "limb")}


def test_the_atlas_leads_with_what_is_specific_and_reports_breadth_as_breadth(shared):
    findings = load_project(shared / "studies/worm_atlas.toml").motif_rules.findings
    assert findings["rule"][0] == "hlh-2::hlh-4 -> ADL"
    assert findings["rule"][1] == "ceh-38 -> broad expression"
    assert (findings["antecedent"] == "ceh-38").sum() <= 3
    assert "ttx-3::ceh-10_AIY-motif -> AIY" in findings["rule"].tolist()  # with a lift below 1


def test_the_worm_study_is_an_e_box_and_little_else(shared):
    findings = load_project(shared / "studies/worm.toml").motif_rules.findings
    assert findings["rule"][0] == "hlh-2::hlh-4 -> ADL"
    assert findings["n_similar"][0] >= 5
    assert len(findings) <= 6


def test_yeast_clusters_show_their_factors_and_no_family_of_promoters(shared):
    analysis = load_project(shared / "studies/yeast_clusters.toml").motif_rules
    leads = analysis.findings.drop_duplicates("consequent").set_index("consequent")["antecedent"]
    factors = leads[["k30", "k7", "k12", "k9"]].str.split(r"[ \[]").str[0]
    assert factors.tolist() == ["MBP1::SWI6", "RAP1", "GCN4", "RPN4"]
    assert not {"k39", "k11"} & set(leads.index)
    analysis.adjust_for = ["gc", "length"]
    assert {"k39", "k11"} <= set(analysis.findings["consequent"])


def test_heat_shock_gives_the_stress_element_and_rrpe_before_pac_only(shared):
    analysis = load_project(shared / "studies/heat_shock.toml").motif_rules
    assert analysis.composition["consequent"].tolist() == ["up", "down"]
    assert "copies of MSN" in analysis.findings.query("consequent == 'up'")["reads_as"].iloc[0]
    assert first_three(analysis, "down").startswith("SFP1 >")
    assert not {"TOD6 > SFP1", "DOT6 > SFP1"} & set(analysis.rules["antecedent"])

    # The screen of pairs loses nothing that testing them all would list.
    analysis.fdr = 0.25
    screened = analysis.rules.set_index("rule")
    analysis.prune = "none"
    listed = analysis.rules.query(
        "not (q_added > 0.25 or q_order > 0.25 or q_layout > 0.25)"
    ).set_index("rule")
    assert screened["p_added"].notna().sum() > 200
    pd.testing.assert_frame_equal(
        screened.loc[:, :"significant"], listed.loc[:, :"significant"], check_like=True
    )


def test_yeast_gene_sets_give_their_own_factors(shared):
    analysis = load_project(shared / "studies/heat_shock.toml").motif_rules
    analysis.groups = shared / "data/yeast/gene_sets.gmt.gz"
    assert "MBP1" in first_three(analysis, "Spellman_G1")
    assert "MCM1" in first_three(analysis, "Spellman_G2_M")
    assert "RAP1" in first_three(analysis, "ribosomal_protein")
    biogenesis = first_three(analysis, "ribosome_biogenesis")
    assert "SFP1" in biogenesis
    assert "TOD6" in biogenesis or "DOT6" in biogenesis


def test_single_cells_of_blood_run_with_human_promoters(shared):
    analysis = MotifRules(
        promoters=shared / "data/human/promoters_250.fa.gz",
        motifs="jaspar:vertebrates",
        expression=shared / "data/human/pbmc.h5ad",
        group_by="bulk_labels",
    )
    assert any("700 cells" in notice and ".raw" in notice for notice in analysis.notices)
    assert "CD19+ B" in set(analysis.rules["consequent"])


def test_heart_against_limb_is_a_short_list_with_one_gata(shared):
    analysis = load_project(shared / "studies/heart_limb.toml").motif_rules
    assert len(analysis.findings) <= 30
    assert analysis.findings["antecedent"].str.contains("gata", case=False).sum() == 1
    assert all(factor in first_three(analysis, "heart") for factor in ("GATA", "MEF2"))
    assert first_three(analysis, "limb") == "CDX1 | HOXC13 | TWIST1"
    assert not analysis.rules["antecedent"].str.contains(" > ").any()


def test_oct4_peaks_alone_give_oct4_first_and_central_and_its_half_sites_no_gap(shared):
    analysis = MotifRules(peaks=shared / "data/peaks/oct4.fa.gz", motifs="jaspar:vertebrates")
    assert analysis.findings["rule"][0] == "Pou5f1::Sox2 -> oct4"
    assert analysis.findings["rule"][:4].str.contains("ESRR", case=False).any()  # a known partner
    near_centre = analysis.evaluate("Pou5f1::Sox2[0:50] -> oct4")
    assert near_centre["n_both"][0] > 0.6 * analysis.findings["n_both"][0]
    analysis.motifs = ["YWTTGTY", "ATGYWAA"]
    spaced = analysis.findings.query("p_layout.notna()")[["antecedent", "n_both"]]
    assert spaced.to_numpy().tolist() == [["YWTTGTY[fwd] >[0:0] ATGYWAA[fwd]", 50]]
    analysis.peaks = shared / "data/peaks/limb.fa.gz"
    spaced = analysis.rules.query("p_layout.notna()")
    assert not spaced["antecedent"].str.contains("ATGYWAA").any()  # repeats space YWTTGTY alone


def random_peak_studies(genome, motifs, n_peaks):
    """Against their own shuffles, these would give the genome's common words at p below 1e-10."""
    places = pd.DataFrame(
        (chrom, start, start + 200)
        for chrom, bases in chromosomes(Source(genome))
        for start in range(500, len(bases) - 700, 500)
    ).set_axis(["chrom", "start", "end"], axis=1)
    for seed in range(20):
        peaks = places.sample(n_peaks, random_state=seed)
        yield MotifRules(peaks=peaks, genome=genome, motifs=motifs, min_lift=0, min_support=1)


@pytest.mark.slow
def test_random_places_of_the_worm_genome_alone_give_nothing(shared):
    studies = random_peak_studies(shared / "data/worm/genome_slice.fa.gz", "jaspar:nematodes", 200)
    assert sum(not study.findings.empty for study in studies) <= 2


@pytest.mark.slow
def test_random_places_of_the_yeast_genome_alone_give_even_p_values(shared):
    studies = random_peak_studies(shared / "data/yeast/sacCer3.fa.gz", "jaspar:fungi", 1000)
    rules = pd.concat(study.rules for study in studies)
    p_values = rules.loc[~rules["antecedent"].str.contains("[&>]"), "p_value"]
    assert 0.03 < (p_values < 0.05).mean() < 0.06
    assert (p_values < 0.01).mean() < 0.015
    assert p_values.min() > 0.05 / len(p_values)


def test_peaks_that_differ_only_in_width_give_nothing(peaks):
    whole = {name: bases[:300] for name, bases in peaks["heart"].items() if len(bases) >= 300}
    is_cut = pd.Series(np.random.default_rng(0).random(len(whole)) < 0.4, index=list(whole))
    analysis = MotifRules(
        promoters={name: bases[:240] if is_cut[name] else bases for name, bases in whole.items()},
        motifs="jaspar:vertebrates",
        expression=pd.DataFrame({"cut": is_cut, "whole": ~is_cut}),
    )
    assert not analysis.rules["significant"].any()
    analysis.adjust_for = []
    assert analysis.rules["significant"].sum() > 50


def count_runs_with_a_rule(analysis, genes, logits):
    """Draw labels with these logits twenty times, and count the runs with a significant rule."""
    random, count = np.random.default_rng(0), 0
    for _ in range(20):
        analysis.expression = pd.DataFrame({"x": random.random(len(genes)) < expit(logits)}, genes)
        count += analysis.rules["significant"].any()
    analysis.adjust_for = []
    assert analysis.rules["significant"].sum() > 30
    return count


def test_labels_that_follow_the_gc_of_scrambled_promoters_give_nothing(shared):
    random = np.random.default_rng(0)
    real = list(fasta(shared / "data/worm/promoters_500.fa.gz").items())[:4000]
    scrambled = {gene: "".join(random.permutation(list(bases))) for gene, bases in real}
    gc = np.array([bases.count("G") + bases.count("C") for bases in scrambled.values()])
    analysis = MotifRules(promoters=scrambled, motifs=shared / "data/worm/motifs.meme")
    assert count_runs_with_a_rule(analysis, list(scrambled), 2 * (gc - gc.mean()) / gc.std()) <= 2


def test_labels_that_follow_the_cpg_of_human_promoters_give_nothing(shared):
    promoters = dict(list(fasta(shared / "data/human/promoters_250.fa.gz").items())[::2])
    ratio = np.array(
        [s.count("CG") / (s.count("C") * s.count("G") + 1) for s in promoters.values()]
    )
    analysis = MotifRules(promoters=promoters, motifs="jaspar:vertebrates")
    logits = 2 * (ratio - ratio.mean()) / ratio.std()
    assert count_runs_with_a_rule(analysis, list(promoters), logits) <= 2
