"""Tables as other programs write them. The headers are theirs, and the rows are made up."""

import pandas as pd
import pytest

from regulens import InputError, MotifRules, load_project
from regulens.analyses.core.corrections import corrected
from regulens.analyses.project.saving import script
from regulens.analyses.region_selection.reading import read_bins
from regulens.data.genes.groups import read_groups
from regulens.data.genes.names import read_gene_sets
from regulens.data.source import Source
from regulens.data.tables.atlas import read_atlas
from regulens.data.tables.expression import read_expression
from regulens.data.tables.matrices import read_matrix, read_variables
from regulens.data.tables.roles import log_fold_changes, read_roles


def tabs(text):
    """Bars stand for tabs, and slashes between spaces for the ends of lines."""
    return text.replace("|", "\t").replace(" / ", "\n") + "\n"


# Each gives G1 the level 5 and G2 the level 0, in the one column that is named first.
ONE_SAMPLE = {
    "Salmon": ("TPM", "Name|Length|EffectiveLength|TPM|NumReads / G1|9|7.5|5|80 / G2|8|6.5|0|0"),
    "kallisto": ("tpm", "target_id|length|eff_length|est_counts|tpm / G1|9|7|8|5 / G2|8|6|0|0"),
    "RSEM": (
        "TPM",
        "gene_id|transcript_id(s)|length|effective_length|expected_count|TPM|FPKM|pme_TPM"
        " / G1|t1,t2|9.5|7.5|80|5|4|5.1 / G2|t3|8.0|6.5|0|0|0|0.1",
    ),
    "StringTie": (
        "TPM",
        "Gene ID|Gene Name|Reference|Strand|Start|End|Coverage|FPKM|TPM"
        " / G1|abc|1|+|1|300|15.0|4|5 / G2|-|2|-|400|700|0|0|0",
    ),
    "Cufflinks": (
        "FPKM",
        "tracking_id|class_code|nearest_ref_id|gene_id|gene_short_name|tss_id|locus|length|coverage"
        "|FPKM|FPKM_conf_lo|FPKM_conf_hi|FPKM_status"
        " / G1|-|-|G1|a|TSS1|chr1:1-9|-|-|5|4|6|OK / G2|-|-|G2|b|TSS2|chr1:20-29|-|-|0|0|1|OK",
    ),
    "STAR": (
        "unstranded",
        "N_unmapped|9|9|9 / N_multimapping|8|8|8 / N_noFeature|1|7|2 / N_ambiguous|3|1|2"
        " / G1|5|0|5 / G2|0|0|0",
    ),
    "GDC": (
        "tpm_unstranded",
        "# gene-model: GENCODE v36 / gene_id|gene_name|gene_type|unstranded|stranded_first"
        "|stranded_second|tpm_unstranded|fpkm_unstranded|fpkm_uq_unstranded"
        " / N_unmapped|||9|9|9||| / G1|a|protein_coding|80|40|40|5|2|3 / G2|b|lncRNA|0|0|0|0|0|0",
    ),
    "HTSeq": ("column_2", "G1|5 / G2|0 / __no_feature|70 / __ambiguous|9"),
    "HTSeq with names": ("column_3", "G1|abc|5 / G2|def|0 / __no_feature||70"),
    "R": ("gut", '"gut" / "G1" 5 / "G2" 0'),
    "a lone mean": ("mean", "gene|mean / G1|5 / G2|0"),
}


@pytest.mark.parametrize("program", ONE_SAMPLE)
def test_one_sample_has_one_column_of_levels(saved, program):
    column, text = ONE_SAMPLE[program]
    assert read_expression(saved(tabs(text))).values.to_dict() == {column: {"G1": 5, "G2": 0}}


