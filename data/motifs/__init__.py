"""Motifs and their sites, in the formats that other programs write."""
