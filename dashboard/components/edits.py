"""A control and the server agree on a value by one protocol: the user's newest edit wins.

The browser numbers each edit. The server stamps each value that it sends with the number of the
last edit that it has seen, and the browser ignores a value whose stamp is old. Edits and values
travel apart, so a value that the server sent can never come back as an edit.

Panel 1.12 syncs one property both ways instead. There, a value that crosses an edit on the wire
leaves the two sides different, and one that is sent under `pn.io.hold` returns as an edit.
"""

from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from bokeh.models import CustomJS

_SCRIPT = (Path(__file__).parent / "edits.js").read_text(encoding="utf-8")


class _Channel:
    """Carries one property of one rendering of a widget, in the `tags` of two Bokeh models."""

    def __init__(self, data: Any, name: str, on_edit: Any) -> None:
        self._on_edit = on_edit
        self._name = name
        self._seen = 0
        self._in_browser = getattr(data, name)
        self._serial = count()  # makes each message a change, so that Bokeh sends it
        self._outbox = CustomJS(args={"name": name, "data": data}, code=_SCRIPT)
        self._outbox.js_on_change("tags", self._outbox)
        data.js_on_change(name, self._outbox)
        data.on_change("tags", self._receive)

    def send(self, value: Any) -> None:
        value = list(value) if isinstance(value, tuple) else value
        if value != self._in_browser:
            self._in_browser = value
            self._outbox.tags = [next(self._serial), self._seen, value]

    def _receive(self, attr: str, old: Any, new: Any) -> None:
        self._seen, self._in_browser = new
        self._on_edit(self._name, None, self._in_browser)


def let_newest_edit_win(widget: Any, name: str) -> None:
    """Put this property of a Material UI widget under the protocol, before the widget is shown."""
    # If the server heard that a menu is open, it could send that back once the menu has closed.
    unlinked = {name, "dropdown_open"}
    if "_commit_id" in widget.param:
        # A text box reports each key in `value_input`, and commits its `value` by an event.
        name, unlinked = "value_input", {"value", "value_input"}
    link_properties, update_model = widget._link_props, widget._update_model
    channels: dict[str, _Channel] = {}

    def link(data: Any, properties: Any, document: Any, root: Any, comm: Any = None) -> None:
        others = [each for each in properties if each not in unlinked]
        link_properties(data, others, document, root, comm)
        # An edit joins Panel's own queue, which keeps it ahead of any click that follows it.
        ref = root.ref["id"]
        if comm:
            on_edit = partial(widget._comm_change, document, ref, comm, None)
        else:
            on_edit = partial(widget._server_change, document, ref, None)
        channels[ref] = _Channel(data, name, on_edit)

    def update(events: Any, changes: Any, root: Any, model: Any, document: Any, comm: Any) -> None:
        others = {key: value for key, value in changes.items() if key != name}
        update_model(events, others, root, model, document, comm)
        has_queued_edit = name in widget._events.get(document, ())
        if name in changes and not has_queued_edit:
            channels[root.ref["id"]].send(changes[name])

    widget._link_props, widget._update_model = link, update
