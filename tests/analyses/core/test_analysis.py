import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Barrier

import numpy as np
import pandas as pd
import param
import pytest

from regulens import InputError, MotifRules, load_project
from regulens.analyses.core.analysis import Analysis
from regulens.analyses.core.memory import Memory
from regulens.analyses.core.settings import Input
from regulens.analyses.core.snapshot import Snapshot
from regulens.analyses.core.stages import Query, Stage
from regulens.analyses.core.tables import Table
from regulens.analyses.core.work import Cancelled, Work, parallel_map
from regulens.analyses.project.project import Project


@pytest.fixture
def toy():
    calls = []

    def read(source):
        calls.append("read")
        return pd.DataFrame({"x": source.value})

    def cut(table, least):
        calls.append("cut")
        return table[table["x"] >= least]

    class ToySnapshot(Snapshot):
        table = Stage(read, "values")
        kept = Stage(cut, "table", "least")

    class Toy(Analysis):
        _snapshot_type = ToySnapshot
        values = Input()
        least = param.Number(0)
        kept = Table("kept", "The values that are large enough.", {"x": "A value."})

    return Toy, calls


def test_only_the_stages_behind_a_change_run_again(toy):
    kind, calls = toy
    analysis = kind(values=[1, 2, 3])
    assert calls == []
    for least, rows in ((0, 3), (2, 2), (0, 3)):
        analysis.least = least
        assert len(analysis.kept) == rows
    assert len(kind(values=[1, 2, 3], least=2).kept) == 2
    assert calls == ["read", "cut", "cut"]
    assert analysis.snapshot().settings_used_by("table") == {"values"}


def test_editing_an_input_or_a_result_changes_nothing_remembered(toy):
    values = [1, 2, 3]
    analysis = toy[0](values=values)
    values[0] = 99
    table = analysis.kept
    table.loc[1, "x"] = -1
    table["y"] = 0
    assert analysis.kept.to_dict("list") == {"x": [1, 2, 3]}


def test_a_snapshot_keeps_its_settings(toy):
    analysis = toy[0](values=[1, 2, 3])
    snapshot = analysis.snapshot()
    analysis.least = 3
    assert (len(snapshot.kept), len(analysis.kept)) == (3, 1)


def test_the_memory_is_bounded_and_drops_the_least_recent():
    memory, made = Memory(30_000), []
    for key in "abacab":
        memory.recall(key, lambda key=key: made.append(key) or np.zeros(1500))
    assert "".join(made) == "abcb"
    assert memory.used_bytes <= 30_000


def test_two_threads_compute_a_result_once():
    memory, made, together = Memory(10**6), [], Barrier(4)

    def ask(_):
        together.wait()
        return memory.recall("key", lambda: made.append(1) or np.sort(np.arange(10**6)[::-1])[5])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == [5] * 4
    assert made == [1]


def test_work_reports_progress_and_stops_when_cancelled():
    heard = []
    work = Work(report=lambda *progress: heard.append(progress))
    with work.active():
        assert parallel_map(abs, [-1, -2], "task") == [1, 2]
        assert heard[-1] == ("task", 2, 2)
        work.cancelled.set()
        with pytest.raises(Cancelled):
            parallel_map(abs, [-1, -2])


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("min_suport", 3, "Did you mean 'min_support'"),
        ("min_confidence", 20, "min_confidence must be at most 1, not 20"),
        ("min_support", 0, "must be above 0"),
        ("min_lift", float("nan"), "must be a number"),
        ("max_motifs", 2.5, "a whole number"),
        ("window", [200, 100], "smaller number first"),
        ("test", "Fischer", "Did you mean 'fisher'"),
        ("as_in_paper", "yes", "true or false"),
    ],
)
def test_a_bad_setting_is_refused_in_plain_words(name, value, message):
    with pytest.raises(InputError, match=message):
        MotifRules(**{name: value})
    with pytest.raises(InputError, match=message):
        setattr(MotifRules(), name, value)


def test_a_switch_sets_its_settings_and_given_ones_win():
    analysis = MotifRules(test="fisher", as_in_paper=True)
    assert (analysis.test, analysis.fdr_family) == ("fisher", "mined")
    assert analysis.copy().settings == analysis.settings
    analysis.as_in_paper = False
    assert analysis.settings == MotifRules().settings
    analysis.as_in_paper = True
    assert (analysis.test, analysis.overlaps) == ("chi_square", "mast")


def by_assignment(analysis, **settings):
    for name, value in settings.items():
        setattr(analysis, name, value)
    return analysis


def by_update(analysis, **settings):
    analysis.update(**settings)
    return analysis


def by_command_line(analysis, **settings):
    with TemporaryDirectory() as folder:
        path = Path(folder, "project.toml")
        path.write_text(Project({"motif_rules": analysis}).to_toml())
        changes = [f"motif_rules.{name}={json.dumps(value)}" for name, value in settings.items()]
        return load_project(path, changes).motif_rules


@pytest.mark.parametrize("change", [by_assignment, by_update, by_command_line])
def test_every_way_to_set_a_switch_keeps_the_users_own_values(change):
    assert change(MotifRules(max_similarity=0.9), as_in_paper=False).max_similarity == 0.9
    assert change(MotifRules(as_in_paper=True, test="fisher"), as_in_paper=True).test == "fisher"
    switched_on = change(MotifRules(), as_in_paper=True, max_similarity=0.9)
    assert (switched_on.max_similarity, switched_on.test) == (0.9, "chi_square")
    switched_off = change(switched_on, as_in_paper=False)
    assert (switched_off.max_similarity, switched_off.test) == (0.9, "fisher")


@pytest.mark.parametrize("change", [by_assignment, by_update])
def test_switching_off_brings_back_the_values_that_were_replaced(change):
    analysis = change(MotifRules(max_similarity=0.9), as_in_paper=True)
    assert analysis.max_similarity == 0.6
    assert change(analysis.copy(), as_in_paper=False).max_similarity == 0.9


def test_a_refused_update_changes_nothing():
    analysis = MotifRules()
    with pytest.raises(InputError):
        analysis.update(as_in_paper=True, min_lift=2, hypotheses=[3])
    assert analysis.settings == MotifRules().settings


def test_a_remembered_array_cannot_be_written_to(demo):
    scores = demo.region_selection.snapshot().scores
    with pytest.raises(ValueError, match="read-only"):
        scores *= 0


def test_a_result_that_holds_a_query_is_not_shared():
    class Careless(Snapshot):
        scaled = Query(lambda factor, x: factor * x, "factor")
        holder = Stage(lambda scaled: {"query": (scaled,)}, "scaled")

    with pytest.raises(TypeError, match="must be plain data"):
        _ = Careless({"factor": 2}).holder
