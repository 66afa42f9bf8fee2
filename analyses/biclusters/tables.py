"""The result tables of biclusters, and what their columns mean."""

from ..core.tables import Table

BICLUSTERS = Table("biclusters", "", {})
MEMBERS = Table("members", "", {})
ENRICHMENT = Table("enrichment", "", {})
VALUE_TESTS = Table("value_tests", "", {})
VALUE_CORRELATIONS = Table("value_correlations", "", {})