LEVELS = {"gut": {"G1": 5, "G2": 0}, "skin": {"G1": 1, "G2": 7}}
MATRICES = {
    "featureCounts": '# Program:featureCounts v2.0.6; Command:"featureCounts" "-a" "g.gtf"'
    " / Geneid|Chr|Start|End|Strand|Length|gut|skin / G1|1;1|1;40|20;60|+;+|41|5|1"
    " / G2|2|100|199|-|100|0|7",
    "with a length": "Geneid|Length|gut|skin / G1|400|5|1 / G2|400|0|7",
    "CeNGEN": '"","gene_name","Wormbase_ID","gut","skin" / "1","G1","WB1",5,1 / "2","G2","WB2",0,7',
    "biomaRt": "ensembl_gene_id|external_gene_name|gene_biotype|entrezgene_id|gut|skin"
    " / G1|a|lncRNA|71|5|1 / G2|b|miRNA|72|0|7",
    "GTEx": "#1.2 / 2|2 / Name|Description|gut|skin / G1|a|5|1 / G2|b|0|7",
    "PCL": "YORF|NAME|GWEIGHT|gut|skin / EWEIGHT|||1|1 / G1|a|1|5|1 / G2|b|1|0|7",
    "GEO": '!Series_title|"A, b" / !Sample_title|"x"|"y" / !series_matrix_table_begin'
    ' / "ID_REF"|"gut"|"skin" / "G1"|5|1 / "G2"|0|7 / !series_matrix_table_end',
    "Human Protein Atlas": "Gene|Gene name|Tissue|nTPM / G1|a|gut|5 / G1|a|skin|1"
    " / G2|b|gut|0 / G2|b|skin|7",
    "genes last": "gut,skin,gene / 5,1,G1 / 0,7,G2",
    "genes last under no known name": "gut,skin,Gen / 5.0,1,G1 / 0.0,7,G2 / 0.0,7,G2",
    "numbered rows": "No.,gene,gut,skin / 1,G1,5,1 / 2,G2,0,7",
    "a biotype": "gene,type,gut,skin / G1,coding,5,1 / G2,coding,0,7",
    "one statistic": "gene,gut,skin,anova_pvalue,Total / G1,5,1,0.1,6 / G2,0,7,0.01,7",
}


@pytest.mark.parametrize("program", MATRICES)
def test_only_samples_become_columns(saved, program):
    source = saved(tabs(MATRICES[program]))
    assert read_expression(source).values.to_dict() == LEVELS
    assert read_matrix(source, "condition").values.to_dict() == LEVELS


def test_what_is_no_sample_is_named(saved):
    notices = read_expression(saved(tabs(MATRICES["CeNGEN"]))).notices
    assert "input.txt: not taken as cell types: Wormbase_ID." in notices


@pytest.mark.parametrize(
    "header", ["Pvalb|FC|P", "start|peak|late", "0|1|2", "myeloid|gene_KO|neuron", "B|t|NK"]
)
def test_samples_may_have_names_like_those_of_other_columns(saved, header):
    values = read_expression(saved(tabs(f"gene|{header} / G1|1|0|1 / G2|0|1|1"))).values
    assert list(values) == header.split("|")


# In each, G1 is up in the group 0, and G2 in the group 1. G2 is down in 0, and G3 is in neither.
MARKERS = {
    "Seurat": '"","p_val","avg_log2FC","pct.1","pct.2","p_val_adj","cluster","gene"'
    ' / "G1",1e-9,2,0.9,0.1,1e-6,"0","G1" / "G2",1e-9,-2,0.1,0.9,1e-6,"0","G2"'
    ' / "G2.1",1e-9,2,0.9,0.1,1e-6,"1","G2" / "G3",0.005,1,0.3,0.2,1,"1","G3"',
    "scanpy": ",group,names,scores,logfoldchanges,pvals,pvals_adj,pct_nz_group"
    " / 0,0,G1,9,2,1e-9,1e-6,0.9 / 1,0,G2,-9,-2,1e-9,1e-6,0.1"
    " / 2,1,G2,9,2,1e-9,1e-6,0.9 / 3,1,G3,1,1,0.3,0.9,0.2",
    "fold changes that are no logs": "gene,cluster,FoldChange,FDR"
    " / G1,0,4,0.001 / G2,0,0.25,0.001 / G2,1,4,0.001 / G3,1,2,0.5",
}


@pytest.mark.parametrize("program", MARKERS)
def test_a_marker_table_gives_the_genes_that_are_up_in_each_group(saved, program):
    source = saved(tabs(MARKERS[program]))
    assert read_roles(source).kind == "markers"
    rows = read_groups(source).rows.query("log2_change > 0 and adjusted_p < 0.05")
    assert rows[["gene", "group"]].to_numpy().tolist() == [["G1", "0"], ["G2", "1"]]


# The fold change is -2, the p-value 0.01 and the adjusted one 0.04.
DIFFERENTIAL = {
    "DESeq2": '"","baseMean","log2FoldChange","lfcSE","stat","pvalue","padj"'
    ' / "G1",9,-2,1,3,.01,.04',
    "edgeR": "logFC|logCPM|F|PValue|FDR / G1|-2|5|30|0.01|0.04 / G2|1|5|3|0.5|0.9",
    "limma": "ID,logFC,AveExpr,t,P.Value,adj.P.Val,B / G1,-2,5,-4,0.01,0.04,2",
    "Seurat": ",p_val,avg_logFC,pct.1,pct.2,p_val_adj / G1,0.01,-2,0.1,0.9,0.04",
    "Cuffdiff": "test_id|gene_id|gene|locus|sample_1|sample_2|status|value_1|value_2"
    "|log2(fold_change)|test_stat|p_value|q_value|significant"
    " / G1|G1|a|chr1:1-9|q1|q2|OK|8|2|-2|-3|0.01|0.04|yes",
    "with counts": "gene,s1,s2,heat_log2FC,heat_pvalue,heat_padj / G1,8,2,-2,0.01,0.04",
}


