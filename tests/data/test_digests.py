"""The checksum of a large file is taken once, and again after any write to it."""

import hashlib
import os
import time
from unittest.mock import Mock

import pytest

from regulens.data import digests
from regulens.data.source import Source


@pytest.fixture
def reads(monkeypatch):
    monkeypatch.setattr(digests, "_MIN_REMEMBERED_BYTES", 1)
    monkeypatch.setattr(hashlib, "file_digest", Mock(wraps=hashlib.file_digest))
    return hashlib.file_digest


def test_a_checksum_is_remembered_until_a_write_that_keeps_size_and_time(saved, reads, monkeypatch):
    monkeypatch.setattr(digests, "_MIN_AGE_SECONDS", -1)
    path = saved("ACGT").path
    assert Source(path).checksum == Source(path).checksum == hashlib.sha256(b"ACGT").hexdigest()
    assert reads.call_count == 1
    before = path.stat()
    time.sleep(0.02)  # past one step of the file system's clock
    path.write_text("TTTT")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Source(path).checksum == hashlib.sha256(b"TTTT").hexdigest()


def test_a_file_that_was_just_written_is_always_read(saved, reads, monkeypatch):
    monkeypatch.setattr(digests, "_MIN_AGE_SECONDS", 600)
    path = saved("ACGT").path
    assert Source(path).checksum == Source(path).checksum
    assert reads.call_count == 2
