"""This script runs the suites, or those named, each in a process, and prints a Markdown table."""

import os
import subprocess
import sys
from pathlib import Path

from harness import SEED

suites = sorted(Path(__file__).parent.glob("bench_*.py"))
wanted = [s for s in suites if not sys.argv[1:] or s.stem.removeprefix("bench_") in sys.argv[1:]]
print(f"BENCH_SEED={SEED}\n\n| Work | Measured | Target |\n|---|---|---|", flush=True)
environment = os.environ | {"BENCH_SEED": str(SEED)}
statuses = [subprocess.run([sys.executable, suite], env=environment).returncode for suite in wanted]
sys.exit(any(statuses))
