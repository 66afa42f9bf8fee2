"""This package finds biclusters of marks and loci, by the method SS-CoSBI."""
