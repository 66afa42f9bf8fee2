"""This script runs `regulens serve` with its plots and tables rebuilt by `pn.bind`.

It is the baseline for slider to paint. The page is otherwise the same, and only the plots whose
data changed are rebuilt.
"""

import pickle
import sys
from contextvars import ContextVar
from functools import partial

import panel as pn
import param

from regulens.cli.main import main
from regulens.dashboard import shell  # noqa: F401 - so that every kind of plot is defined
from regulens.dashboard.components.live import Live
from regulens.dashboard.components.plot import Plot
from regulens.dashboard.components.result_table import ResultTable

IS_REBUILDING = ContextVar("is_rebuilding", default=False)
STALE = []


class Version(param.Parameterized):
    """A Version counts the changes to one plot, for `pn.bind` to watch."""

    number = param.Integer()


def rebuild_by_bind(kind, view):
    make = kind.__init__

    def initialise(self, *arguments, **options):
        make(self, *arguments, **options)
        if IS_REBUILDING.get() or type(self) is not kind:
            return
        calls, version = {}, Version()

        def rebuild(_number):
            token = IS_REBUILDING.set(True)
            fresh = kind(*arguments, **options)
            IS_REBUILDING.reset(token)
            for name, (given, named) in calls.items():
                getattr(fresh, name)(*given, **named)
            return getattr(fresh, view)

        def record(name, /, *given, **named):
            if pickle.dumps(calls.get(name)) != pickle.dumps((given, named)):
                calls[name] = (given, named)
                STALE.append(version)

        for name in ("draw", "mark"):
            if hasattr(self, name):
                setattr(self, name, partial(record, name))
        bound = pn.bind(rebuild, version.param.number)
        setattr(self, view, pn.panel(bound, sizing_mode="stretch_width"))

    kind.__init__ = initialise


def rebuild_stale():
    for version in set(STALE):
        version.number += 1
    STALE.clear()


for plot in Plot.__subclasses__():
    rebuild_by_bind(plot, "pane")
rebuild_by_bind(ResultTable, "layout")
finish = Live._finish
Live._finish = lambda self, overtaken, draw, record, fault: finish(
    self, overtaken, lambda record: (draw(record), rebuild_stale()), record, fault
)
sys.exit(main())
