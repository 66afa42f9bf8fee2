"""The sidebar and the main area, whose contents are swapped one at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
from panel.custom import JSComponent

from ..components.page import stack


class RenderNotifier(JSComponent):
    """Reports when the browser has drawn what lies beside it."""

    _esm = """
    export function render({model, view}) {
      const since = Date.now()
      const look = () => view.parent.has_finished() || Date.now() - since > 1500
        ? model.send_msg("drawn") : setTimeout(look, 15)
      setTimeout(look)
    }
    """

    def __init__(self, on_drawn: Callable[["RenderNotifier"], object]) -> None:
        super().__init__(height=0, margin=0)
        self._on_drawn = on_drawn

    def _handle_msg(self, data: Any) -> None:
        self._on_drawn(self)


class Screen:
    """Bokeh breaks if a widget is removed, or a table is changed, while it is being built."""

    def __init__(self) -> None:
        self.sidebar, self.main = stack(), stack()
        self._awaited: set[RenderNotifier] = set()
        self._wanted: tuple[Sequence[Any], Sequence[Any], Callable[[], object]] | None = None

    def show(
        self, sidebar: Sequence[Any], main: Sequence[Any], then: Callable[[], object] = tuple
    ) -> None:
        """`then` is called once they are drawn, unless something else was asked for meanwhile."""
        self._wanted = (sidebar, main, then)
        self._advance()

    def _drawn(self, notifier: RenderNotifier) -> None:
        self._awaited.discard(notifier)
        self._advance()

    def _advance(self) -> None:
        if self._awaited or self._wanted is None:
            return
        *contents, then = self._wanted
        with pn.io.hold():
            for column, parts in zip((self.sidebar, self.main), contents, strict=True):
                if column.objects[:-1] != list(parts):
                    self._awaited.add(notifier := RenderNotifier(self._drawn))
                    column.objects = [*parts, notifier]
        if not self._awaited:
            self._wanted = None
            then()