@pytest.mark.parametrize("program", DIFFERENTIAL)
def test_a_differential_table_tells_its_columns_and_is_no_matrix(saved, program):
    source = saved(tabs(DIFFERENTIAL[program]))
    table = read_roles(source)
    assert (table.kind, table.text(table.column("id"))[0]) == ("differential", "G1")
    assert log_fold_changes(table)[0] == -2
    p_values = table.numbers([table.column("p_value"), table.column("adjusted_p")])
    assert p_values[0].tolist() == [0.01, 0.04]
    for read in (read_expression, read_atlas, lambda source: read_matrix(source, "condition")):
        with pytest.raises(InputError, match=r"holds the results of a test.*roles = "):
            read(source)


def test_statistics_are_values_only_where_an_input_takes_them(saved):
    p_values = saved("gene,ABF1_pvalue,RAP1_pvalue\nG1,0.5,0.01\n")
    assert read_matrix(p_values, "factor").values.shape == (1, 2)
    with pytest.raises(InputError, match="results of a test"):
        read_expression(p_values)
    variables = saved("locus,name,length,log2FC,padj\nL1,a,500,1.5,0.01\n")
    assert list(read_variables(variables, "variable").values) == ["length", "log2FC", "padj"]


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("gene,cluster / G1,0 / G2,1", ["0", "1"]),
        ("leiden,gene / 0,G1 / 1,G2", ["0", "1"]),
        ("G1,ADL / G2,ASH", ["ADL", "ASH"]),
        ("lineage,gene / ADL,G1 / ASH,G2", ["ADL", "ASH"]),
    ],
)
def test_pairs_may_have_numbered_groups_and_no_header(saved, text, groups):
    values = read_expression(saved(tabs(text))).values
    assert (list(values), values.to_numpy().tolist()) == (groups, [[True, False], [False, True]])


@pytest.mark.parametrize(
    "text", ["ALB|5 / TP53|0", "ALB|5|5 / TP53|0|1", "ALB|x / TP53|y", "7157|5|1 / 1956|0|1"]
)
def test_a_table_with_no_header_keeps_its_first_gene(saved, text):
    assert len(read_expression(saved(tabs(text))).values) == 2


@pytest.mark.parametrize(
    ("text", "message", "corrections", "columns"),
    [
        ("Time,0,30 / ALB,1,2", "header or a gene.*header = true", {"header": True}, ["0", "30"]),
        (
            "MYC,0,30 / ALB,1,2",
            "header or a gene",
            {"header": False},
            ["column_2", "column_3"],
        ),
        (
            "gene,cluster,gut,skin / G1,1,5,1",
            "could be under 'cluster', or be gut, skin",
            {"roles": {"cluster": "annotation"}},
            ["gut", "skin"],
        ),
        (
            "gene,stage / G1,2h / G2,4h",
            "'2h' in the column 'stage' is not a number. Remove any units",
            {"roles": {"stage": "group"}},
            ["2h", "4h"],
        ),
        (
            "gene,gut,skin / G1,1.5 TPM,1 / G2,0 TPM,2",
            "'1.5 TPM' in the column 'gut' is not a number",
            {"roles": {"gut": "annotation"}},
            ["skin"],
        ),
        (DIFFERENTIAL["with counts"], "a test", {"roles": {"s1": "value"}}, ["s1"]),
    ],
)
def test_a_guess_is_refused_until_the_user_decides(saved, text, message, corrections, columns):
    source = saved(tabs(text))
    with pytest.raises(InputError, match=message):
        read_expression(source)
    assert list(read_expression(corrected(source, corrections)).values) == columns


def test_a_dataframe_is_taken_as_it_is():
    frame = pd.DataFrame({"Note": [1, 2], "Total": [3, 4]}, index=["sum", "mean"])
    assert read_expression(Source(frame)).values.to_dict() == frame.to_dict()


def test_an_atlas_may_be_long_and_keeps_its_symbols(saved):
    rows = [f"G{g}|s{g}|{t}|{10 * g + i}" for g in (2, 1) for i, t in enumerate("cab")]
    atlas = read_atlas(saved(tabs(" / ".join(["Gene|Gene name|Tissue|nTPM", *rows]))))
    assert atlas.keys.to_numpy().tolist() == [["G2", "s2"], ["G1", "s1"]]
    assert atlas.values.to_dict("list") == {"c": [20, 10], "a": [21, 11], "b": [22, 12]}


