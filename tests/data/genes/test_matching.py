import pandas as pd
import pytest

from regulens import InputError, MotifRules
from regulens.data.genes.matching import match_genes, match_sets
from regulens.data.sequences.fasta import read_promoters

SIDES = ("data/list.txt", "the promoters")
ONE, TWO = "ENSG00000000001", "ENSG00000000002"
FLY = {"FBgn0260632": "dl", "FBgn0000463": "Dl", "FBgn0004647": "N"}


def matched(words, ids, names=None):
    """The ids that each word stands for."""
    matches = match_genes(words, ids, names, sides=SIDES)
    return [matches.ids[matches.gene[matches.word == row]].tolist() for row in range(len(words))]


@pytest.mark.parametrize(
    ("word", "gene"),
    [
        (ONE, ONE),
        (f"{ONE}.7", ONE),
        (ONE, f"{ONE}.7"),
        (f"{ONE}.6", f"{ONE}.7_2"),
        ("TP53", ONE),
        ("TP53", f"{ONE}.7"),
        (f"{ONE}.7", "TP53"),
        ("Tp53", ONE),
        ("TP53|7157", ONE),
        ("7157", "TP53|7157"),
        (f"gene:{ONE}", ONE),
        ("NM_000546", "NM_000546.6"),
        ("At1g01010", "AT1G01010"),
    ],
)
def test_a_gene_is_found_however_it_is_spelled(word, gene):
    assert matched([word, "other"], [TWO, gene], {ONE: "TP53"}) == [[gene], []]


@pytest.mark.parametrize(("word", "gene"), [("Y74C9A.6", "Y74C9A.3"), ("AC012345.1", "AC012345.2")])
def test_the_number_of_a_gene_is_no_version(word, gene):
    assert matched([word, "a"], [gene, "a"]) == [[], ["a"]]


def test_letter_case_is_ignored_only_where_that_is_unambiguous():
    dorsal, delta, notch = FLY
    assert matched(["dl", "Dl", "DL", "n"], FLY, FLY) == [[dorsal], [delta], [], [notch]]
    assert matched(["dl", "N"], [delta, notch], FLY) == [[], [notch]]
    assert matched(["dl", "Dl"], ["Dl"]) == [[], ["Dl"]]


def test_a_shared_name_lists_its_genes_but_gives_its_row_to_none():
    matches = match_genes(["Y_RNA", "c"], "abc", {"a": "Y_RNA", "b": "Y_RNA"}, sides=SIDES)
    assert matches.is_listed.all()
    assert matches.rows.tolist() == [-1, -1, 1]
    assert "more than one gene, and so no row of a table: 1 (Y_RNA)" in matches.notice


def test_an_id_takes_the_row_before_a_name_and_ids_may_repeat_or_be_missing():
    matches = match_genes(["TP53", ONE], [ONE, None, TWO, ONE], {ONE: "TP53"}, sides=SIDES)
    aligned = matches.aligned(pd.DataFrame({"level": [1, 2]}))
    assert aligned["level"].fillna(0).tolist() == [2, 0, 0, 2]


def test_matches_are_counted_and_none_is_a_fault():
    notice = match_genes([f"{ONE}.1", TWO, "x"], [ONE, TWO], sides=SIDES).notice
    assert notice.startswith("list.txt: matched 2 of 3 genes to the promoters")
    assert notice.endswith("Not matched: 1 (x).")
    with pytest.raises(InputError, match=f"no gene in common.*TP53, BRCA1; the second has {ONE}"):
        match_genes(["TP53", "BRCA1"], [ONE], sides=SIDES)


def test_many_sets_are_matched_at_once():
    sets = {"a": ["dl", "FBgn0260632", "x"], "b": [], "c": ["Dl", "n"]}
    membership, _ = match_sets(sets, FLY, FLY, sides=SIDES)
    assert membership.toarray().tolist() == [[1, 0, 0], [0, 0, 0], [0, 1, 1]]


@pytest.mark.parametrize(
    "header",
    [
        "{}::chr1:0-60(+)",
        "{}::chr1:0-60",
        "{}(-)",
        "{}|ENST00000000009",
        "ENST00000000009|{}|1",
        "{}_up_1000_chr6_cox_hap2_1001_r chr6_cox_hap2:1001-2000",
        "hg38_ncbiRefSeqCurated_{} range=chr1:1-60 5'pad=0",
    ],
)
def test_the_gene_is_found_in_a_fasta_header(saved, header):
    fasta = saved("".join(f">{header.format(gene)}\nACGT\n" for gene in (ONE, TWO)))
    assert read_promoters(fasta).genes.tolist() == [ONE, TWO]


@pytest.mark.parametrize("words", [[ONE, TWO], [f"{ONE}.3", f"{TWO}.1"], ["TP53", "EGFR"]])
def test_a_gene_with_a_record_for_each_transcript_has_its_first(saved, words):
    headers = [f"{ONE}|ENST00000000001|TP53", f"{ONE}|ENST00000000002|TP53", f"{TWO}|EGFR"]
    promoters = read_promoters(saved("".join(f">{header}\nACGT\n" for header in headers)))
    assert match_genes(words, promoters.genes, promoters.names, sides=SIDES).rows.tolist() == [
        0,
        -1,
        1,
    ]
    assert "1 further record" in promoters.notices[0]


@pytest.mark.parametrize("rows", [[f"{TWO}.7", f"{ONE}.2"], ["EGFR", "TP53"]])
def test_expression_is_matched_to_the_gene_models(saved, rows):
    gtf = '1\t.\texon\t{}\t{}\t.\t+\t.\tgene_id "{}"; gene_name "{}";\n'
    rules = MotifRules(
        genome=saved(">1\n" + "AAGCCGCGGACCAA" + "T" * 30, "genome.fa"),
        genes=saved(gtf.format(15, 20, ONE, "TP53") + gtf.format(35, 40, TWO, "EGFR"), "a.gtf"),
        expression=pd.DataFrame({"gut": [0, 1], "skin": [1, 0]}, index=rows),
        motifs=["GCCGCGGACC"],
        anchor="transcription",
        promoter_length=14,
    )
    study = rules.snapshot().study
    assert dict(zip(study.genes, study.expressed[:, 0], strict=True)) == {ONE: True, TWO: False}
    assert any("matched 2 of 2 genes" in notice for notice in study.notices)
