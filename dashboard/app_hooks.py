"""`panel serve dashboard` runs this script once, and calls its hooks as it starts and stops."""

# Bokeh runs this file outside the package, and pyright cannot follow an editable install.
# pyright: reportMissingImports=false

import sys
from typing import Any

from regulens.analyses.core.work import stop_all_work
from regulens.dashboard.server.startup import panel_options, set_budget, set_up_panel_serve

OPTIONS = panel_options(sys.argv[1:])
set_budget(OPTIONS.memory, has_own_files=OPTIONS.project is not None)


def on_server_loaded(server_context: Any) -> None:
    set_up_panel_serve(server_context.application_context, OPTIONS)


def on_server_unloaded(server_context: Any) -> None:
    stop_all_work()
