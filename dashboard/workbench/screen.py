"""This module swaps the contents of the sidebar and the main area, one change at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
from panel.custom import JSComponent

from ..components.page import stack


class RenderNotifier(JSComponent):
    """A RenderNotifier reports when the browser has drawn what lies beside it, or after 1.5 s."""

    _esm = """
    export function render({model, view}) {
      const since = Date.now()
      const check = () => view.parent.has_finished() || Date.now() - since > 1500
        ? model.send_msg("drawn") : setTimeout(check, 15)
      setTimeout(check)
    }
    """

    def __init__(self, on_drawn: Callable[["RenderNotifier"], object]) -> None:
        super().__init__(height=0, margin=0)
        self._on_drawn = on_drawn

    def _handle_msg(self, data: Any) -> None:
        self._on_drawn(self)


class Screen:
    """A Screen holds the sidebar and the main area, and changes them only once they are drawn.

    Panel 1.12 fails in the browser if a table is removed while its view is being built.
    """

    def __init__(self) -> None:
        self.sidebar = stack()
        self.main = stack()
        self._awaited: set[RenderNotifier] = set()
        self._request: tuple[Sequence[Any], Sequence[Any], Callable[[], object]] | None = None

    def show(
        self,
        sidebar: Sequence[Any],
        main: Sequence[Any],
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Show these contents as soon as the browser is ready for them.

        `then` is called once they are drawn, unless something else was asked for meanwhile.
        """
        self._request = (sidebar, main, then)
        self._advance()

    def _on_drawn(self, notifier: RenderNotifier) -> None:
        self._awaited.discard(notifier)
        self._advance()

    def _advance(self) -> None:
        """Send the newest request unless the browser is drawing, or finish it if it is on show."""
        if self._awaited or self._request is None:
            return
        sidebar, main, then = self._request
        with pn.io.hold():
            for column, parts in ((self.sidebar, sidebar), (self.main, main)):
                if column.objects[:-1] != list(parts):  # the last object is a notifier
                    notifier = RenderNotifier(self._on_drawn)
                    self._awaited.add(notifier)
                    column.objects = [*parts, notifier]
        if not self._awaited:
            self._request = None
            then()
