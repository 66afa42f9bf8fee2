"""Genes, tracks and motifs as other programs write them, each with its known answer."""

import pytest

from regulens import MotifRules, load_project
from regulens.data.genes.models import read_transcripts
from regulens.data.sequences.genome import cut_promoters
from regulens.data.source import Source


@pytest.fixture
def case(shared):
    return lambda name: load_project(shared / "cases" / name / "project.toml")


@pytest.mark.parametrize(
    ("name", "setting", "file"),
    [
        ("fasta-header-decorations", "promoters", "promoters.fa"),
        ("fasta-header-decorations", "promoters", "name_only.fa"),
        ("fasta-header-decorations", "promoters", "biomart.fa"),
        ("fasta-header-decorations", "promoters", "ucsc.fa"),
        ("motif-matrices-refused", "motifs", "uneven.pfm"),
        ("motif-matrices-refused", "motifs", "lettered.txt"),
        ("one-unstranded-transcript", "genes", "merged.gtf"),
        ("r-gene-list", "extra_consequents", "hits.txt"),
        ("versioned-ids-and-symbols", "expression", "atlas.gct"),
        ("versioned-ids-and-symbols", "expression", "by_symbol.tsv"),
    ],
)
def test_the_planted_rule_is_found(case, shared, name, setting, file):
    analysis = case(name).motif_rules
    setattr(analysis, setting, shared / "cases" / name / file)
    consequent = "hits.txt" if name == "r-gene-list" else "gut"
    rules = analysis.rules
    (rule,) = rules.loc[rules["consequent"] == consequent].itertuples()
    assert (rule.n, rule.n_both, rule.significant) == (40, 20, True)


def test_the_unstranded_transcript_is_counted(case):
    notices = case("one-unstranded-transcript").motif_rules.snapshot().notices
    assert any("1 record with no strand" in notice for notice in notices)


def test_the_control_of_macs_is_not_averaged_in(case):
    values = case("macs-control-averaged-in").biclusters.snapshot().locus_values.table
    assert set(values["mean of H3K9ac"]) == {10}


def test_every_nearest_gene_of_wormbase_is_a_live_one(case):
    snapshot = case("wormbase-retired-cds-as-genes").biclusters.snapshot()
    assert snapshot.tensor.loci["gene"].str.startswith("WBGene").all()
    assert snapshot.locus_values.table.notna().all(axis=None)
    assert any("records with no gene" in notice for notice in snapshot.notices)


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ("annotation/hg19.refGene.txt.gz", "transcription"),
        ("annotation/mm9.refGene.txt.gz", "transcription"),
        ("worm/genome_slice.gff3.gz", "translation"),
        ("yeast/sacCer3.gff3.gz", "translation"),
    ],
)
def test_the_gene_models_decide_where_a_promoter_ends(shared, saved, models, expected):
    genes = Source(shared / "data" / models)
    coding = read_transcripts(genes).dropna(subset="coding_start")
    first = coding.loc[coding["chrom"] == coding["chrom"].iloc[0]].sort_values("end").iloc[0]
    genome = saved(f">{first['chrom']}\n{'ACGT' * (first['end'] // 4 + 100_000)}\n", "genome.fa")
    promoters = cut_promoters(genome, genes, 100, MotifRules().anchor)
    assert promoters.anchor == expected
    assert promoters.loci.equals(cut_promoters(genome, genes, 100, expected).loci)
    is_noted = any("end at the start of transcription" in each for each in promoters.notices)
    assert is_noted == (expected == "transcription")
