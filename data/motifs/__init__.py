"""This package reads motifs and their sites, in the formats that other programs write."""
