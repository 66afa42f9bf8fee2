import gc
import zipfile

import pytest

from regulens import Biclusters, InputError
from regulens.dashboard.server import file_access as file_access_module
from regulens.dashboard.server.file_access import FileAccess, UploadBatch
from regulens.dashboard.server.saved_work import open_saved

BED = "chr1\t0\t100\n"


@pytest.fixture
def file_access(tmp_path):
    for name in ("data/a.bed", "data/.hidden/b.bed", "private/secret.bed", "private/served.bed"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(BED)
    (tmp_path / "data/link.bed").symlink_to(tmp_path / "private/secret.bed")
    return FileAccess([tmp_path / "private/served.bed"], tmp_path / "data")


def upload(file_access, **files):
    batch = UploadBatch()
    for name, text in files.items():
        file_access.make_room(batch, name.replace("_", "."), len(text)).write_text(text)
    file_access.batches.append(batch)
    return list(batch.sizes)


def zipped(folder, files):
    with zipfile.ZipFile(folder / "work.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return [folder / "work.zip"]


def test_only_what_is_on_offer_is_listed(file_access):
    upload(file_access, mine_bed=BED)
    assert list(file_access.listing()) == ["mine.bed (uploaded)", "served.bed", "data/a.bed"]


@pytest.mark.parametrize(
    "setting",
    [
        "loci = '{}'",
        "tracks = '{}'",
        "tracks = ['{}']",
        "tracks = {{H3K4me3 = '{}'}}",
        "tracks = {{file = ['{}'], mark = ['H3K4me3']}}",
        "tracks = 'sheet.tsv'",
    ],
)
@pytest.mark.parametrize(
    "path",
    [
        "{}/private/secret.bed",
        "{}/private/absent.bed",
        "{}/data/../private/secret.bed",
        "../private/secret.bed",
        "{}/data/link.bed",
        "{}/data/.hidden/b.bed",
    ],
)
def test_a_project_or_sheet_cannot_name_a_file_outside(file_access, tmp_path, setting, path):
    path = path.format(tmp_path)
    text = f"format = 1\n[biclusters]\n{setting.format(path)}"
    sheet = f"file\tmark\n{path}\tH3K4me3\n"
    for files in (
        upload(file_access, study_toml=text, sheet_tsv=sheet),
        zipped(tmp_path, {"study.toml": text, "sheet.tsv": sheet}),
    ):
        with pytest.raises(InputError, match="is not among the files that this page may read"):
            open_saved(files, file_access)


def test_a_glob_matches_only_what_is_on_offer(file_access, tmp_path):
    text = f"format = 1\n[biclusters]\ntracks = '{tmp_path}/*/*.bed'"
    tracks = open_saved(upload(file_access, study_toml=text), file_access).biclusters.tracks
    assert [path.name for path in tracks.files] == ["a.bed", "served.bed"]


def test_files_are_found_in_the_data_folder_and_among_the_uploads(file_access, tmp_path):
    (mine,) = upload(file_access, mine_bed=BED)
    text = "format = 1\n[biclusters]\nloci = 'a.bed'\ngenes = '../elsewhere/mine.bed'"
    analysis = open_saved(upload(file_access, study_toml=text), file_access).biclusters
    assert (analysis.loci.path, analysis.genes.path) == (tmp_path / "data/a.bed", mine)


def test_one_upload_cannot_stand_for_two_tracks(file_access):
    text = "format = 1\n[biclusters]\ntracks = {A = 'a/x.bed', B = 'b/x.bed'}"
    with pytest.raises(InputError, match=r"two files are called x\.bed"):
        open_saved(upload(file_access, study_toml=text, x_bed=BED), file_access)


def test_another_visitors_upload_is_refused(file_access):
    (theirs,) = upload(other := FileAccess(), theirs_bed=BED)
    assert other.find(theirs) == theirs
    with pytest.raises(InputError, match="is not among"):
        file_access.find(theirs)


@pytest.mark.parametrize("name", ["../escape.txt", "/escape.txt", "a\\..\\..\\escape.txt"])
def test_a_zip_cannot_write_outside_its_folder(file_access, tmp_path, name):
    with pytest.raises(InputError, match="cannot be the name"):
        open_saved(zipped(tmp_path, {name: "x"}), file_access)
    assert not file_access.uploads


def test_limits_hold_for_what_a_zip_unpacks_to(file_access, tmp_path, monkeypatch):
    monkeypatch.setattr(file_access_module, "MAX_TOTAL_BYTES", 150_000)
    with pytest.raises(InputError, match="With b, your uploads would pass the limit"):
        open_saved(zipped(tmp_path, dict.fromkeys("ab", "x" * 100_000)), file_access)
    (tmp_path / "work.zip").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"work\.zip cannot be unpacked"):
        open_saved([tmp_path / "work.zip"], file_access)


def test_uploads_go_when_no_visitor_holds_them():
    (path,) = upload(file_access := FileAccess(), mine_bed=BED)
    assert path.exists()
    del file_access
    gc.collect()
    assert not path.parent.exists()


def test_uploads_are_private_where_the_data_folder_holds_the_temporary_one():
    (path,) = upload(owner := FileAccess(), mine_bed=BED)
    assert owner.permits(path)
    assert not FileAccess(data_dir=path.parents[1]).permits(path)


def test_the_same_tracks_work_after_another_visitors_have_gone():
    def tracks_of(file_access):
        paths = upload(file_access, H3K4me3_bed=BED)
        return Biclusters(
            tracks={"file": [str(paths[0])], "mark": ["H3K4me3"]}
        ).snapshot().all_tracks, paths

    tracks_of(FileAccess())
    tracks, paths = tracks_of(file_access := FileAccess())
    assert [track.source.path for track in tracks.tracks] == paths == file_access.uploads


def test_a_zip_counts_once_and_unused_uploads_are_let_go(file_access, tmp_path):
    upload(file_access, old_bed=BED)
    (archive,) = upload(file_access, work_zip="")
    files = {"p.toml": "format = 1\n[biclusters]\nloci = 'new.bed'", "new.bed": BED}
    archive.write_bytes(zipped(tmp_path, files)[0].read_bytes())
    file_access.keep_only(open_saved([archive], file_access).biclusters.loci.files)
    assert ([path.name for path in file_access.uploads], archive.exists()) == (list(files), False)
