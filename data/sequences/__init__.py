"""DNA sequences, read from FASTA or cut from a genome."""
