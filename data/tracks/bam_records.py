"""This module takes the few fields that counting needs from the records of a BAM file.

htslib unpacks and checks the bytes. The fields are then read as arrays, because making pysam's
object for each read takes longer than all the rest of region selection.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pysam

_BYTES_PER_BATCH = 4 << 20
# Each record starts with these (the SAM specification, section 4.2). Its name and CIGAR follow.
_HEAD = np.dtype(
    [
        ("size", "<i4"),  # of the rest of the record
        ("chrom", "<i4"),
        ("start", "<i4"),
        ("name_length", "u1"),
        ("quality", "u1"),
        ("bin", "<u2"),
        ("n_operations", "<u2"),
        ("flag", "<u2"),
        ("n_bases", "<i4"),
        ("mate", "<i4", 2),
        ("pair_length", "<i4"),
    ]
)
_SIZE = struct.Struct("<I")
_LONGEST_RECORD = 1 << 28  # a longer one is damage, and must not be read into memory
_COVERS_REFERENCE = np.isin(
    range(16), [pysam.CMATCH, pysam.CDEL, pysam.CREF_SKIP, pysam.CEQUAL, pysam.CDIFF]
)


class Reads(NamedTuple):
    """Reads holds one batch of records, with an array for each field."""

    flag: np.ndarray
    quality: np.ndarray
    chrom: np.ndarray
    start: np.ndarray
    end: np.ndarray
    pair_length: np.ndarray


def read_batches(file: pysam.AlignmentFile) -> Iterator[Reads]:
    """Yield the reads of a file that has just been opened. Raise ValueError if it is damaged."""
    with pysam.BGZFile(file.filename, "rb", None) as stream:
        stream.seek(file.tell())
        data = b""
        while more := stream.read(_BYTES_PER_BATCH):
            data += more
            bounds = _record_bounds(data)
            if len(bounds) > 1:
                yield _fields(data, bounds, file.nreferences)
            data = data[bounds[-1] :]
    if data:
        raise ValueError("The last record is cut short.")


def _record_bounds(data: bytes) -> np.ndarray:
    """Return where each whole record starts, and then where the last one ends."""
    size_at, place, last = _SIZE.unpack_from, 0, len(data) - _SIZE.size
    bounds = [0]
    while place <= last:  # this loop takes a third of the time, so it checks nothing
        place += size_at(data, place)[0] + 4
        bounds.append(place)
    all_bounds = np.array(bounds)
    sizes = np.diff(all_bounds)
    if ((sizes < _HEAD.itemsize) | (sizes > _LONGEST_RECORD)).any():
        raise ValueError("A record has an impossible size.")
    return all_bounds[all_bounds <= len(data)]


def _fields(data: bytes, bounds: np.ndarray, n_chroms: int) -> Reads:
    heads = _gather(data, _HEAD, bounds[:-1])
    n_operations = heads["n_operations"].astype(int)
    cigar_start = bounds[:-1] + _HEAD.itemsize + heads["name_length"]
    if (cigar_start + 4 * n_operations > bounds[1:]).any() or heads["chrom"].max() >= n_chroms:
        raise ValueError("A record contradicts itself or the header.")
    read = np.repeat(np.arange(len(heads)), n_operations)
    rank = np.arange(len(read)) - (np.cumsum(n_operations) - n_operations)[read]
    operations = _gather(data, np.dtype("<u4"), cigar_start[read] + 4 * rank)
    lengths = np.where(_COVERS_REFERENCE[operations & 15], operations >> 4, 0)
    flag, quality, chrom, start, pair_length = (
        heads[name].astype(int) for name in ("flag", "quality", "chrom", "start", "pair_length")
    )
    end = start + np.bincount(read, lengths, len(heads)).astype(int)
    return Reads(flag, quality, chrom, start, end, pair_length)


def _gather(data: bytes, dtype: np.dtype, places: np.ndarray) -> np.ndarray:
    """Return the items that start at these bytes."""
    raw = np.ndarray(len(data) - dtype.itemsize + 1, f"V{dtype.itemsize}", data, strides=(1,))
    return raw[places].view(dtype)
