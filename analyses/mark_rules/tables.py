"""The result tables of mark rules, and what their columns mean."""

from ..core.tables import Table

RULES = Table("rules", "", {})
HYPOTHESES = Table("hypotheses_table", "", {})
COMBINATIONS = Table("combinations", "", {})
