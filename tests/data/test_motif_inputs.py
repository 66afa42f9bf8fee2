import numpy as np
import pandas as pd
import pytest

from regulens import InputError
from regulens.data.genes.models import read_transcripts
from regulens.data.motifs.jaspar import jaspar_motifs
from regulens.data.motifs.motif import motif_labels
from regulens.data.motifs.reader import read_motifs
from regulens.data.motifs.sites import read_sites
from regulens.data.sequences.chromosomes import chromosomes
from regulens.data.sequences.fasta import read_promoters
from regulens.data.sequences.genome import cut_promoters
from regulens.data.source import Source

JASPAR = ">M1 one\nA [ 9 0 ]\nC [ 3 0 ]\nG [ 0 6 ]\nT [ 0 6 ]"
MEME = "MEME version 4\n\nMOTIF M1 one\nletter-probability matrix: {}\n0.75 0.25 0 0\n0 0 .5 .5"


def bases(promoters):
    text = "".join("ACGTN"[code] for code in promoters.codes)
    spans = zip(promoters.genes, promoters.offsets, promoters.lengths, strict=False)
    return {gene: text[start : start + length] for gene, start, length in spans}


@pytest.mark.parametrize("header", ["alength= 4 w= 2 nsites= 12 E= 0", "nsites= 12.0"])
def test_meme_gives_the_counts_of_jaspar(saved, header):
    (meme,), (jaspar,) = read_motifs(saved(MEME.format(header))), read_motifs(saved(JASPAR))
    assert (meme.id, meme.name) == (jaspar.id, jaspar.name) == ("M1", "one")
    np.testing.assert_allclose(meme.counts, jaspar.counts)


