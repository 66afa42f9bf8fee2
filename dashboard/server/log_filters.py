"""This module keeps two harmless complaints of Bokeh out of a server's log."""

import logging
import traceback
import warnings

from bokeh.util.warnings import BokehUserWarning


def install_log_filters() -> None:
    """Install the filters for the rest of the process. A second call adds nothing.

    They cannot be limited to a block, since the server complains between callbacks.
    """
    # panel-material-ui 0.18 restyles some models in the browser, which then sends back stylesheets
    # that the server has. Bokeh 3.10 warns of each one, and goes on with the one that it has.
    warnings.filterwarnings("ignore", "reference already known", BokehUserWarning)
    logging.getLogger("tornado.application").addFilter(_is_no_late_close)


def _is_no_late_close(record: logging.LogRecord) -> bool:
    """Pass every record but one that Bokeh 3.10 logs as the server stops.

    Bokeh fails an assertion if a tab closes after the server has let it go, which does no harm.
    """
    _, error, trace = record.exc_info or (None, None, None)
    calls = [frame.name for frame in traceback.extract_tb(trace)]
    return not (isinstance(error, AssertionError) and calls[-2:] == ["on_close", "session"])
