"""An upload goes by its own name. Its temporary path is shown and saved nowhere."""

import io
import tempfile
import zipfile
from pathlib import Path

import pybigtools
import pytest

from regulens import InputError
from regulens.analyses.project.saving import bundle, project_file, script
from regulens.dashboard.server.config import ServerConfig
from regulens.dashboard.server.file_access import UPLOAD_PREFIX, FileAccess, UploadBatch
from regulens.dashboard.server.saved_work import open_saved
from regulens.dashboard.workbench.report import report
from regulens.dashboard.workbench.workspace import Workspace
from regulens.data.tracks.bigwig import MAGIC

STUDY = Path(__file__).parents[2] / "format1"
BED = "chr1\t0\t100\n"


def upload(file_access, files):
    batch = UploadBatch()
    for name, content in files.items():
        content = content.encode() if isinstance(content, str) else content
        file_access.make_room(batch, name, len(content)).write_bytes(content)
    file_access.batches.append(batch)
    return list(batch.sizes)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return {"work.zip": buffer.getvalue()}


def study(settings, files):
    return {"study.toml": f"format = 1\n[biclusters]\n{settings}", "loci.bed": BED} | files


def with_tracks(tracks, files):
    return study(f"loci = 'loci.bed'\ntracks = {tracks!r}", files)


def test_nothing_that_is_shown_or_saved_has_a_temporary_path(demo):
    config = ServerConfig(demo)
    workspace = Workspace(config)
    files = {path.name: path.read_bytes() for path in (STUDY / "inputs").iterdir()}
    files["project.toml"] = (STUDY / "run/project.toml").read_text()  # it names sheets as files
    workspace.open(open_saved(upload(workspace.file_access, files), workspace.file_access))
    project, uploads = workspace.project, workspace.file_access.uploads
    assert set(project.input_files()) <= set(uploads)
    assert project.biclusters.tracks.name == "tracks.tsv"
    assert project.biclusters.tracks.tracks[0].source.name == "blood_H3K4me3.bedGraph.gz"

    with zipfile.ZipFile(io.BytesIO(bundle(project, uploads))) as archive:
        texts = [archive.read("project.toml").decode(), *archive.namelist()]
    texts += [project_file(project, uploads), report(project), workspace.work()]
    for analysis in project.analyses.values():
        texts += [script(analysis, uploads), repr(analysis), *analysis.check()]
    assert [text[:200] for text in texts if UPLOAD_PREFIX in text] == []

    reloaded = Workspace(config, workspace.work())
    assert reloaded.faults == []
    assert reloaded.project.content() == project.content(inline_sheets=uploads)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"study.toml": "format = 2"}, "study.toml: 'format' is 2"),
        (study("alpha = 7", {}), "study.toml, line 3: alpha must be"),
        (zipped({"work/study.toml": "format ="}), "work/study.toml: is not valid TOML"),
        (zipped({"a": "x", "a/b": "x"}), "work.zip cannot be unpacked: "),
        (with_tracks("*.bw", {}), "study.toml, line 4: *.bw: no file matches *.bw."),
        (with_tracks(["../no/*.bw"], {}), "the given tracks: no file matches ../no/*.bw."),
        (with_tracks("a.bw", {}), "line 4: a.bw: 'a.bw' is not among"),
        (with_tracks("s.tsv", {"s.tsv": "file\tmark\na.bed\tA\n"}), "line 4: s.tsv, line 2: "),
        (with_tracks("s.tsv", {"s.tsv": "file\tmark\na.bed\tA\n", "a.bed": ""}), "a.bed: the file"),
        (with_tracks("A.bed", {"A.bed": "chr2\t0\t9\n"}), "and A.bed (chr2) have no chromosome"),
        (with_tracks("A.bed", {"A.bed": BED, "loci.bed": ""}), "loci.bed: the file is empty."),
        (with_tracks("A.bw", {"A.bw": MAGIC + bytes(9)}), "A.bw: the bigWig file is truncated"),
    ],
)
def test_a_fault_names_the_upload_as_the_visitor_knows_it(files, message):
    file_access = FileAccess()
    with pytest.raises(InputError) as fault:
        open_saved(upload(file_access, files), file_access).biclusters.check()
    assert message in str(fault.value)
    assert tempfile.gettempdir() not in str(fault.value)


@pytest.mark.parametrize("part", ["end", "values"])
def test_a_bigwig_that_opens_but_is_damaged_goes_by_its_own_name(tmp_path, part):
    path = tmp_path / "A.bw"
    pybigtools.open(str(path), "w").write({"chr1": 9000}, [("chr1", 0, 9000, 1.0)])
    content = bytearray(path.read_bytes())
    if part == "end":
        del content[-4:]
    else:
        first_block = int.from_bytes(content[16:24], "little") + 8
        content[first_block : first_block + 8] = bytes(8)
    file_access = FileAccess()
    files = with_tracks("A.bw", {"A.bw": bytes(content), "loci.bed": "chr1\t4000\t4100\n"})
    with pytest.raises(InputError, match=r"^A\.bw: the bigWig file is truncated") as fault:
        _ = open_saved(upload(file_access, files), file_access).biclusters.biclusters
    assert tempfile.gettempdir() not in str(fault.value)


def test_two_uploads_of_one_name_stay_apart_through_a_reload(demo):
    config = ServerConfig(demo)
    workspace = Workspace(config)
    (older,) = upload(workspace.file_access, {"a.bed": BED})
    (newer,) = upload(workspace.file_access, {"a.bed": BED * 2})
    source = workspace.file_access.source
    workspace.project.biclusters.update(loci=source(older), genes=source(newer))
    reloaded = Workspace(config, workspace.work()).project.biclusters
    assert (reloaded.loci.path, reloaded.genes.path) == (older, newer)
    assert reloaded.loci.name == reloaded.genes.name == "a.bed"
