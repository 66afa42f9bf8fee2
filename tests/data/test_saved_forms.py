"""Tables, lists and intervals as people save them."""

import datetime
import gzip
import io
import zipfile

import pandas as pd
import pytest
import xlsxwriter

from regulens import InputError
from regulens.data.genes.models import read_transcripts
from regulens.data.genes.names import read_gene_names, read_gene_sets, read_names
from regulens.data.intervals.reader import read_intervals
from regulens.data.intervals.windows import runs
from regulens.data.motifs.sites import read_sites
from regulens.data.source import Source
from regulens.data.tables.atlas import read_atlas
from regulens.data.tables.expression import read_expression
from regulens.data.tables.matrices import read_matrix
from regulens.data.tables.table import read_table
from regulens.data.tracks.sheet import TrackSource
from regulens.data.tracks.signal import track_means

ROWS = [["gene", "ADL", "ASH"], ["007", 1.5, 0], [7157, 0, 1200]]
LEVELS = {"ADL": {"007": 1.5, "7157": 0}, "ASH": {"007": 0, "7157": 1200}}
FRAME = pd.DataFrame(LEVELS)


def workbook(*sheets, change=lambda book: None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "d-mmm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        change(book)
    return file.getvalue()


def zipped(name, text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, text)
    return file.getvalue()


FORMS = {
    "xlsx": workbook(ROWS),
    "xlsx.gz": gzip.compress(workbook(ROWS)),
    "offset under a title": workbook([[], [None, "Table S1"], *([None, *row] for row in ROWS)]),
    "beside notes and an empty sheet": workbook([["Read me"], ["TPM"]], ROWS, []),
    "beside a hidden sheet": workbook(ROWS, ROWS[:2], change=lambda b: b.worksheets()[1].hide()),
    "parquet with an index": FRAME.to_parquet(),
    "parquet.gz": gzip.compress(FRAME.rename_axis("gene").reset_index().to_parquet()),
    "row numbers": '"","gene","ADL","ASH"\n"1","007",1.5,0\n"5",7157,0,1200\n',
    "spaces": '"ADL" "ASH"\n"007" 1.5 0\n"7157" 0 1200\n',
    "totals": "gene,ADL,ASH\n007,1.5,0\n7157,0,1200\nTotal,1.5,1200\n__no_feature,9,9\n",
    "a comment with commas": "# made by hand, in May, 2024\ngene,ADL,ASH\n007,1.5,0\n7157,0,1200\n",
    "export details": "Exported by,Kim\n\ngene,ADL,ASH\n007,1.5,0\n7157,0,1200\n",
    "two header rows": "Ids,Neurons,\ngene,ADL,ASH\n007,1.5,0\n7157,0,1200\n",
    "Excel's hint": "sep=;\ngene;ADL;ASH\n007;1,5;0\n7157;0;1200\n",
    "uneven ends": "gene\tADL\tASH\n007\t1.5\t0\t\t\n7157\t0\t1200\n",
    "more ids": 'gene,entrez_id,ADL,ASH,note\n007,5,1.5,0,"a;\nb"\n7157,6,0,1200,"c;d"\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(saved, form):
    assert read_expression(saved(FORMS[form])).values.to_dict() == LEVELS


@pytest.mark.parametrize(
    ("form", "notice"),
    [
        ("beside notes and an empty sheet", "the sheet 'Sheet2' is read"),
        ("totals", "left out 2 summary rows (Total, __no_feature)"),
        ("row numbers", "taken as row numbers"),
        ("offset under a title", "the header is on line 3"),
        ("more ids", "not taken as cell types: entrez_id, note"),
    ],
)
def test_what_is_passed_over_gets_a_notice(saved, form, notice):
    assert notice in " ".join(read_expression(saved(FORMS[form])).notices)


def broken_formula(book):
    book.worksheets()[0].write_formula("B3", "=1/0", None, "#DIV/0!")


FAULTS = {
    r"several sheets \(Sheet1, Sheet2\)": workbook(ROWS, ROWS),
    "the workbook is empty": workbook([]),
    "line 5: 'high' in the column 'ASH'": workbook([[], *ROWS, ["g", 1, "high"]]),
    "line 3: '#DIV/0!' in the column 'ADL'": workbook(ROWS, change=broken_formula),
    "workbook is truncated": workbook(ROWS)[:-30],
    "Parquet file is truncated": FRAME.to_parquet()[:-30],
    "ZIP archive but no .xlsx": zipped("levels.tsv", "gene\ta\n"),
    "Save it as a plain .xlsx": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0",
    "is a web page": "<!DOCTYPE html>\n<p>Not found</p>\n",
    "line 2: '1.200' .* thousands or a decimal": "gene;a\ng1;1.200\ng2;0,5\n",
    "line 2: '1,200.5' .* has thousands separators": "gene\ta\tb\ng1\t1,200.5\t1\n",
    "line 2: '1_2' .* is not a number": "gene,a,b\ng1,1_2,1\n",
    "line 2: a quote opens here": 'gene,cell_type\na,"ADL\nb,ASH\nc,ASH\n',
}


@pytest.mark.parametrize("message", FAULTS)
def test_what_cannot_be_read_rightly_is_refused(saved, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        read_expression(saved(FAULTS[message]))


def test_ids_that_excel_made_into_dates_are_listed(saved):
    found = read_expression(saved(workbook([*ROWS, [datetime.date(2024, 3, 1), 1, 1]])))
    assert "1 gene id into dates: 2024-03-01" in found.notices[0]


def test_an_atlas_leaves_out_its_totals(saved):
    atlas = read_atlas(saved("id,symbol,a,b,c,Total\nE1,TP53,1,2,3,6\nTotal,,1,2,3,6\n"))
    assert atlas.values.to_dict("list") == {"a": [1], "b": [2], "c": [3]}
    assert [notice.partition(": ")[2] for notice in atlas.notices] == [
        "left out 1 summary row (Total).",
        "not taken as tissues: Total.",
    ]


def test_entrez_ids_in_an_index_are_kept_beside_a_column_that_ends_in_id():
    frame = pd.DataFrame({"myeloid": [1, 2], "lymphoid": [3, 4]}, index=[7157, 1956])
    assert read_matrix(Source(frame), "mark").values.index.tolist() == ["7157", "1956"]


def test_a_sample_sheet_in_a_workbook_fills_its_merged_cells(saved):
    saved("chr1\t0\t5\n", "a.bed")
    rows = [["File", "Mark", "Sample", "Condition"], *(["a.bed", "H3K27ac", n] for n in (1, 2))]
    book = workbook(rows, change=lambda book: book.worksheets()[0].merge_range("D2:D3", "Input"))
    tracks = TrackSource(saved(book, "tracks.xlsx").path).tracks
    assert [(track.sample, track.condition) for track in tracks] == [("1", "Input"), ("2", "Input")]


def test_a_column_that_occurs_twice_is_not_picked_from(saved):
    with pytest.raises(InputError, match="line 1: the column 'start' occurs twice"):
        read_table(saved("start,Start\n1,2\n")).find("start")


def test_positions_with_points_for_thousands_are_refused(saved):
    with pytest.raises(InputError, match=r"line 2: '1\.000' in the column 'start' could be"):
        read_sites(saved("gene;motif;start;end\ng;m;1.000;2.000\n"), None, None)


LISTS = {
    "lines": "# from the paper, table 2\nTP53\r\n\r\n 7157 \nTP53",
    "commas": '"TP53", 7157\n',
    "a header": "Gene symbol\nTP53\n7157\n",
    "a table": "Hits\ngene,log2FC,nearest\nTP53,1,ALB\n7157,2,MYC\n",
    "R": '"gene"\t"p"\n"1"\t"TP53"\t0.1\n"2"\t"7157"\t0.2\n',
    "xlsx": workbook([["TP53"], [7157]]),
    "parquet": pd.DataFrame({"p": [0.1, 0.2], "symbol": ["TP53", "7157"]}).to_parquet(),
}


@pytest.mark.parametrize("form", LISTS)
def test_each_form_gives_the_clean_list(saved, form):
    assert read_names(saved(LISTS[form])) == ["TP53", "7157"]


def test_a_gene_that_looks_like_a_header_stays_in_its_list(saved):
    assert read_names(saved("IDS,bin,TP53\n")) == ["IDS", "bin", "TP53"]


def test_lists_in_memory():
    assert read_names(Source(pd.DataFrame({"gene": ["a", "b"], "p": 0.5}))) == ["a", "b"]
    assert read_names(Source(pd.DataFrame({"fold": [2.5, 3]}, index=["a", "b"]))) == ["a", "b"]
    assert read_names(Source(pd.DataFrame({"gene": [7157, None, 213]}))) == ["7157", "213"]
    assert read_names(Source(pd.Series([7157, None]))) == ["7157"]


def test_names_and_sets_of_genes_from_workbooks(saved):
    names = workbook([["name", "type", "gene_id"], ["TP53", "coding", 7157]])
    assert read_gene_names(saved(names)) == {"7157": "TP53"}
    sets = workbook([["one", "", "A"], ["two", "note", "A", "B"]])
    assert read_gene_sets(saved(sets)) == {"one": ["A"], "two": ["A", "B"]}


LOCI = {
    "a strand in fifth place": "chrom,start,end,name,strand\nchr1,1000,2000,g,-\n,,,,\n",
    "another order under a title": "Peaks;;;;\nName;Strand;Chr;End;Start\ng;minus;chr1;2000;1000\n",
    "UCSC": "#bin\tname\tchrom\tstrand\tchromStart\tchromEnd\n585\tg\tchr1\t-\t1000\t2000\n",
    "GRanges": '"","seqnames","start","end","width","strand","name"\n1,chr1,1001,2000,1000,-,g\n',
    "R's row names": "chr\tstart\tend\tname\tstrand\n1\tchr1\t1000\t2000\tg\t-\n",
    "HOMER": "#PeakID\tchr\tstart\tend\tstrand\tscore\ng\tchr1\t1001\t2000\t-\t7.5\n",
    "BioMart": "Gene stable ID,Chromosome/scaffold name,Gene start (bp),Gene end (bp),Strand\n"
    "g,chr1,1001,2000,-1\n",
    "xlsx": workbook([["chr1", 1000, 2000, "g", 0, "-"]]),
    "parquet": pd.DataFrame(
        {"name": ["g"], "Chromosome": "chr1", "Start": 1000, "End": 2000, "Strand": "-"}
    ).to_parquet(),
}


@pytest.mark.parametrize("form", LOCI)
def test_each_form_gives_the_clean_loci(saved, form):
    assert read_intervals(saved(LOCI[form])).to_numpy().tolist() == [
        ["chr1", 1000, 2000, "g", "-", 1500]
    ]


@pytest.mark.parametrize("form", ["a strand in fifth place", "BioMart", "xlsx", "parquet"])
def test_genes_from_a_table(saved, form):
    found = read_transcripts(saved(LOCI[form]))[["gene", "strand", "start", "end"]]
    assert found.to_numpy().tolist() == [["g", "-", 1000, 2000]]


@pytest.mark.parametrize(
    "text",
    [
        "chr1\t0\t10\t1.5\t\nchr1\t10\t20\t7\t\n",
        "chr1;0;10;1,5\nchr1;10;20;7\n",
        "value,chrom,start,end\n1.5,chr1,0,10\n7,chr1,10,20\n",
        "chr1\t20\t30\tNA\nchr1\t0\t10\t1.5\nchr1\t10\t20\t7\n",
    ],
)
def test_a_tracks_values_are_never_taken_for_names(saved, text):
    assert track_means(saved(text), runs(["chr1"], 0, 10, 2, {})).tolist() == [1.5, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chr1\t0\t10\t#DIV/0!\nchr1\t10\t20\t7\n", "line 1: '#DIV/0!' .* is not a number"),
        ("chr1;1.000;2.000\n", "line 1: '1.000' .* could be thousands"),
        ("chr1\t0\t10\nTotal\t0\t10\n", "line 2: 'Total' .* is no chromosome"),
        ('chr1\t0\t10\t"a\nchr1\t20\t30\tb\n', "line 1: a quote opens here"),
        ("chrom,start,end\n", "holds no interval"),
        ("1\t.\tgene\t9\t16\t.\t+\t.\tID=a\n", "line 1: seems to be GFF or GTF"),
        ("fixedStep chrom=chr1 start=1 step=0\n1\n", "line 1: expected a wig declaration"),
        ("fixedStep chrom=chr1 start=1\n1\ninf\n", "line 3: expected one value"),
        ("variableStep chrom=chr1\n1.5 2\n", "line 2: expected a position"),
        ("variableStep chrom=chr1\n", "holds no interval"),
    ],
)
def test_faulty_intervals_name_the_line_and_cause(saved, text, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        track_means(saved(text), runs(["chr1"], 0, 10, 2, {}))
