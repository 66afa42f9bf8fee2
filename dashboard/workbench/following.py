"""This module gives a visitor the state that a link describes, without losing their own."""

from functools import partial

from ...data.errors import InputError
from .links import Address, Arrival, arrival
from .notices import Notice, Offer, undoable
from .workspace import Workspace


def follow(workspace: Workspace, address: Address) -> list[Notice]:
    """Apply a link to an analysis's page, and return what to tell the visitor.

    Where their own inputs would have to make way, it only offers that.
    """
    try:
        planned = arrival(workspace.project, workspace.config.project, address)
    except InputError as error:  # a set that the served study uses has been removed here
        return [f"The link cannot be followed in this tab. Open it in a new one. {error}"]
    if not planned.own_inputs:
        return _apply(workspace, address, planned)
    text = (
        "This link is for the served inputs, and this tab has others"
        f" ({', '.join(planned.own_inputs)}), so it is not followed yet."
    )
    return [Offer(text, "Follow the link", partial(_apply, workspace, address, planned))]


def _apply(workspace: Workspace, address: Address, planned: Arrival) -> list[Notice]:
    earlier_view = workspace.view_state.get(address.page, {})
    undo_settings = workspace.change(planned.changes)
    workspace.view_state[address.page] = dict(address.view_state)

    def undo() -> None:
        undo_settings()
        workspace.view_state[address.page] = earlier_view

    notices: list[Notice] = list(planned.notices)
    if replaced := planned.own_inputs + planned.own_settings:
        text = f"The link has replaced your own choices of: {', '.join(replaced)}."
        notices.insert(0, undoable(text, undo))
    return notices
