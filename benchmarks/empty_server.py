"""This script serves a Panel page with one plot, as the baseline for starting."""

import panel as pn
from bokeh.plotting import figure


def page():
    plot = figure()
    plot.scatter([1, 2, 3], [3, 1, 2])
    return pn.Column(plot)


server = pn.serve(page, address="127.0.0.1", show=False, start=False, verbose=False)
print(f"http://localhost:{server.port}/", flush=True)
server.start()
server.io_loop.start()
