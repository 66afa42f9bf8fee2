"""The result tables of tissue specificity, and what their columns mean."""

from ..core.tables import Table

PERFORMANCE = Table("performance", "", {})
IMPORTANCE = Table("importance", "", {})
PREDICTIONS = Table("predictions", "", {})
MARK_SETS = Table("mark_sets", "", {})
ABLATION = Table("ablation", "", {})
ENTROPY_CONTRAST = Table("entropy_contrast", "", {})
CORRELATIONS = Table("correlations", "", {})
BODY_CONTRAST = Table("body_contrast", "", {})
TRANSFER = Table("transfer", "", {})
TRANSFER_PERFORMANCE = Table("transfer_performance", "", {})
