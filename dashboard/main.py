"""This script is the entry for `panel serve dashboard [--args PROJECT.toml]`."""

# Bokeh runs this file outside the package, and pyright cannot follow an editable install.
# pyright: reportMissingImports=false

import sys

from regulens.analyses.project.project import load_project
from regulens.dashboard.components.html import Html, fault
from regulens.dashboard.server.config import ServerConfig, demo_config
from regulens.dashboard.server.startup import is_set_up, panel_options
from regulens.dashboard.shell import Shell
from regulens.data.errors import InputError

try:
    if not is_set_up():
        raise InputError("Serve the whole folder, with: panel serve dashboard")
    project_file = panel_options(sys.argv[1:]).project
    config = ServerConfig(load_project(project_file)) if project_file else demo_config()
    Shell(config).layout.servable()
except InputError as error:
    Html(html=fault(str(error)), margin=20).servable(title="regulens")
