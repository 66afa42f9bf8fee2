import gc
import json
import threading

import pytest

from regulens.analyses.project.set_definition import Definition
from regulens.dashboard.server.config import ServerConfig
from regulens.dashboard.server.file_access import UploadBatch
from regulens.dashboard.workbench import workspace as workspaces
from regulens.dashboard.workbench.workspace import Workspace


@pytest.fixture
def config(demo):
    return ServerConfig(demo)


def with_upload(config):
    workspace, batch = Workspace(config), UploadBatch()
    path = workspace.file_access.make_room(batch, "names.tsv", 30)
    path.write_text("gene\tname\nSIM00001\tmine\n")
    workspace.file_access.batches.append(batch)
    workspace.project.motif_rules.update(gene_names=path, min_lift=1.4)
    return workspace, path


def test_a_reload_brings_back_settings_sets_and_uploads(config):
    first, _ = with_upload(config)
    first.project.sets.define("near", Definition("biclusters"))
    first.project.sets.hand_over("near", "motif_rules", "extra_consequents")
    first.project.motif_rules.hypothesis_notes = {"elm -> gut": 'a "note"\n'}
    second = Workspace(config, first.work())
    assert second.faults == []
    assert second.project.content() == first.project.content()
    assert second.project.motif_rules.snapshot().names == {"SIM00001": "mine"}
    assert second.project.motif_rules.promoters is config.project.motif_rules.promoters
    assert config.project.motif_rules.min_lift == 1


def test_uploads_expire_and_the_settings_outlive_them(config, monkeypatch):
    monkeypatch.setattr(workspaces, "KEEP_SECONDS", 0)
    workspace, path = with_upload(config)
    work = workspace.work()
    workspace.close()
    for timer in threading.enumerate():
        if getattr(timer, "function", None) is workspaces._expire:
            timer.join(10)
    gc.collect()
    assert not path.exists()
    later = Workspace(config, work)
    assert later.lost.file_names() == ["names.tsv"]
    assert (later.project.motif_rules.min_lift, later.project.motif_rules.gene_names) == (1.4, None)


def test_a_tab_cannot_name_a_file_that_is_not_on_offer(config, saved):
    work = json.loads(Workspace(config).work())
    secret = saved("gene\tname\nSIM00001\tsecret\n").path
    work["project"] = work["project"].replace(
        str(config.project.motif_rules.gene_names.path), str(secret)
    )
    assert Workspace(config, json.dumps(work)).project.motif_rules.gene_names is None
    assert "could not be restored" in Workspace(config, "{").faults[0]
