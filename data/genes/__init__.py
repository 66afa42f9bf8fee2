"""Gene models, gene names, and the genes near a position."""
