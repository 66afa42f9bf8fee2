"""This module downloads an example's files, and keeps only those that match their checksums."""

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pooch
import requests

from ..errors import InputError
from ..export.text import write_files
from .catalogue import Example, PublicFile

Progress = Callable[[int], object]  # takes the bytes so far, and may raise to stop the download
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 2**14

pooch.get_logger().setLevel(logging.WARNING)  # it would print a mirror's address, with any password


def write_example(example: Example, folder: Path, mirror: str | None, progress: Progress) -> Path:
    """Download an example and return its project file. No file that differs is replaced."""
    project_file = folder / "project.toml"
    content = example.project_text.encode()
    try:
        in_the_way = [
            folder / file.name
            for file in example.files
            if (folder / file.name).exists() and pooch.file_hash(folder / file.name) != file.sha256
        ]
        if project_file.exists() and project_file.read_bytes() != content:
            in_the_way.append(project_file)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from error
    if in_the_way:
        raise InputError(f"{in_the_way[0]} exists and would be overwritten. Choose another folder.")
    download(example, folder, mirror, progress)
    write_files({project_file: content})
    return project_file


def download(example: Example, folder: Path, mirror: str | None, progress: Progress) -> None:
    """Fetch those of an example's files that the folder lacks, or has with another content.

    A mirror has each file at MIRROR/EXAMPLE/FILE. If `mirror` is None, `REGULENS_MIRROR` names
    it. With a mirror, the public addresses are never tried. A fault names neither the mirror nor
    the folder, since a visitor of the dashboard may read it.
    """
    if mirror is None:
        mirror = os.environ.get("REGULENS_MIRROR")
    origin = "the mirror" if mirror else "GitHub"
    n_before = 0
    for file in example.files:
        url = f"{mirror.rstrip('/')}/{example.name}/{file.name}" if mirror else file.url
        transfer = partial(_transfer, file, n_before, progress)
        try:
            pooch.retrieve(url, f"sha256:{file.sha256}", file.name, folder, downloader=transfer)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{file.name} could not be downloaded from {origin}. {_cause(error)}"
            ) from error
        n_before += file.n_bytes
        progress(n_before)


def _transfer(
    file: PublicFile, n_before: int, progress: Progress, url: str, path: str, _pooch: object
) -> None:
    """Write what the address sends to pooch's temporary file, but no more than is expected."""
    target = Path(path)
    target.unlink()  # pooch made it for its owner alone, where data should follow the umask
    with (
        requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response,
        target.open("xb") as output,
    ):
        response.raise_for_status()
        for chunk in response.iter_content(_CHUNK_BYTES):
            output.write(chunk)
            if output.tell() > file.n_bytes:
                break  # the checksum then refuses it
            progress(n_before + output.tell())


def _cause(error: OSError | ValueError) -> str:
    """Say why a download failed, and what to do about it."""
    match error:
        case requests.HTTPError(response=requests.Response(status_code=status)):
            return f"The server answered with the error {status}."
        case requests.exceptions.ChunkedEncodingError():
            return "The transfer was cut short. Try again: the files that are whole are kept."
        case requests.exceptions.SSLError():
            return "The server's certificate could not be verified."
        case requests.ConnectionError() | requests.Timeout():
            return "There is no connection. Check the network, or set REGULENS_MIRROR to a copy."
        case requests.RequestException():
            return "Its address does not work. It must start with http:// or https://."
        case OSError():
            return (
                f"It cannot be stored: {os.strerror(error.errno) if error.errno else 'no access'}."
            )
    return "What came does not match its checksum, and was thrown away."
