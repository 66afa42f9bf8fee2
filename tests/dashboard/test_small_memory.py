from collections import Counter
from pathlib import Path

import pytest

from regulens import load_project
from regulens.analyses.core import stages
from regulens.analyses.core.memory import Memory
from regulens.dashboard.components.live import inline
from regulens.dashboard.tissue_specificity.page import TissueSpecificityPage
from regulens.dashboard.workbench.report import report


@pytest.fixture
def project():
    path = Path(__file__).parents[1] / "format1/run/project.toml"
    return load_project(path, ["tissue_specificity.replicates=40"])


@pytest.fixture
def computed(monkeypatch):
    """Leaves the shared memory no room, and counts how often each result is computed."""
    counts = Counter()
    compute = stages.BaseStage.compute

    def counting(stage, snapshot, *arguments):
        if not isinstance(stage, stages.Bundle):
            counts[stage.function.__name__, stage.key(snapshot), arguments] += 1
            assert max(counts.values()) < 20, counts.most_common(1)
        return compute(stage, snapshot, *arguments)

    monkeypatch.setattr(stages, "MEMORY", Memory(1))
    monkeypatch.setattr(stages.BaseStage, "compute", counting)
    return counts


def test_the_report_ends_though_nothing_is_remembered(project, computed):
    assert "40 of 40 cross-validations" in report(project, ["tissue_specificity"])
    assert {n for (name, *_), n in computed.items() if name == "run_wave"} == {1}


def test_replicates_stream_in_though_nothing_is_remembered(project, computed):
    analysis = project.tissue_specificity
    with inline():
        TissueSpecificityPage(analysis).start()
    assert "40 of 40 cross-validations" in analysis.snapshot().funnel(wait=False)
    assert {n for (name, *_), n in computed.items() if name in ("run_wave", "read_features")} == {1}