def test_two_motifs_of_one_factor_stay_two_and_have_their_ids_beside_the_name(saved):
    motifs = read_motifs(saved(f"{JASPAR}\n{JASPAR.replace('M1', 'M2')}"))
    assert motif_labels([m.id for m in motifs], [m.name for m in motifs]) == [
        "one (M1)",
        "one (M2)",
    ]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_motifs, MEME.format("w= 3"), "line 4: the matrix is cut short"),
        (read_motifs, JASPAR.replace("3 0", "3 x"), "line 3: expected numbers"),
        (
            read_motifs,
            f"{JASPAR}\n{JASPAR.replace('9', '8')}",
            "line 6: two motifs have the id 'M1'",
        ),
        (read_motifs, "gene\tADL\n", "holds no motif"),
        (read_promoters, ">a\nACGT\nACQT\n", "line 3: 'Q' is not a DNA base"),
        (read_promoters, ">a\nACGT\n>a\nTTTT\n", "line 3: 'a' has a second, different"),
        (read_promoters, "ACGT\n", "line 1: expected FASTA"),
    ],
)
def test_a_faulty_file_names_the_line_and_cause(saved, read, text, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        read(saved(text))


def test_fasta_keeps_positions_and_counts_what_it_leaves_out(saved):
    promoters = read_promoters(saved(">a note\r\ngat\r\nKAG\r\n\r\n>empty\r\n>b\r\nAC"))
    assert bases(promoters) == {"a": "GATNAG", "b": "AC"}
    assert bases(promoters.cut_to(3)) == {"a": "NAG", "b": "AC"}
    assert "1 empty record (empty)" in promoters.notices[0]


def test_fimo_positions_become_distances_from_the_sot(saved):
    header = "motif_id\tmotif_alt_id\tsequence_name\tstart\tstop\tstrand\tscore\tp-value\n"
    fimo = saved(f"{header}M1\tone\tg\t91\t98\t-\t9\t1e-5\n\n# FIMO (Find Individual Motif)\n")
    given = read_sites(fimo, None, 100)
    assert (given.sites.start[0], given.sites.end[0], given.motif_names) == (2, 10, ["one"])
    promoters = read_promoters(saved(">g\n" + "A" * 120, "p.fa"))
    assert read_sites(fimo, promoters, None).sites.start[0] == 22


GENOME = ">chr1\nAAAACCCCGGGGTTTTACGTACGTAACCGGTT\n"
GFF = """\
1\t.\tgene\t9\t16\t.\t+\t.\tID=gene:up
1\t.\tmRNA\t9\t16\t.\t+\t.\tID=t1;Parent=gene:up
1\t.\texon\t9\t16\t.\t+\t.\tParent=t1
1\t.\tCDS\t11\t16\t.\t+\t0\tParent=t1
1\t.\tmRNA\t17\t26\t.\t-\t.\tID=t2;Parent=down
1\t.\texon\t17\t26\t.\t-\t.\tParent=t2
1\t.\tCDS\t17\t24\t.\t-\t0\tParent=t2
"""
GTF = "".join(
    f'1\t.\t{kind}\t{start}\t{end}\t.\t{strand}\t.\tgene_id "{gene}"; transcript_id "{gene}.1";\n'
    for kind, start, end, strand, gene in (
        ("exon", 9, 16, "+", "up"),
        ("CDS", 11, 16, "+", "up"),
        ("exon", 17, 26, "-", "down"),
        ("CDS", 17, 24, "-", "down"),
    )
)
BED = "track name=x\n1\t8\t16\tup\t0\t+\t10\t16\n1\t16\t26\tdown\t0\t-\t16\t24\n"
REFGENE = (
    "0\tNM_1\t1\t+\t8\t16\t10\t16\t1\t8,\t16,\t0\tup\n"
    "0\tNM_2\t1\t-\t16\t26\t16\t24\t1\t16,\t26,\t0\tdown\n"
)


@pytest.mark.parametrize("genes", [GFF, GTF, BED, REFGENE])
@pytest.mark.parametrize(
    ("anchor", "expected"),
    [
        ("translation", {"up": "CCGG", "down": "GGTT"}),
        ("transcription", {"up": "CCCC", "down": "CCGG"}),
    ],
)
def test_every_gene_format_gives_the_same_promoters(saved, genes, anchor, expected):
    promoters = cut_promoters(saved(GENOME, "genome.fa"), saved(genes), 4, anchor)
    assert bases(promoters) == expected
    assert "1 = chr1" in promoters.notices[0]


def test_promoters_are_cut_once_for_the_same_files_and_settings(saved, monkeypatch):
    def cut(genome=GENOME, genes=BED, length=4, anchor="translation"):
        return cut_promoters(saved(genome, "genome.fa"), saved(genes), length, anchor)

    first = cut()
    for change in (
        {"genome": GENOME.replace("G", "C")},
        {"genes": BED.replace("\t10\t", "\t12\t")},
        {"length": 3},
        {"anchor": "transcription"},
    ):
        assert bases(cut(**change)) != bases(first)
    monkeypatch.delattr("regulens.data.sequences.genome.read_transcripts")
    again = cut()
    assert (bases(again), again.notices) == (bases(first), first.notices)
    pd.testing.assert_frame_equal(again.loci, first.loci)


@pytest.mark.parametrize("block", [1, 7, 1000])
def test_a_genome_reads_the_same_wherever_its_blocks_end(saved, monkeypatch, block):
    monkeypatch.setattr("regulens.data.source._BLOCK", block)
    text = "; a note\n\n>one a>b\nACGT\nac gt\n\n>two\n>three\nNNAC\nGT"
    assert list(chromosomes(saved(text))) == [("one", "ACGTacgt"), ("two", ""), ("three", "NNACGT")]
    with pytest.raises(InputError, match="line 11: '>' is not a DNA base"):
        list(chromosomes(saved(text + "\nA>C\n")))


def test_genes_on_other_chromosomes_show_names_from_both(saved):
    with pytest.raises(InputError, match=r"on scaffold_9.*chr1"):
        cut_promoters(saved(GENOME, "g.fa"), saved("scaffold_9\t1\t5\tg\t0\t+\n"), 4, "translation")


def test_a_matrix_in_memory_is_read_by_the_names_of_its_bases():
    frame = pd.DataFrame({"T": [0, 6], "G": [0, 6], "C": [3, 0], "A": [9, 0]})
    for matrix in (frame, frame.T, frame.to_dict("list")):
        assert read_motifs(Source({"m": matrix}))[0].counts.tolist() == [[9, 3, 0, 0], [0, 0, 6, 6]]


def gff(*rows):
    return "".join("1\t.\t{}\t{}\t{}\t.\t+\t.\t{}\n".format(*row) for row in rows)


NCBI = 'gene_id "{}"; transcript_id "unknown_transcript_1";'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (gff(("mRNA", 5, 30, "ID=t;Parent=a"), ("CDS", 11, 20, "Parent=t")), [["a", 4, 30]]),
        (gff(("5UTR", 5, 10, 'gene_id "a";'), ("CDS", 11, 20, 'gene_id "a";')), [["a", 4, 20]]),
        (
            gff(("exon", 1, 9, NCBI.format("a")), ("exon", 21, 30, NCBI.format("b"))),
            [["a", 0, 9], ["b", 20, 30]],
        ),
        (gff(("gene", 1, 9, "ID=a%2Cb"), ("exon", 1, 9, "Parent=a%2Cb")), [["a,b", 0, 9]]),
        (gff(("gene", 1, 9, "ID=a")) + ">1\nACGT\n", [["a", 0, 9]]),
        (gff(("exon", 1, 9, '"gene_id ""a""; transcript_id ""t"";"')), [["a", 0, 9]]),
        (gff(("exon", 1, 9, 'gene_id "PIP1;2"; # gene_id b')), [["PIP1;2", 0, 9]]),
        (gff(("exon", 1, 9, 'gene_id "ARG5,6";')), [["ARG5,6", 0, 9]]),
        (
            gff(("gene", 1, 9, "ID=a;Parent=operon"), ("gene", 21, 30, "ID=b;Parent=operon")),
            [["a", 0, 9], ["b", 20, 30]],
        ),
        (
            gff(("gene", 1, 9, "Name=a"), ("ncRNA_gene", 21, 30, "Name=b")),
            [["a", 0, 9], ["b", 20, 30]],
        ),
        (
            gff(("mRNA", 1, 30, "ID=t;Parent=a,b"), ("CDS", 21, 30, "Parent=t;Derives_from=b")),
            [["b", 20, 30]],
        ),
    ],
)
def test_what_gff3_and_gtf_allow(saved, text, expected):
    assert read_transcripts(saved(text))[["gene", "start", "end"]].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\t8\t16\t.\t0\t+\n", "the record at 1:8-16 has no id"),
        ("1\t8\t16\tg\t0\t+\t8\t16\t0\t2\t2,3,\t0,\n", "the two lists of exon positions differ"),
    ],
)
def test_faulty_genes_name_the_line_and_cause(saved, text, message):
    with pytest.raises(InputError, match=f"line 1: {message}"):
        read_transcripts(saved(text))


def test_a_cds_without_its_5_prime_end_marks_no_start_of_translation(saved):
    text = gff(
        ("CDS", 1, 30, 'gene_id "a"; transcript_id "1"; tag "cds_start_NF";'),
        ("CDS", 11, 30, 'gene_id "a"; transcript_id "2";'),
    )
    assert read_transcripts(saved(text))["coding_start"].dropna().tolist() == [10]


@pytest.mark.parametrize("group", ["fungi", "nematodes", "diatoms"])
def test_a_jaspar_group_is_what_pyjaspar_itself_gives(group):
    database = pytest.importorskip("pyjaspar").jaspardb()
    expected = database.fetch_motifs(collection="CORE", tax_group=[group])
    database.conn.close()
    motifs = jaspar_motifs(f"jaspar:{group}")
    assert [(m.id, m.name) for m in motifs] == [(m.matrix_id, m.name) for m in expected]
    for motif, record in zip(motifs, expected, strict=True):
        assert motif.counts.T.tolist() == [list(record.counts[base]) for base in "ACGT"]
