"""The result tables of region selection, and what their columns mean."""

from ..core.tables import Table

REGIONS = Table("regions", "", {})
DOMAINS = Table("domains", "", {})
GENES = Table("genes_table", "", {})
ENRICHMENT = Table("enrichment", "", {})
PEAK_ENRICHMENT = Table("peak_enrichment", "", {})
AGREEMENT = Table("agreement", "", {})
MIXTURE = Table("mixture", "", {})
