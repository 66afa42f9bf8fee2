"""What every analysis is built on: settings, stages, result tables, and where work runs."""
