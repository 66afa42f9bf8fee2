"""This module makes `python -m regulens` run the commands."""

import sys

from .cli.main import main

sys.exit(main())
