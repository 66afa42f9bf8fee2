"""What someone at a Python prompt finds: names, signatures, help, summaries and pickles."""

import doctest
import inspect
import pickle
import pydoc
import rlcompleter
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

import regulens
from regulens import InputError, MotifRules, load_project
from regulens.analyses.core.memory import MEMORY
from regulens.analyses.registry import ANALYSES

each_analysis = pytest.mark.parametrize("kind", ANALYSES.values())
COMMON_NAMES = {
    "advice",
    "check",
    "copy",
    "declared",
    "funnel",
    "inputs",
    "key",
    "name",
    "notices",
    "param",
    "question",
    "setting",
    "settings",
    "snapshot",
    "tables",
    "title",
    "update",
}


@pytest.fixture
def tiny():
    return load_project(Path(__file__).parent / "format1/run/project.toml")


def completions(text, **names):
    return {match.rstrip("()") for match in rlcompleter.Completer(names).attr_matches(text)}


@each_analysis
def test_the_public_names_are_settings_tables_and_a_few_methods(kind):
    public = {name for name in dir(kind()) if not name.startswith("_")}
    assert public - {*kind.declared, *kind.tables} - {"evaluate", "pin", "unpin"} == COMMON_NAMES


@each_analysis
def test_the_signature_and_help_come_from_the_declarations(kind):
    keywords = inspect.signature(kind).parameters
    assert {name: keyword.default for name, keyword in keywords.items()} == kind().settings
    text = " ".join(pydoc.render_doc(kind, renderer=pydoc.plaintext).replace("|", "").split())
    assert "Query" not in text
    assert [name for name, setting in kind.declared.items() if setting.doc not in text] == []
    for name, table in kind.tables.items():
        assert table.summary.endswith(".")
        help_text = " ".join(inspect.getdoc(getattr(kind, name)).split())
        assert all(f"{column} {meaning}" in help_text for column, meaning in table.columns.items())


@each_analysis
def test_the_example_in_the_docstring_runs(kind):
    example = doctest.DocTestParser().get_doctest(kind.__doc__, {}, kind.__name__, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@each_analysis
def test_every_column_is_explained_in_its_order(kind, demo, tiny):
    for project in (demo, tiny):
        for name, table in kind.tables.items():
            columns = list(getattr(project.analyses[kind.key], name))
            assert columns == [column for column in table.columns if column in columns], name


def test_tab_completion_finds_the_classes_and_the_analyses_and_computes_nothing(tiny):
    assert {"regulens.MotifRules", "regulens.load_project"} <= completions(
        "regulens.", regulens=regulens
    )
    assert "project.biclusters" in completions("project.", project=tiny)
    MEMORY.clear()
    assert {"a.rules", "a.sites", "a.pin"} <= completions("a.", a=tiny.motif_rules)
    assert MEMORY.used_bytes == 0


def test_the_package_has_a_version_and_types_but_no_tests():
    assert regulens.__version__ == version("regulens")
    assert Path(regulens.__file__).with_name("py.typed").exists()
    with pytest.raises(ModuleNotFoundError):
        import_module("regulens.tests")


def test_the_summaries_are_short_and_escaped_and_read_no_file():
    analysis = MotifRules(promoters="/no/such/<b>.fa", min_lift=2)
    assert repr(analysis) == str(analysis) == "MotifRules(promoters='<b>.fa', min_lift=2)"
    html = analysis._repr_html_()
    assert "&lt;b&gt;.fa" in html
    assert "min_confidence" not in html
    assert all(f"<code>{name}</code>" in html for name in analysis.tables)


@each_analysis
def test_a_pickled_analysis_gives_the_same_table_and_holds_no_result(kind, tiny):
    analysis, name = tiny.analyses[kind.key], next(iter(kind.tables))
    table = getattr(analysis, name)
    pickled = pickle.dumps(analysis)
    assert len(pickled) < 20_000
    MEMORY.clear()
    pd.testing.assert_frame_equal(getattr(pickle.loads(pickled), name), table)


@pytest.mark.parametrize("name", ["rules", "funnel", "evaluate", "tables"])
def test_only_settings_can_be_assigned(name):
    with pytest.raises(AttributeError, match=r"cannot be (set|assigned)"):
        setattr(MotifRules(), name, None)


@each_analysis
def test_the_funnel_is_the_same_before_and_after_the_tables_are_read(kind, tiny):
    MEMORY.clear()
    analysis = tiny.analyses[kind.key]
    if kind.key == "mark_rules":
        analysis.min_lift = 0.5
    before = analysis.funnel
    for name in kind.tables:
        getattr(analysis, name)
    assert analysis.funnel == before


@pytest.mark.parametrize(
    ("key", "rule", "respelled"),
    [
        ("motif_rules", "elm & oak -> gut", "oak&SIM0->gut"),
        ("mark_rules", "H3K4me3[+] & H3K9ac[+] -> H3K27ac[+]", "H3K9ac[+]&H3K4me3[+]->H3K27ac[+]"),
    ],
)
def test_pinning_and_unpinning(tiny, key, rule, respelled):
    analysis = tiny.analyses[key]
    before = analysis.setting("hypotheses"), analysis.hypothesis_notes
    analysis.pin(rule)
    analysis.pin(respelled, note="Try a reporter.")
    assert analysis.setting("hypotheses") == (*before[0], rule)
    assert analysis.hypotheses[["rule", "note"]].iloc[-1].tolist() == [rule, "Try a reporter."]
    with pytest.raises(InputError):
        analysis.pin("nothing -> nowhere")
    analysis.unpin(respelled)
    assert (analysis.setting("hypotheses"), analysis.hypothesis_notes) == before
    with pytest.raises(InputError, match="no pinned rule"):
        analysis.unpin(rule)


def test_unpinning_one_rule_of_a_wildcard_keeps_the_others_and_their_note(tiny):
    analysis = tiny.motif_rules
    analysis.update(hypotheses=["gone -> gut"], extra_consequents=None)
    analysis.pin("ash -> *", note="Any cell type?")
    analysis.unpin("ash -> gut")
    analysis.unpin("gone -> gut")
    assert analysis.hypotheses[["rule", "note"]].to_numpy().tolist() == [
        ["ash -> neuron", "Any cell type?"]
    ]
