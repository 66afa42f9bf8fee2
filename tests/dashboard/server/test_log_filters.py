import logging
import subprocess
import sys
import warnings
from types import SimpleNamespace

import pytest
from bokeh.server.connection import ServerConnection
from bokeh.server.views.ws import WSHandler
from bokeh.util.warnings import BokehUserWarning

from regulens.dashboard.server.log_filters import install_log_filters

# Libraries install filters of their own when they are imported, so this notes who calls.
IMPORT_EVERYTHING = """
import importlib, logging, pkgutil, sys, warnings

callers = []

def note_callers(owner, name):
    original = getattr(owner, name)

    def wrapper(*arguments, **options):
        caller = sys._getframe(1).f_globals["__name__"]
        if caller.startswith("regulens"):
            callers.append(f"{caller}: {name}")
        return original(*arguments, **options)

    setattr(owner, name, wrapper)

note_callers(warnings, "filterwarnings")
note_callers(warnings, "simplefilter")
note_callers(logging.Filterer, "addFilter")

for layer in ("data", "analyses", "dashboard", "cli"):
    package = importlib.import_module(f"regulens.{layer}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if module.name != "regulens.dashboard.main":  # a script, which starts a page
            importlib.import_module(module.name)
assert "regulens.dashboard.shell" in sys.modules
assert callers == [], callers

sys.modules["regulens.dashboard.server.log_filters"].install_log_filters()
assert len(callers) == 2, callers
"""


@pytest.mark.slow
def test_importing_every_module_installs_no_filter(tmp_path):
    command = [sys.executable, "-c", IMPORT_EVERYTHING]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_tab_that_closes_as_the_server_stops_leaves_no_traceback(caplog):
    install_log_filters()
    detached = ServerConnection.__new__(ServerConnection)
    detached._session = None
    handler = SimpleNamespace(connection=detached, close_code=1001, close_reason=None)
    for action in (lambda: WSHandler.on_close(handler), lambda: detached.session):
        with pytest.raises(AssertionError) as caught:
            action()
        logging.getLogger("tornado.application").error("Uncaught", exc_info=caught.value)
    assert [record.exc_info[1] for record in caplog.records if record.exc_info] == [caught.value]


def test_the_filter_hides_only_the_known_complaint():
    install_log_filters()
    warnings.warn("reference already known 'p1'", BokehUserWarning, stacklevel=1)
    with pytest.raises(BokehUserWarning):  # the suite turns warnings into errors
        warnings.warn("something else", BokehUserWarning, stacklevel=1)
