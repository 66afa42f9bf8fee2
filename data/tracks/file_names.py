"""This module tells a track's mark, sample and condition from the name of its file."""

import re
from typing import NamedTuple

CONTROLS = "input|control|igg|wce"
TRACK_SUFFIX = re.compile(
    r"(?i)\.(bw|bigwig|bedgraph|bg|bdg|wig|bed|tagalign|(narrow|broad|gapped)peak|bam)(\.gz)?$"
)
# A word ends at anything but a letter, or where the case turns, as in EsInputDNA and ESinput.
_EDGE = r"(?:(?<![A-Za-z])|(?![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[a-z]))"


def _words(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that matches whole words only, in any letter case."""
    return re.compile(f"{_EDGE}(?i:{pattern}){_EDGE}")


_MARK = re.compile(
    r"(?i:(H[1234][AB]?)\.?([KRS])0*(\d+)(me[123]?|ac|ph|ub)|H2A\.?Z)"
    r"((?:[as](?![a-z])|ac|[KRS]\d+(?:me\d?|ac|ph|ub))*)"  # as in H3R2me2a and H3K9acS10ph
)
_OTHER_TARGET = _words(
    r"ctcf|rad21|smc[13]|e?p300|brd4|ezh2|suz12|med1|(?:rna)?pol(?:2|ii|r2a)|atac|dnase|mnase"
)
_CONTROL = _words(f"(?<!low)(?<!low[-_ ])(?:{CONTROLS})s?")
_RATIO = _words(r"(?:log)?ratio|(?:log)?fc|subtract(?:ed)?")
_COMPARED_WITH = _words(r"over|vs|versus|minus(?=[\W_]*$)")  # in what stands before a control
_MACS = re.compile(r"_(treat_pileup|control_lambda)")
_REPLICATE = re.compile(r"[-_. ]((rep(licate)?|r)[-_]?)?\d+$", re.IGNORECASE)


class Labels(NamedTuple):
    """Labels say what a track is."""

    mark: str
    sample: str
    condition: str


def guess_labels(file_name: str) -> Labels:
    """Guess the mark and the condition from a file's name. The rest of the name is the sample."""
    stem = TRACK_SUFFIX.sub("", file_name)
    macs = _MACS.search(stem)
    stem = _MACS.sub("", stem) or stem
    histone = _MARK.search(stem)
    rest = _MARK.sub("_", stem)
    is_control = _names_control(rest, is_treated=bool(histone or macs))
    if is_control:
        rest = _CONTROL.sub("", rest)
    if macs and macs[1] == "control_lambda":
        is_control = True
    if histone:
        mark = _standard_mark(histone)
    elif is_control:
        mark = "Input"
    else:
        mark = _REPLICATE.sub("", stem)
    sample = re.sub(r"[\W_]+", "_", rest).strip("_") or stem
    return Labels(mark, sample, "Input" if is_control else "ChIP")


def shown_mark(file_name: str) -> str | None:
    """Return the histone mark or the common target that a name shows, if it shows one."""
    if histone := _MARK.search(file_name):
        return _standard_mark(histone)
    target = _OTHER_TARGET.search(file_name)
    return target[0].upper() if target else None


def _names_control(text: str, is_treated: bool) -> bool:
    """Tell whether a name is that of a control, and not of a ratio such as `over_input`.

    With `is_treated`, as beside a mark, the word "control" is a treatment.
    """
    if _RATIO.search(text):
        return False
    return any(
        not _COMPARED_WITH.search(text[: word.start()])
        for word in _CONTROL.finditer(text)
        if not (is_treated and word[0].lower().startswith("control"))
    )


def _standard_mark(match: re.Match[str]) -> str:
    """Write a match of `_MARK` in the usual form, such as H3K4me1 for H3k04me1."""
    histone, residue, position, modification, suffix = match.groups()
    if not histone:
        return f"H2A.Z{suffix}"
    return f"{histone.upper()}{residue.upper()}{position}{modification.lower()}{suffix}"