def test_an_infinite_level_in_an_atlas_is_not_blamed_on_logs(saved):
    with pytest.raises(InputError, match="line 2: a value is infinite"):
        read_atlas(saved("gene,a,b,c\nG1,1,inf,2\n"))


@pytest.mark.parametrize(
    "text",
    [
        "#'chr'|'start'|'end'|'a'|'b' / chr1|0|100|1.0|2.0",
        "Geneid|Chr|Start|End|Strand|Length|a|b / bin1|chr1|1|100|+|100|1|2",
        '"","seqnames","start","end","width","strand","a","b" / "1","chr1",1,100,100,"*",1,2',
    ],
    ids=["deepTools", "featureCounts", "GRanges"],
)
def test_signal_has_only_its_samples_and_counts_from_zero(saved, text):
    bins = read_bins(saved(tabs(text)))
    assert (bins.start[0], bins.end[0], bins.columns) == (0, 100, [("a", ""), ("b", "")])


@pytest.mark.parametrize("title", ["Table S2", "Table S2\t\t\t"])
def test_a_title_is_no_gene_set(saved, title):
    assert read_gene_sets(saved(f"{title}\nterm\tnote\tG1\tG2\n")) == {"term": ["G1", "G2"]}


def study(saved, expression):
    saved("gene,motif,start,end\nG1,m,1,9\nG2,m,1,9\n", "sites.csv")
    saved("symbol,gene_id,Length,gut\na,G1,1,1\nb,G2,0,1\nc,G3,1,0\n", "levels.csv")
    text = f"format = 1\n[motif_rules]\nsites = 'sites.csv'\nexpression = {expression}\n"
    return load_project(saved(text, "project.toml").path)


def test_roles_in_a_project_file_are_used_shown_and_saved(saved, tmp_path):
    project = study(saved, "{ file = 'levels.csv', roles = { gene_id = 'id', Length = 'value' } }")
    line = "columns of levels.csv: id: gene_id; alias: symbol; value: Length, gut"
    assert line in project.motif_rules.check()
    project.write_results(tmp_path / "out")
    assert line in load_project(tmp_path / "out/project.toml").motif_rules.check()
    names = {}
    exec(script(project.motif_rules), names)
    assert line in names["analysis"].check()


def test_check_reads_each_table_once(saved, monkeypatch):
    analysis = study(saved, "'levels.csv'").motif_rules
    read, text = [], Source.text
    monkeypatch.setattr(Source, "text", lambda self: read.append(self.short_name) or text(self))
    analysis.expression = saved("gene,only_here\nG1,1\nG2,0\n", "once.csv").path
    analysis.check()
    assert read.count("once.csv") == 1


def test_peaks_take_roles(saved):
    genome = saved(">chr1\n" + "ACGT" * 200, "genome.fa").path
    peaks = saved("on,from,to\nchr1,101,300\nchr1,501,700\n", "peaks.csv").path
    roles = {"on": "chrom", "from": "start", "to": "end"}
    given = {"file": peaks, "roles": roles, "first_base": 1}
    analysis = MotifRules(peaks=given, genome=genome, motifs=["ACGTAC"])
    line = "columns of peaks.csv: chrom: on; start: from; end: to; positions count from 1"
    assert line in analysis.check()
    assert list(analysis.snapshot().wide_peaks.groups.index) == ["chr1:100-300", "chr1:500-700"]
    analysis.peaks = saved(">a\nACGTACGTACGT\n", "peaks.fa").path
    assert not any("columns of" in line for line in analysis.check())


def test_another_role_gives_another_result(saved):
    analysis = study(saved, "{ file = 'levels.csv', roles = { gene_id = 'id' } }").motif_rules
    assert "1 cell type" in " ".join(analysis.check())
    roles = {"gene_id": "id", "Length": "value"}
    analysis.expression = {"file": analysis.expression.path, "roles": roles}
    assert "2 cell types" in " ".join(analysis.check())


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("roles = { Lenght = 'value' }", "levels.csv: There is no column 'Lenght'.*'Length'"),
        ("roles = { Length = 'valeu' }", "line 4: There is no role 'valeu'.*'value'"),
        ("role = {}", "line 4: .*Did you mean 'roles'"),
        ("header = 'no'", "line 4: header must be true or false"),
        ("first_base = 2", "line 4: first_base must be 0 or 1"),
    ],
)
def test_a_faulty_correction_is_named(saved, more, message):
    with pytest.raises(InputError, match=message):
        study(saved, f"{{ file = 'levels.csv', {more} }}").motif_rules.check()


def test_a_dataframe_takes_roles_too():
    frame = pd.DataFrame({"gene": ["G1"], "Length": [1], "gut": [2]})
    source = MotifRules(expression={"file": frame, "roles": {"Length": "value"}}).expression
    assert list(read_expression(source).values) == ["Length", "gut"]
