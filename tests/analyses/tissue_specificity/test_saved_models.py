import json

import pandas as pd
import pytest

from regulens import InputError, TissueSpecificity
from regulens.analyses.project.project import Project
from regulens.analyses.project.writing import result_files
from regulens.analyses.tissue_specificity import validation
from regulens.analyses.tissue_specificity.scoring import auc
from regulens.dashboard.components.live import inline
from regulens.dashboard.tissue_specificity.page import TissueSpecificityPage
from regulens.dashboard.workbench.report import report


@pytest.fixture
def analysis(demo):
    demo.tissue_specificity.update(replicates=2, features="promoter", rounds=30)
    return demo.tissue_specificity


@pytest.fixture
def model_of(saved):
    def save(analysis, name="models.json"):
        return saved(analysis.snapshot().extra_files()[name], name).path

    return save


def on_new_tracks(analysis, model):
    kept = {name: analysis.inputs[name] for name in ("genes", "cpg_islands")}
    return TissueSpecificity(tracks=analysis.transfer_tracks, model=model, **kept)


def draw_every_tab(analysis):
    with inline():  # which raises what a page would show as its fault
        page = TissueSpecificityPage(analysis)
        page.gene = "sim-1"
        page.start()
        page.listing = "Predict in another cell type"
        for title in page._figures:
            page.figure = title
        page.close()


def test_the_scores_are_those_of_the_saved_model_and_nothing_is_trained(
    analysis, model_of, monkeypatch
):
    weak = analysis.copy()
    weak.marks = ["H3K9me3"]
    analysis.update(model=model_of(weak), replicates=30, seed=77)
    monkeypatch.delattr(validation, "fit")
    result_files(analysis)
    found = analysis.performance.set_index("promoter_class")
    assert found["model"].tolist() == ["saved", "saved"]
    for name, genes in analysis.predictions.query("label != ''").groupby("promoter_class"):
        area = auc((genes["label"] == "specific").to_numpy(), genes["score"].to_numpy())
        assert found.loc[name, "auc"] == pytest.approx(area, abs=0.015)
    assert f"the saved model models.json → AUC {found['auc'].iloc[0]:.2f}" in analysis.funnel
    assert set(analysis.importance["mark"]) == {"H3K9me3"}


def test_a_transfers_model_gives_its_table_again_on_the_same_tracks(analysis, model_of):
    analysis.transfer_tissue = None
    again = on_new_tracks(analysis, model_of(analysis, "transfer_models.json"))
    pd.testing.assert_frame_equal(
        again.predictions, analysis.transfer.drop(columns="in_training").reset_index(drop=True)
    )
    assert any("transfer_tracks lack H4K20me1" in notice for notice in analysis.notices)


def test_a_saved_model_is_drawn_on_new_tracks_with_no_atlas(analysis, model_of):
    again = on_new_tracks(analysis, model_of(analysis, "transfer_models.json"))
    draw_every_tab(again)
    text = report(Project({again.key: again}))
    assert "2,000 genes → the saved model" in text
    assert "cross-validation on balanced" not in text
    assert not any("No model is trained" in notice for notice in again.notices)


def test_too_few_labels_leave_a_page_and_no_model(analysis, saved):
    analysis.update(n_specific=8, n_housekeeping=8)
    draw_every_tab(analysis)
    assert not analysis.snapshot().extra_files()
    with pytest.raises(InputError, match=r"There is no model.*Raise n_specific"):
        analysis.snapshot().model_text()
    analysis.model = saved('{"format": 1, "features": "promoter", "stumps": {}}').path
    with pytest.raises(InputError, match="holds no model"):
        analysis.check()


def test_a_model_of_shuffled_labels_says_so_and_is_refused(analysis, model_of):
    analysis.shuffle = True
    path = model_of(analysis)
    analysis.update(shuffle=False, model=path)
    with pytest.raises(InputError, match=r"models\.json.*trained on shuffled data"):
        analysis.check()
    assert json.loads(path.read_text())["shuffled"] == ["the labels among the labelled genes"]
