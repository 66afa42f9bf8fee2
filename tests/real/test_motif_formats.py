import numpy as np
import pytest

from regulens.data.motifs.reader import read_motifs
from regulens.data.source import Source

# The count, and of the first motif its name and a word of its consensus that is no palindrome.
FILES = {
    "ASE_motif_PSSM_meme4.txt": (1, "ASE_motif", "GAAGCC"),
    "CisBP_PWM.txt": (212, "cfi-1", "TTTAATTG"),
    "JASPAR2016_pfm_nematodes.txt": (26, "che-1", "GAAACC"),
    "JASPAR2018_nematodes_transfac.tf": (26, "che-1", "GAAACC"),
    "homer_ap1.motif": (1, "AP-1", "ATGACTCATC"),
    "meme_full.txt": (3, "1", "AAAAAAAAAAAAAAC"),
    "meme_minimal.txt": (5, "motif1", "TATTAATCAA"),
    "uniprobe_full.txt": (3, "GTAATAAA", "GTAATAAA"),
}


@pytest.fixture
def read(shared):
    return lambda name: read_motifs(Source(shared / "data/worm/motif_formats" / name))


@pytest.mark.parametrize("file", FILES)
def test_each_file_gives_its_motifs_the_right_way_round(read, file):
    motifs, (count, name, word) = read(file), FILES[file]
    assert (len(motifs), motifs[0].name) == (count, name)
    assert word in "".join("ACGT"[base] for base in motifs[0].counts.argmax(axis=1))


def test_cis_bp_counts_the_matrices_that_it_withholds(read):
    assert "2 empty motifs (M2598_1.02, M2599_1.02)" in read("CisBP_PWM.txt").notices[0]


def test_transfac_and_jaspar_give_the_same_counts(read):
    jaspar = {motif.id: motif for motif in read("JASPAR2016_pfm_nematodes.txt")}
    for motif in read("JASPAR2018_nematodes_transfac.tf"):
        np.testing.assert_array_equal(motif.counts, jaspar[motif.id].counts)
