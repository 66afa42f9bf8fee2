"""This script is the entry for `panel serve dashboard [--args PROJECT.toml]`."""

# Bokeh runs this file outside the package, and pyright cannot follow an editable install.
# pyright: reportMissingImports=false

import sys

from regulens.analyses.project.project import load_project
from regulens.dashboard.components.html import Html, fault
from regulens.dashboard.server.config import ServerConfig, demo_config
from regulens.dashboard.shell import Shell
from regulens.data.errors import InputError

try:
    config = ServerConfig(load_project(sys.argv[1])) if len(sys.argv) > 1 else demo_config()
    Shell(config).layout.servable()
except InputError as error:
    Html(html=fault(str(error)), margin=20).servable(title="regulens")
