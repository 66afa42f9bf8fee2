import pandas as pd
import pytest

from regulens import InputError, MotifRules
from regulens.data.genes.models import model_notices, read_transcripts
from regulens.data.genes.names import read_gene_sets, read_names
from regulens.data.sequences.fasta import read_promoters
from regulens.data.source import Source

COLUMNS = ["gene", "name", "strand", "start", "end"]


def gff(*rows):
    return "".join("1\t{}\t{}\t{}\t{}\t.\t{}\t.\t{}\n".format(*row) for row in rows)


TAIR = [
    ("TAIR10", "gene", 31, 99, "+", "ID=AT1G01010;Name=AT1G01010"),
    ("TAIR10", "mRNA", 31, 99, "+", "ID=AT1G01010.1;Parent=AT1G01010"),
    ("TAIR10", "exon", 31, 99, "+", "Parent=AT1G01010.1"),
    ("TAIR10", "CDS", 41, 70, "+", "Parent=AT1G01010.1,AT1G01010.1-Protein;"),
]
PROTEIN = ("TAIR10", "protein", 41, 70, "+", "ID=AT1G01010.1-Protein;Derives_from=AT1G01010.1")
WORMBASE = gff(
    ("interpolated_pmap_position", "gene", 1, 5000, ".", "ID=gmap:spe-13;status=uncloned"),
    ("WormBase", "gene", 101, 200, "+", "ID=Gene:WBGene00000001;locus=aap-1"),
    ("WormBase", "mRNA", 101, 200, "+", "ID=Transcript:T1.1;Parent=Gene:WBGene00000001"),
    ("WormBase", "CDS", 111, 200, "+", "ID=CDS:T1;Parent=Transcript:T1.1"),
    ("WormBase", "gene", 301, 400, "-", "ID=Gene:WBGene00000002"),
    ("history", "CDS", 91, 200, "+", "ID=CDS:T1:wp100"),
    ("history", "pseudogenic_transcript", 501, 600, "+", "ID=Pseudogene:T2:wp90"),
    ("history", "exon", 501, 600, "+", "Parent=Pseudogene:T2:wp90"),
    ("Genefinder", "CDS", 701, 800, "+", "ID=CDS:T3.gc1"),
    ("landmark", "gene", 101, 200, "+", "Locus=aap-1"),
)


@pytest.mark.parametrize("rows", [TAIR, [PROTEIN, *TAIR], [*TAIR, PROTEIN]])
def test_a_protein_is_no_gene(saved, rows):
    found = read_transcripts(saved(gff(*rows)))
    assert found[["gene", "start", "coding_start"]].to_numpy().tolist() == [["AT1G01010", 30, 40]]


def test_wormbase_gives_only_its_genes_and_counts_the_rest(saved):
    found = read_transcripts(saved(WORMBASE))
    assert found["gene"].tolist() == ["WBGene00000001", "WBGene00000002"]
    assert model_notices(found) == (
        "input.txt: left out 1 record with no strand (gmap:spe-13).",
        "input.txt: left out 1 record with no id (1:101-200).",
        "input.txt: left out 3 records with no gene"
        " (CDS:T1:wp100, Pseudogene:T2:wp90, CDS:T3.gc1).",
    )


def test_where_hardly_any_gene_is_declared_each_cds_is_one(saved):
    rows = [("Prodigal", "CDS", 10 * i, 10 * i + 5, "+", f"ID=b{i}") for i in range(1, 21)]
    rows += [("Aragorn", "gene", 1, 9, "+", "ID=t"), ("Aragorn", "exon", 1, 9, "+", "Parent=t")]
    assert len(read_transcripts(saved(gff(*rows)))) == 21


FORMS = {
    "GTF": '1\tStringTie\texon\t11\t40\t.\t{1}\t.\tgene_id "{0}"; transcript_id "{0}.1";\n',
    "BED": "1\t10\t40\t{0}\t0\t{1}\n",
    "genePred": "{0}\t1\t{1}\t10\t40\t10\t10\t1\t10,\t40,\n",
}


@pytest.mark.parametrize(
    ("form", "strand"), [("GTF", "."), ("GTF", "?"), ("BED", "."), ("genePred", ".")]
)
def test_a_few_records_without_a_strand_are_counted(saved, form, strand):
    found = read_transcripts(saved(FORMS[form].format("a", "+") + FORMS[form].format("b", strand)))
    assert found["gene"].tolist() == ["a"]
    assert "1 record with no strand (b)" in model_notices(found)[0]


@pytest.mark.parametrize(
    ("strands", "message"), [("+..", "line 2: b has no strand"), ("++x", "line 3: .* not 'x'")]
)
@pytest.mark.parametrize("form", ["GTF", "BED"])
def test_damage_or_mostly_unusable_records_stop_the_file(saved, form, strands, message):
    with pytest.raises(InputError, match=message):
        read_transcripts(saved("".join(map(FORMS[form].format, "abc", strands))))


PLAIN = {"chrom": 1, "start": [10, 50], "end": [40, 90], "strand": ["+", "-"]}
IDS, NAMES = ["g1", "g2"], ["A", "B"]
PARSED = {"end": [40, 90], "strand": ["+", "-"], "gene_id": IDS, "gene_name": NAMES}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(PLAIN | {"gene": IDS, "name": NAMES}),
        pd.DataFrame(PLAIN | {"symbol": NAMES}, index=IDS),
        pd.DataFrame(PARSED | {"seqname": "1", "feature": "exon", "start": [11, 51]}),
        pd.DataFrame(PARSED | {"Chromosome": "1", "Feature": "exon", "Start": [10, 50]}),
    ],
    ids=["plain", "indexed", "gtfparse", "PyRanges"],
)
def test_gene_models_can_be_a_dataframe(frame):
    found = read_transcripts(Source(frame))[COLUMNS].to_numpy().tolist()
    assert found == [["g1", "A", "+", 10, 40], ["g2", "B", "-", 50, 90]]


