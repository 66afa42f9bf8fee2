"""The rule analyses share these measures, thresholds and the syntax of rule text."""
