import gzip

import pandas as pd
import pytest

from regulens import InputError
from regulens.data.export.text import to_tsv, write_files
from regulens.data.source import Source
from regulens.data.tables.expression import read_expression
from regulens.data.tables.table import read_table

CLEAN = "gene\tADL\tcélula\n007\t1.5\t0\nNA\t0\t2\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\t", ","),
        CLEAN.replace("\t", ";").replace(".", ","),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode()),
        "Table S1\t\t\n\n" + CLEAN.replace("\t", " \t ") + "\t\t\n",
        CLEAN.removeprefix("gene\t").rstrip(),
        '"","ADL","célula"\n"007",1.5,FALSE\n"NA",0,2\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(saved, content):
    values = read_expression(saved(content)).values
    assert values.to_dict() == {"ADL": {"007": 1.5, "NA": 0}, "célula": {"007": 0, "NA": 2}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("gene\ta\tb\n", "header but no rows"),
        ("gene\ta\tb\ng1\t1\t2\ng2\t1\thigh\n", "line 3: 'high' in the column 'b' is not a number"),
        ("gene\ta\tb\ng1\t1\t2\ng2\t1\ng3\t1\t2\n", "line 3: this row has 2 columns"),
        ("gene\ta\tb\ng1\t1,200\t2\n", "line 2: .*thousands or a decimal"),
        ("gene\ta\ta\ng1\t1\t2\n", "line 1: .*'a' occurs twice"),
        ("gene\ta\tb\n\t1\t2\n", "line 2: the column 'gene' is empty"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated or damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", "not a text file"),
    ],
)
def test_a_faulty_table_names_the_file_line_and_cause(saved, content, message):
    with pytest.raises(InputError, match=f"levels.tsv.*{message}"):
        read_expression(saved(content, "levels.tsv"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.tsv: cannot be read \(No such file"):
        read_table(Source(tmp_path / "gone.tsv"))


@pytest.mark.parametrize("header", ["gene,cell_type\n", ""])
def test_pairs_of_gene_and_cell_type(saved, header):
    values = read_expression(saved(f"{header}a,ADL\nb,ADL\nb,ASH\n")).values
    assert values.to_dict() == {"ADL": {"a": True, "b": True}, "ASH": {"a": False, "b": True}}


def test_repeated_damaged_and_missing_rows_get_notices(saved):
    found = read_expression(
        saved("gene\tx\ty\nTP53\t1\t0\nTP53\t0\t3\n1-Mar\t1\tNA\n6-Sep\t1\t1\n")
    )
    assert found.values.loc["TP53"].tolist() == [1, 3]
    for words in ("(TP53) are merged", "1 missing value", "1-Mar, 6-Sep"):
        assert any(words in notice for notice in found.notices)


def test_labels_that_look_like_formulas_are_guarded_and_read_back(saved):
    labels = ["=1+1", "@x", "-2+3", "'=quoted", "+", "plain", 'a"b']
    text = to_tsv(pd.DataFrame({"=name": labels, "value": -1.5}))
    assert text.splitlines()[:2] == ["'=name\tvalue", "'=1+1\t-1.5"]
    table = read_table(saved(text))
    assert (table.header[0], table.text(0).tolist()) == ("=name", labels)


def test_a_failed_write_leaves_the_earlier_files_whole(tmp_path):
    (tmp_path / "first").write_text("earlier")
    (tmp_path / "blocked").write_text("")
    with pytest.raises(InputError, match="cannot write"):
        write_files({tmp_path / "first": "later", tmp_path / "blocked" / "second": "later"})
    assert (tmp_path / "first").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["blocked", "first"]


@pytest.mark.parametrize(
    "given",
    [
        "gene\tneuron\n7157\t1.5\n1956\t0\n",
        "gene\tneuron\n7157\t+\n1956\t-\n",
        "gene,cell_type,remark\n7157,neuron,seen\n1956,NA,\n",
        pd.DataFrame({"neuron": [2, 0]}, index=[7157, 1956]),
        pd.DataFrame({"gene": [7157, 1956], "neuron": [2, 0]}),
        pd.Series({"7157": 2, "1956": 0}, name="neuron"),
        [("7157", "neuron"), ("1956", "")],
    ],
)
def test_other_shapes_of_one_cell_type(saved, given):
    values = read_expression(saved(given) if isinstance(given, str) else Source(given)).values
    assert (values > 0).to_dict() == {"neuron": {"7157": True, "1956": False}}
