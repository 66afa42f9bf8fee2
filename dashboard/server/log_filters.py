"""This module keeps two harmless complaints of Bokeh and Tornado out of a server's log."""

import logging
import warnings

from bokeh.util.warnings import BokehUserWarning
from tornado.websocket import WebSocketClosedError


def install_log_filters() -> None:
    """Install both filters for the rest of the process. A second call adds nothing.

    They cannot be limited to a block, since the server's own loop raises both between callbacks.
    """
    # panel-material-ui 0.16 restyles a table in the browser, which then sends back stylesheets
    # that the server has. Bokeh 3.9 warns of each one, and goes on with the one that it has.
    warnings.filterwarnings("ignore", "reference already known", BokehUserWarning)
    # If a visitor leaves while a result is on its way, a write that Panel 1.9 has started fails
    # in Tornado 6 with nobody awaiting it, and asyncio logs the traceback.
    logging.getLogger("asyncio").addFilter(_is_not_closed_socket)


def _is_not_closed_socket(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))
