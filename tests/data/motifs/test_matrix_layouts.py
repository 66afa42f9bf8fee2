import numpy as np
import pytest

from regulens import InputError
from regulens.data.motifs.reader import read_motifs

COUNTS = [[0, 0, 40, 0], [0, 55, 0, 2], [30, 0, 30, 0], [60, 0, 0, 0], [1, 0, 0, 37]]


def rows(form, counts=COUNTS, letters="GCRAT"):
    return "".join(
        form.format(numbers=" ".join(map(str, row)), letter=letter, number=number) + "\n"
        for number, (row, letter) in enumerate(zip(counts, letters, strict=False), 1)
    )


@pytest.mark.parametrize("title", ["", ">m1\n"])
@pytest.mark.parametrize(
    "form", ["{numbers}", "{letter} {numbers}", "{numbers} {letter}", "{number} {numbers}"]
)
def test_positions_may_be_rows_whatever_their_sums(saved, title, form):
    (motif,) = read_motifs(saved(title + rows(form)))
    assert motif.counts.tolist() == COUNTS


def test_four_rows_with_consensus_letters_are_positions(saved):
    (motif,) = read_motifs(saved(">m\n" + rows("{letter} {numbers}", letters="GCGA")))
    assert motif.counts.tolist() == COUNTS[:4]


def test_four_rows_with_the_letters_of_the_bases_are_bases(saved):
    (motif,) = read_motifs(saved(">m\n" + rows("{letter} {numbers}", letters="ACGT")))
    assert motif.counts.tolist() == np.transpose(COUNTS[:4]).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("{numbers}", COUNTS[:4]), "could be bases or positions"),
        (rows("{letter} {numbers}", letters="ACG"), "each of A, C, G and T once"),
    ],
)
def test_a_layout_that_is_in_doubt_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_motifs(saved(">m\n" + text))
