"""This module makes the tables of findings and rules, at the FDR that the slider has now."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..rules.text import as_text
from .corrections import FurtherQ
from .folding import Folded
from .leads import NO_ROW
from .listing import Listed

_NAMED_IN_A_ROW = 5


class Membership(NamedTuple):
    """Membership ties the shown rules to findings. Its entries are rows of the table of rules."""

    best: np.ndarray  # for each finding, its best rule
    finding: np.ndarray  # for each rule, an index into `best`, or -1
    p_given: np.ndarray  # for each finding


def assign_findings(
    measures: pd.DataFrame, listed: Listed, folded: Folded, further_q: FurtherQ, fdr: float
) -> Membership:
    """Group the significant rules. A finding that fails at this FDR joins its parent."""
    rows = np.flatnonzero(
        measures["significant"].to_numpy() & (folded.lead[listed.shown] != NO_ROW)
    )
    tests = listed.shown[rows]
    lead = folded.lead[tests]
    while (fails := (folded.q_given[lead] > fdr) & (folded.parent[lead] != NO_ROW)).any():
        lead = np.where(fails, folded.parent[lead], lead)
    # Where nothing is pruned, a rule with a needless motif or order still does not lead.
    may_lead = np.flatnonzero(further_q.worst[tests] <= fdr)
    precedence = np.where(lead == folded.lead[tests], folded.precedence[tests], 2)
    may_lead = may_lead[np.argsort(precedence[may_lead], kind="stable")]
    first = np.sort(may_lead[np.unique(lead[may_lead], return_index=True)[1]])
    finding = np.full(len(measures), NO_ROW)
    finding[rows] = pd.Index(lead[first]).get_indexer(pd.Index(lead))
    return Membership(rows[first], finding, folded.p_given[lead[first]])


def rules_table(
    measures: pd.DataFrame, listed: Listed, folded: Folded, membership: Membership
) -> pd.DataFrame:
    """Add to each significant rule its finding, and how it reads in groups of motifs."""
    names = as_text([*measures["rule"].iloc[membership.best], ""])
    reading = np.where(membership.finding == NO_ROW, NO_ROW, folded.reading[listed.shown])
    readings = as_text([*folded.readings, ""])
    return measures.assign(finding=names[membership.finding], reads_as=readings[reading])


def findings_table(rules: pd.DataFrame, membership: Membership) -> pd.DataFrame:
    """Return the best rule of each finding, with what is folded under it."""
    finding = membership.finding.copy()
    finding[membership.best] = NO_ROW
    others = np.flatnonzero(finding != NO_ROW)
    n_similar = np.bincount(finding[others], minlength=len(membership.best))
    others = others[np.argsort(finding[others], kind="stable")]
    rank = np.arange(len(others)) - np.repeat(np.cumsum(n_similar) - n_similar, n_similar)
    named = others[rank < _NAMED_IN_A_ROW]
    names: list[list[str]] = [[] for _ in membership.best]
    for number, antecedent in zip(finding[named], rules["antecedent"].iloc[named], strict=True):
        names[number].append(antecedent)
    table = rules.iloc[membership.best].drop(columns="finding").reset_index(drop=True)
    return table.assign(
        p_given=membership.p_given,
        n_similar=n_similar,
        similar=as_text([", ".join(each) for each in names]),
    )
