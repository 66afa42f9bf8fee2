"""This module declares the settings and result tables of mark rules (Wang et al. 2010)."""

import param

from ...data.intervals.reader import gene_table_roles
from ...data.tables.roles import matrix_roles
from ..core.settings import Input, Rules, TrackInput
from ..core.track_analysis import TrackAnalysis
from ..rules import settings as shared
from ..rules.hypotheses import RuleAnalysis
from . import tables as results
from .levels import BODY_MARKS
from .stages import MarkRulesSnapshot


class MarkRules(TrackAnalysis[MarkRulesSnapshot], RuleAnalysis[MarkRulesSnapshot]):
    """Which states of histone marks imply another, where marks go with co-expression?

    Each mark is called high, low or neither at each gene. Rules are mined from the combinations
    of those states whose genes are expressed together (Wang et al. 2010). Each has two tests: does
    it hold among the genes, and is it special to co-expressed ones? It needs `expression`, and
    either `marks` or `tracks` with `genes`. With `binding`, combinations that an ordinary
    transcription factor explains are removed first. With `transactions="genes"`, rules are mined
    from the genes' own states, and no expression is needed.

    Examples
    --------
    In these simulated levels of three marks at 500 genes, H3K9ac follows H3K4me3.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from regulens import MarkRules
    >>> levels = pd.DataFrame(
    ...     np.random.default_rng(0).normal(size=(500, 3)),
    ...     index=[f"gene{number}" for number in range(500)],
    ...     columns=["H3K4me3", "H3K9ac", "H3K36me3"],
    ... )
    >>> levels["H3K9ac"] += 4 * levels["H3K4me3"]
    >>> analysis = MarkRules(marks=levels, transactions="genes", max_items=2)
    >>> for rule in sorted(analysis.rules.query("significant")["rule"]):
    ...     print(rule)
    H3K4me3[+] -> H3K9ac[+]
    H3K4me3[-] -> H3K9ac[-]
    H3K9ac[+] -> H3K4me3[+]
    H3K9ac[-] -> H3K4me3[-]
    """

    key = "mark_rules"
    title = "Mark rules"
    _snapshot_type = MarkRulesSnapshot

    rules = results.RULES
    combinations = results.COMBINATIONS

    marks = Input(
        displaces=("tracks", "genes"),
        roles=matrix_roles,
        label="Marks",
        doc="A gene × mark table of levels.",
    )
    tracks = TrackInput(
        displaces=("marks",), label="Tracks", doc="With `genes`, in place of `marks`."
    )
    genes = Input(
        roles=gene_table_roles,
        label="Gene models",
        doc="For `tracks`. A gene's longest transcript is used.",
    )
    expression = Input(
        roles=matrix_roles, label="Expression", doc="A gene × condition table of profiles."
    )
    binding = Input(
        roles=matrix_roles,
        label="Binding",
        doc="A gene × factor table. Combinations that an ordinary factor explains are set aside.",
    )
    modifiers = Input(label="Modifiers", doc="The factors that recruit chromatin modifiers.")
    gene_names = Input(label="Gene names", doc="A table of gene ids and the names to show.")

    min_support = shared.min_support(5, "combinations or genes")
    # Among combinations, a strong rule has a confidence near 1/2, since its left side alone is
    # co-expressed too. Its lift can be below 1, since most transactions have its right side.
    min_confidence = shared.min_confidence(0.4)
    min_lift = shared.min_lift(0)
    fdr = shared.fdr()
    max_items = param.Integer(
        None,
        bounds=(2, None),
        label="Most marks in a rule",
        doc="Counts both sides. If combinations would be too many, it limits them as well.",
    )
    prune = param.Selector(
        objects=["longer", "both", "none"],
        label="Hide redundant rules",
        doc="`longer` hides a rule that is no more confident than a shorter one. `both` also hides"
        " one that a longer rule beats.",
    )
    exclude = param.List(
        [], item_type=str, label="Marks left out of rules", doc="No rule names these."
    )
    hypotheses = Rules(
        results.HYPOTHESES, label="Hypotheses", doc="Rules to evaluate, mined or not."
    )
    hypothesis_notes = shared.hypothesis_notes()
    transactions = param.Selector(
        objects=["combinations", "genes"],
        label="Look for rules among",
        doc="The combinations of marks whose genes are co-expressed (Wang et al. 2010), or the"
        " genes themselves, which needs only `marks`.",
    )

    use_marks = param.List(
        [], item_type=str, label="Marks", doc="The columns to use. Empty means all."
    )
    body_marks = param.List(
        list[str](BODY_MARKS),
        item_type=str,
        label="Marks read over the gene",
        doc="For `tracks`. The others are read within 1 kb of the TSS.",
    )
    high_percentile = param.Number(
        60,
        bounds=(0, 100),
        softbounds=(50, 95),
        label="High above percentile",
        doc="A mark is high, written `[+]`, at the genes above this percentile of its levels.",
    )
    low_percentile = param.Number(
        40,
        bounds=(0, 100),
        softbounds=(5, 50),
        label="Low below percentile",
        doc="A mark is low, written `[-]`, at the genes below this percentile of its levels.",
    )
    min_genes = param.Integer(
        20,
        bounds=(2, None),
        softbounds=(5, 100),
        label="Genes in a combination",
        doc="The fewest genes that have all of a combination's high and low marks.",
    )
    max_states = param.Integer(
        None,
        bounds=(1, None),
        label="Most marks in a combination",
        doc="A limit keeps a study of many marks quick.",
    )
    min_ec = param.Number(
        None,
        bounds=(-1, 1),
        softbounds=(0, 0.3),
        step=0.002,
        label="Coherence",
        doc="The least mean correlation of a combination's genes. Unset, it is the 95th percentile"
        " of random sets. Wang et al. (2010) call it EC, and use 0.08.",
    )
    random_sets = param.Integer(
        100_000,
        bounds=(100, 10_000_000),
        label="Random sets",
        doc="How many random sets of genes the threshold on coherence is estimated from.",
    )
    binding_values = param.Selector(
        objects=["auto", "ratios", "calls", "p_values"],
        label="Binding values",
        doc="`auto` tells 0/1 calls from ratios, and asks where they could be p-values.",
    )
    binding_alpha = param.Number(
        0.05,
        bounds=(0, 1),
        step=0.01,
        label="Binding significant at",
        doc="After Bonferroni's correction over co-expressed combinations × factors.",
    )
    null = param.Selector(
        objects=["genes", "transactions"],
        label="Permute",
        doc="For `p_corrected`. `genes` repeats the pipeline."
        " `transactions` draws combinations at random, as Wang et al. (2010) do.",
    )
    permutations = param.Integer(
        1000,
        bounds=(0, 100_000),
        step=100,
        label="Permutations",
        doc="How many permutations `p_corrected` is estimated from. `q_coexpressed` takes as many,"
        " but from 20 to 200. With 0, neither is tested.",
    )