def test_a_table_from_biomart_gives_ids_and_names(saved):
    header = (
        "Gene stable ID,Gene name,Chromosome/scaffold name,Gene start (bp),Gene end (bp),Strand"
    )
    found = read_transcripts(saved(f"{header}\ng1,A,1,11,40,1\ng2,,1,51,90,-1\n"))
    assert found[COLUMNS].to_numpy().tolist() == [
        ["g1", "A", "+", 10, 40],
        ["g2", "g2", "-", 50, 90],
    ]


def test_promoters_are_cut_at_the_coding_starts_of_a_dataframe(saved):
    genes = {"gene": ["a", "b", "c"], "strand": ["+", "+", "."], "coding_start": [20, 60, None]}
    rules = MotifRules(
        genome=saved(">1\n" + "ACGT" * 30),
        genes=pd.DataFrame(genes).assign(chrom="1", start=10, end=90, coding_end=80),
        expression=pd.DataFrame({"gut": [0, 1], "skin": [1, 0]}, index=["a", "b"]),
        motifs=["ACGTA"],
        promoter_length=10,
    )
    snapshot = rules.snapshot()
    assert snapshot.sequences.loci["end"].tolist() == [20, 60]
    assert any("1 record with no strand (c)" in notice for notice in snapshot.notices)


def test_a_sequence_that_biomart_lacks_is_counted(saved):
    promoters = read_promoters(saved(">a\nACGT\n>b\nSequence unavailable\n"))
    assert promoters.genes.tolist() == ["a"]
    assert "1 empty record (b)" in promoters.notices[0]


LISTS = {
    "write.table": '"x"\n"1" "TP53"\n"2" "EGFR"\n',
    "without quotes": "x\n1 TP53\n2 EGFR\n",
    "without row names": '"x"\n"TP53"\n"EGFR"\n',
    "write.csv": '"","x"\n"1","TP53"\n"2","EGFR"\n',
    "a subset of rows": '"V1"\n"7" "TP53"\n"31" "EGFR"\n',
    "a column of genes": '"gene"\n"7" "TP53"\n"31" "EGFR"\n',
    "a data frame": '"p" "symbol"\n"1" 0.1 "TP53"\n"2" 0.2 "EGFR"\n',
    "DESeq2": '"","baseMean","padj"\n"TP53",5.5,0.01\n"EGFR",7.5,NA\n',
    "a named vector": '"x"\n"TP53" 1.5\n"EGFR" 2.5\n',
    "print": '[1] "TP53"\n[2] "EGFR"\n',
    "dput": 'c("TP53", "EGFR")\n',
    "pandas": ",0\n0,TP53\n1,EGFR\n",
    "Python": "['TP53', 'EGFR']\n",
    "one line": "TP53 EGFR\n",
}


@pytest.mark.parametrize("form", LISTS)
def test_a_list_as_r_or_python_writes_it(saved, form):
    assert read_names(saved(LISTS[form])) == ["TP53", "EGFR"]


def test_a_name_on_a_line_of_its_own_may_hold_a_space(saved):
    assert read_names(saved("Rpd3\nHda1 (YNL021W)\n")) == ["Rpd3", "Hda1 (YNL021W)"]


def test_a_title_is_no_term(saved):
    assert read_gene_sets(saved("My sets\t\t\nwnt\t\tAPC\n")) == {"wnt": ["APC"]}


def gtf_rows():
    """Give two genes of two transcripts each, whose rows lie together."""
    for gene, strand in (("a", "+"), ("b", "-")):
        for number, note in ((1, ""), (10, ' tag "cds_start_NF";')):
            ids = f'gene_id "{gene}"; gene_version "1"; transcript_id "t{number}";'
            yield "sim", "transcript", number, 400, strand, ids
            for start in (100, 300, 200):
                yield "sim", "exon", start, start + 50 + number, strand, ids
                yield "sim", "CDS", start + number, start + 40 + number, strand, ids + note
            yield "sim", "start_codon", 1, 3, strand, ids
            yield "sim", "five_prime_utr", 5, 9, strand, ids


def test_a_gtf_gives_the_same_transcripts_whether_or_not_their_rows_lie_together(saved):
    together = read_transcripts(saved(gff(*gtf_rows())))
    apart = read_transcripts(saved(gff(*sorted(gtf_rows(), key=lambda row: row[1:3]))))
    assert together["coding_start"].fillna(0).tolist() == [100, 0, 100, 0]
    assert together["exons"][0] == (99, 151, 199, 251, 299, 351)
    pd.testing.assert_frame_equal(
        together, apart.sort_values(["gene", "end"], ignore_index=True), check_like=True
    )


@pytest.mark.parametrize("span", [("x", 9), (0, 9), (9, 8), (9, 10**12)])
def test_a_faulty_position_within_a_transcript_names_its_line(saved, span):
    rows = list(gtf_rows())
    rows[3] = ("sim", "exon", *span, *rows[3][4:])
    with pytest.raises(InputError, match="line 4: "):
        read_transcripts(saved(gff(*rows)))
