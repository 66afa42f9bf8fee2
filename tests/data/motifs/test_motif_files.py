import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulens import InputError
from regulens.data.motifs.reader import read_motifs
from regulens.data.source import Source


def lines(matrix, starts=None, end=""):
    starts = starts or [""] * len(matrix)
    rows = ("\t".join(map(str, row)) for row in matrix.tolist())
    return "".join(f"{start}{row}{end}\n" for start, row in zip(starts, rows, strict=False))


def shares(counts):
    return counts / counts.sum(axis=1, keepdims=True)


NUMBERS = [f"{number:02}\t" for number in range(1, 20)]
WRITERS = {
    "meme": lambda id_, m: f"MOTIF {id_}\nletter-probability matrix:\n{lines(shares(m))}",
    "jaspar": lambda id_, m: f">{id_}\n" + lines(m.T, [f"{base} [" for base in "ACGT"], "]"),
    "transfac": lambda id_, m: f"AC {id_}\nXX\nP0 T G C A\n{lines(m[:, ::-1], NUMBERS, ' N')}//\n",
    "homer": lambda id_, m: f">{'N' * len(m)}\t{id_}\t6.1\n{lines(shares(m))}",
    "cis-bp": lambda id_, m: f"Motif\t{id_}\nPos\tA\tC\tG\tT\n{lines(shares(m), NUMBERS)}\n",
    "uniprobe": lambda id_, m: f"{id_}\n" + lines(shares(m).T, [f"{b}:\t" for b in "ACGT"]),
}
positions = st.lists(st.integers(0, 30), min_size=4, max_size=4).filter(lambda row: sum(row) > 1)
matrices = st.lists(positions, min_size=1, max_size=6).map(np.array)


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=20)
@given(st.lists(matrices, min_size=1, max_size=3))
def test_any_written_motifs_read_back(tmp_path_factory, form, counts):
    path = tmp_path_factory.getbasetemp() / "motifs.txt"
    path.write_text("".join(WRITERS[form](f"M{i}", each) for i, each in enumerate(counts)).strip())
    motifs = read_motifs(Source(path))
    assert [motif.id for motif in motifs] == [f"M{i}" for i in range(len(counts))]
    for motif, each in zip(motifs, counts, strict=True):
        np.testing.assert_allclose(motif.probabilities, shares(each))


COUNTS = np.array([[9, 1, 0, 0], [8, 0, 2, 0], [0, 0, 3, 7], [10, 0, 0, 0], [1, 2, 3, 4]])


@pytest.mark.parametrize("width", [3, 4, 5])
@pytest.mark.parametrize("turn", [np.transpose, np.array])
def test_a_bare_matrix_lies_the_way_its_sums_show(saved, width, turn):
    (motif,) = read_motifs(saved(lines(turn(COUNTS[:width])), "MA0004.1.pfm"))
    assert (motif.id, motif.counts.tolist()) == ("MA0004.1", COUNTS[:width].tolist())


def test_withheld_and_repeated_motifs_are_counted(saved):
    write = WRITERS["cis-bp"]
    motifs = read_motifs(saved(write("a", COUNTS) + write("b", COUNTS[:0]) + write("a", COUNTS)))
    assert [motif.id for motif in motifs] == ["a"]
    assert motifs.notices == (
        "input.txt: left out 1 repeated motif (a).",
        "input.txt: left out 1 empty motif (b).",
    )


def test_homers_motifs_may_share_a_description(saved):
    text = "".join(WRITERS["homer"]("AP-1(bZIP)/Homer", m) for m in (COUNTS, COUNTS[::-1]))
    assert [(motif.id, motif.name) for motif in read_motifs(saved(text))] == [
        ("AP-1(bZIP)/Homer", "AP-1"),
        ("AP-1(bZIP)/Homer#2", "AP-1"),
    ]


def test_memes_numbers_may_have_exponents_and_its_bases_may_be_rna(saved):
    (motif,) = read_motifs(saved("MOTIF a\nletter-probability matrix: nsites= 1e+03\n1 0 0 0"))
    assert motif.counts.sum() == 1000
    background = "Background letter frequencies\nA 0.1 C 0.2 G 0.3 U 0.4\n"
    (motif,) = read_motifs(saved(f"{background}MOTIF a\nlog-odds matrix:\n0 0 0 0"))
    np.testing.assert_allclose(motif.probabilities, [[0.1, 0.2, 0.3, 0.4]])


def two(form):
    return WRITERS[form]("a", COUNTS) + WRITERS[form]("b", COUNTS)


def cut(text, count):
    return "".join(text.splitlines(keepends=True)[:-count])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (cut(two("transfac"), 2), "line 16: the last motif is cut short"),
        (cut(two("homer"), 1), "line 7: the matrix is cut short"),
        (cut(two("jaspar"), 1), "line 6: expected each of A, C, G and T"),
        (cut(two("uniprobe"), 4), "line 6: the last motif is cut short"),
        (cut(two("cis-bp"), 7), "line 9: the last motif is cut short"),
        (two("cis-bp").replace("03\t", "04\t"), "line 5: expected position 3"),
        (two("meme").replace("MOTIF b\n", ""), "line 8: this matrix has no MOTIF line"),
        (two("jaspar").removeprefix(">a\n"), "line 1: this matrix has no line such as"),
        (lines(np.eye(4)[[1, 2, 3, 0]]), "line 1: the rows could be bases or positions"),
        (">gene\nACGTACGT\n", "line 2: expected numbers"),
    ],
)
def test_a_damaged_file_names_the_line_and_cause(saved, text, message):
    with pytest.raises(InputError, match=f"input.txt, {message}"):
        read_motifs(saved(text))


def test_another_alphabet_is_not_read_as_dna(saved):
    text = 'ALPHABET "own"\nH\nP\nQ\nZ\nMOTIF m\nletter-probability matrix:\n1 0 0 0\n'
    with pytest.raises(InputError, match="line 1: the alphabet must be that of DNA or RNA"):
        read_motifs(saved(text))
