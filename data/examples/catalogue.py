"""The catalogue says where each real example's files are, and what its project file holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from ..errors import unknown_name
from ..export.folders import cache_folder

# Each address names a commit, so the files behind it cannot change.
_GITHUB = "https://raw.githubusercontent.com"
_RSAT = f"{_GITHUB}/rsa-tools/demo_files/bdffaf79db8bb38a6c62d515ce799971cc58e159"
_NORMR = f"{_GITHUB}/bioc/normr/828cac9f07b283481173f394dd9c35920b79aae5/inst/extdata"
_MACS = f"{_GITHUB}/macs3-project/MACS/a341a2f0ede26735f744d6d5e3b0f7ac1861cfe9/test"


class PublicFile(NamedTuple):
    """A PublicFile has the name that it is stored under, and what its content must be."""

    name: str
    url: str
    n_bytes: int
    sha256: str


@dataclass(frozen=True)
class Example:
    """An Example is a real study: some public files, and the settings of one analysis."""

    name: str
    title: str
    source: str
    licence: str
    look_for: str
    files: tuple[PublicFile, ...]
    analysis: str
    settings: dict[str, Any]

    @property
    def n_bytes(self) -> int:
        return sum(file.n_bytes for file in self.files)

    @property
    def project_text(self) -> str:
        """Return the project file, which belongs in the same folder as the files."""
        credit = f"# {self.source}\n# The data's licence is {self.licence}.\n"
        content = {"format": 1, "title": self.title, self.analysis: self.settings}
        return credit + tomli_w.dumps(content)

    @property
    def cached_folder(self) -> Path:
        """Return where the dashboard keeps the one copy that all of its visitors share."""
        return cache_folder() / "examples" / self.name


_HEART_LIMB = Example(
    name="heart-limb",
    title="Enhancers of the mouse heart and limb",
    source="The p300 peaks of Blow et al. 2010 and Visel et al. 2009, from RSAT's demo files.",
    licence="AGPL-3.0",
    look_for="GATA and MEF2 sites mark the heart's enhancers, and HOX and TWIST1 sites the limb's.",
    files=(
        PublicFile(
            "heart.fa",
            f"{_RSAT}/peak-motifs_GSM559652_heart_p300_3597peaks.fa",
            2_632_842,
            "365e783b9c70c2d9c5d465c7917baa3b4fbe03fc4200f7fde5cc7a9270bbae6d",
        ),
        PublicFile(
            "limb.fa",
            f"{_RSAT}/peak-motifs_GSM348066_limb_p300_2105peaks.fa",
            1_532_401,
            "c2f1876bff1cc0a67c6d077d58e54cad1b2f14f40899c5d2dbd177e83731f118",
        ),
    ),
    analysis="motif_rules",
    settings={"peaks": ["heart.fa", "limb.fa"], "motifs": "jaspar:vertebrates"},
)

_OCT4 = Example(
    name="oct4",
    title="Oct4 peaks in mouse stem cells",
    source="The top 1,000 Oct4 peaks of Chen et al. 2008, from RSAT's demo files.",
    licence="AGPL-3.0",
    look_for="The joint site of Oct4 and Sox2 comes first, and lies at the centres of the peaks.",
    files=(
        PublicFile(
            "oct4.fa",
            f"{_RSAT}/ChIP-seq_peaks/Oct4_peaks_top1000.fa",
            447_343,
            "548de4b1978d76ab3817fc046179759131065afee3e9f2bb2059a34bc84c2883",
        ),
    ),
    analysis="motif_rules",
    settings={"peaks": ["oct4.fa"], "motifs": "jaspar:vertebrates"},
)

_K562 = Example(
    name="k562",
    title="Two histone marks in K562, from BAM files",
    source="Paired reads on 2.5 Mb of human chr1 (hg19), from the Bioconductor package normr.",
    licence="GPL-2.0",
    look_for="H3K4me3 forms narrow peaks. Switch the mark to H3K36me3 to see broad domains.",
    files=(
        PublicFile(
            "K562_H3K4me3.bam",
            f"{_NORMR}/K562_H3K4me3.bam",
            393_766,
            "f92e94613bb8374db42415636521c896ac668c31cd9942b9d21b58e6403a0bfb",
        ),
        PublicFile(
            "K562_H3K36me3.bam",
            f"{_NORMR}/K562_H3K36me3.bam",
            660_502,
            "47607019d96858a87136c1972bdc60c7c75bc3f27eeff4739f143223b1a35110",
        ),
        PublicFile(
            "K562_Input.bam",
            f"{_NORMR}/K562_Input.bam",
            732_955,
            "fdeb89535fd4dd2672541d7357adb38487149d601258131f8dfce7f1b2ef7e66",
        ),
    ),
    analysis="region_selection",
    settings={
        "tracks": ["K562_H3K4me3.bam", "K562_H3K36me3.bam", "K562_Input.bam"],
        "mark": "H3K4me3",
    },
)

_CTCF = Example(
    name="ctcf",
    title="CTCF on human chromosome 22",
    source="50,000 reads and as many of a control, from the test data of MACS.",
    licence="BSD-3-Clause",
    look_for="Even these few reads give hundreds of sharp peaks, which the control does not have.",
    files=(
        PublicFile(
            "CTCF.bed.gz",
            f"{_MACS}/CTCF_SE_ChIP_chr22_50k.bed.gz",
            332_681,
            "3f246659d3317de9fe150c4696959dec9668ab458520a1a44307d07a15ba69d1",
        ),
        PublicFile(
            "Input.bed.gz",
            f"{_MACS}/CTCF_SE_CTRL_chr22_50k.bed.gz",
            388_072,
            "0d6b01b6894073deb8fe85e1ef200c461dcbd661a7f079c0141c8b1bd648d665",
        ),
    ),
    analysis="region_selection",
    settings={"tracks": ["CTCF.bed.gz", "Input.bed.gz"]},
)

EXAMPLES = {example.name: example for example in (_HEART_LIMB, _OCT4, _K562, _CTCF)}


def find_example(name: str) -> Example:
    if name not in EXAMPLES:
        raise unknown_name("example", name, EXAMPLES)
    return EXAMPLES[name]


def cached_example_files() -> list[Path]:
    """List the files that the dashboard's copies of the examples have, once they are downloaded."""
    return [each.cached_folder / file.name for each in EXAMPLES.values() for file in each.files]
