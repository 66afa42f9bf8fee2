"""Bytes become the same text whether a file is read whole or in blocks."""

import pytest

from regulens import InputError
from regulens.data import source as source_module


@pytest.mark.parametrize("word", ["β", "Mφ", "ΔNp63", "βTub56D", "célula", "µ", "肝"])
@pytest.mark.parametrize("n_rows", [1, 30, 2000])
def test_valid_utf8_is_read_as_utf8(saved, word, n_rows):
    text = f"gene\t{word}\n" + "g\t1\n" * n_rows
    assert saved(text).text() == text
    assert next(saved(text).stream()) == f"gene\t{word}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blocks_replace_and_lose_nothing(saved, monkeypatch, encoding, end):
    monkeypatch.setattr(source_module, "_BLOCK", 7)
    lines = ["plain"] * 5 + ["5’ célula", "last"]
    source = saved(end.join(lines).encode(encoding))
    assert list(source.stream()) == source.text().split("\n") == lines


def test_bytes_of_no_known_encoding_are_refused(saved):
    with pytest.raises(InputError, match="is not a text file"):
        list(saved(b"a\x81\xe9b").stream())
