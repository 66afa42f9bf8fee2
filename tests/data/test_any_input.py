"""What is written reads back, and whatever is damaged ends in a result or a message."""

import gzip
import random
import re
import struct
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulens import InputError
from regulens.analyses.mark_rules.states import States
from regulens.data.export.text import to_bed, to_tsv
from regulens.data.genes.models import read_transcripts
from regulens.data.genes.names import read_gene_names, read_gene_sets, read_names
from regulens.data.intervals.reader import read_intervals
from regulens.data.intervals.windows import runs
from regulens.data.motifs.reader import read_motifs
from regulens.data.motifs.sites import read_sites
from regulens.data.sequences.fasta import read_promoters
from regulens.data.source import Source
from regulens.data.tables.atlas import read_atlas
from regulens.data.tables.cells import parse_number, parse_numbers
from regulens.data.tables.expression import read_expression
from regulens.data.tables.table import read_table
from regulens.data.tracks.signal import track_means

few = settings(max_examples=30)
labels = st.text("ab1é=+-@'\"#,;< ", min_size=1, max_size=5).map(str.strip).filter(bool)
words = st.text("abXY1-._", min_size=1, max_size=5).map("g{}".format)
spans = st.tuples(st.integers(0, 10**9), st.integers(1, 999), st.sampled_from("+-"))


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("any") / "input.txt"

    def save(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Source(path)

    return save


@few
@given(st.lists(st.tuples(labels, st.floats(allow_nan=False)), min_size=1), labels)
def test_a_written_table_reads_back_and_holds_no_formula(file, rows, header):
    text = to_tsv(pd.DataFrame(rows, columns=["label", header]))
    table = read_table(file(text))
    assert table.header == ["label", header]
    assert list(zip(table.text(0), table.numbers([1])[:, 0], strict=True)) == rows
    assert not re.search(r'(?m)^"?([=@]|[-+][^\t])', text)


@given(st.lists(st.text("01.,-+e naNif", max_size=4), min_size=1, max_size=3))
def test_a_column_is_parsed_as_its_cells_are(cells):
    values, is_word = parse_numbers(pd.Series(cells, dtype="str"))
    expected = [parse_number(cell) for cell in cells]
    assert is_word.tolist() == [value is None for value in expected]
    np.testing.assert_array_equal(values, np.array(expected, float))


@few
@given(st.lists(st.tuples(spans, labels), min_size=1, max_size=4))
def test_a_written_bed_reads_back(file, rows):
    loci = [["chr1", at, at + size, name, 0, strand] for (at, size, strand), name in rows]
    found = read_intervals(file(to_bed(pd.DataFrame(loci)))).drop(columns="summit")
    assert found.to_numpy().tolist() == [[*row[:4], row[5]] for row in loci]


GENE_ROWS = [
    "1\t.\texon\t{first}\t{end}\t.\t{strand}\t.\tParent={gene}\n",
    '1\t.\texon\t{first}\t{end}\t.\t{strand}\t.\tgene_id "{gene}"; transcript_id "t";\n',
    "1\t{start}\t{end}\t{gene}\t0\t{strand}\n",
    "0\tNM\t1\t{strand}\t{start}\t{end}\t0\t0\t1\t{start},\t{end},\t0\t{gene}\n",
]


@few
@given(st.dictionaries(words, spans, min_size=1, max_size=3), st.sampled_from(GENE_ROWS))
def test_written_genes_read_back(file, genes, form):
    rows = [{"gene": g, "start": at, "end": at + n, "strand": s} for g, (at, n, s) in genes.items()]
    text = "".join(form.format(**row, first=row["start"] + 1) for row in rows)
    assert read_transcripts(file(text))[[*rows[0]]].to_dict("records") == rows


@few
@given(
    st.lists(st.integers(-9, 9), min_size=1), st.integers(1, 99), st.integers(1, 9), st.booleans()
)
def test_a_written_wig_reads_back(file, values, first, span, is_fixed):
    rows = [f"{v}" if is_fixed else f"{first + i * span} {v}" for i, v in enumerate(values)]
    kind = f"fixedStep start={first} step={span}" if is_fixed else "variableStep"
    wig = file("\n".join([f"{kind} chrom=chr1 span={span}", *rows]))
    assert track_means(wig, runs(["1"], first - 1, span, len(values), {})).tolist() == values


@few
@given(st.dictionaries(words, st.text("ACGTacgtN", min_size=1), min_size=1), st.integers(1, 9))
def test_a_written_fasta_reads_back(file, records, width):
    text = "".join(
        "\n".join([f">{gene} note", *re.findall(f".{{1,{width}}}", bases), ""])
        for gene, bases in records.items()
    )
    found = read_promoters(file(text))
    assert list(found.genes) == list(records)
    assert "".join("ACGTN"[c] for c in found.codes) == "N".join([*records.values(), ""]).upper()


@few
@given(st.lists(words, min_size=1, unique=True), st.sampled_from(["\n", "\r\n", ", ", "\t", ";"]))
def test_a_written_list_or_gene_set_reads_back(file, names, separator):
    assert read_names(file(separator.join(names))) == names
    assert read_gene_sets(file("\t".join(["term", "", *names]))) == {"term": names}


@few
@given(
    st.lists(st.text('ab-> &[]+"*→=', min_size=1), min_size=3, max_size=3, unique=True), st.data()
)
def test_a_printed_rule_on_marks_reads_back(marks, data):
    states = States(pd.Index([]), marks, np.empty((0, 6), bool))
    items = tuple(2 * mark + data.draw(st.integers(0, 1)) for mark in range(3))
    assert states.parse("{} & {} -> {}".format(*(states.labels[i] for i in items))) == items


def means(source):
    return track_means(source, runs(["chr1"], 0, 10, 3, {}))


SAMPLES = {
    "matrix": (read_expression, "gene\ta\tb\ng1\t1.5\t0\ng2\tNA\t2\n"),
    "pairs": (read_expression, "gene,cell_type\ng1,ADL\ng2,ASH\n"),
    "atlas": (read_atlas, "id,symbol,a,b,c\nE1,TP53,1,2,3\nE2,ALB,0,9,1\n"),
    "sites": (lambda s: read_sites(s, None, None), "gene,motif,start,end,strand\ng,m,10,16,+\n"),
    "names": (read_names, "gene,p\nTP53,0.1\nALB,0.2\n"),
    "gene names": (read_gene_names, "gene,name\nE1,TP53\n"),
    "gene sets": (read_gene_sets, "term\tnote\tTP53\tALB\n"),
    "fasta": (read_promoters, ">a note\nACGT\nAC\n>b\nTT\n"),
    "loci": (read_intervals, "chrom,start,end,name,strand\nchr1,10,20,a,-\nchr1,30,40,b,+\n"),
    "peaks": (means, "chr1\t10\t20\t.\t0\t.\t55\t-1\t-1\t5\nchr1\t30\t40\t.\t0\t.\t5\t-1\t-1\t5\n"),
    "wig": (means, "fixedStep chrom=chr1 start=1 step=9\n1.5\n2\nvariableStep chrom=chr1\n25 7\n"),
    "gff": (
        read_transcripts,
        "1\t.\tgene\t9\t16\t.\t+\t.\tID=a\n1\t.\tCDS\t9\t16\t.\t+\t0\tParent=a\n",
    ),
    "bed12": (read_transcripts, "1\t8\t16\tg\t0\t+\t10\t16\t0\t2\t2,3,\t0,5,\n"),
    "meme": (read_motifs, "MOTIF a b\nlog-odds matrix: w= 2\n9 -9 0 0\n0 0 5 5\n"),
    "jaspar": (read_motifs, ">a b\nA [ 9 0 ]\nC [ 3 0 ]\nG [ 0 6 ]\nT [ 0 6 ]\n"),
    "transfac": (read_motifs, "AC a\nP0 A C G T\n01 9 3 0 0 A\n02 0 0 6 6 K\n//\n"),
}
PIECES = [*'\t,; \n"#>-0.²', "", "NA", "inf", "1e300", "9" * 5000, "Total", "start", "MOTIF "]


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_damaged_file_is_read_or_named_in_a_message(file, kind):
    (read, text), draw = SAMPLES[kind], random.Random(0)
    read(file(text))
    for _ in range(30):
        pieces = re.split(r"([\t,\n ])", text)
        for _ in range(draw.randint(1, 2)):
            pieces[draw.randrange(len(pieces))] = draw.choice(PIECES)
        try:
            read(file("".join(pieces)))
        except InputError as error:
            assert "input.txt" in str(error)


def bgzip_block(data):
    packed = zlib.compress(data, wbits=-15)
    header = b"\x1f\x8b\x08\4\0\0\0\0\0\xff\6\0BC\2\0" + struct.pack("<H", len(packed) + 25)
    return header + packed + struct.pack("<II", zlib.crc32(data), len(data))


@pytest.mark.parametrize("kind", SAMPLES)
def test_an_empty_truncated_or_binary_file_never_passes(file, kind):
    read, text = SAMPLES[kind]
    read(file(bgzip_block(text.encode()) + bgzip_block(b"")))
    for content, message in (
        (b"", "is empty"),
        (gzip.compress(b""), "is empty"),
        (gzip.compress(text.encode())[:-4], "truncated"),
        (bgzip_block(text.encode()), "truncated"),
        (b"\x26\xfc\x8f\x88"[::-1] + bytes(60), "not a text file"),
    ):
        with pytest.raises(InputError, match=f"input.txt: .*{message}"):
            read(file(content))
