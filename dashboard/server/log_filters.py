"""This module keeps a harmless complaint of Bokeh out of a server's log."""

import warnings

from bokeh.util.warnings import BokehUserWarning


def install_log_filters() -> None:
    """Install the filter for the rest of the process. A second call adds nothing.

    It cannot be limited to a block, since the server complains between callbacks.
    """
    # panel-material-ui 0.18 restyles some models in the browser, which then sends back stylesheets
    # that the server has. Bokeh 3.10 warns of each one, and goes on with the one that it has.
    warnings.filterwarnings("ignore", "reference already known", BokehUserWarning)
