"""A guide is what an analysis tells the workbench about itself."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .page import Page


@dataclass(frozen=True)
class Step:
    """A step is one part of a lesson on the demo. Settings that it does not name are the demo's."""

    title: str
    text: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    view_state: Mapping[str, Any] = field(default_factory=dict)
    card: str = ""  # the name of the card that the text discusses, which is scrolled to and marked


@dataclass(frozen=True)
class Guide:
    """A guide holds an analysis's page, its card, its lesson and its part of a report."""

    page: type[Page[Any]]
    picture: str  # the inside of an SVG of 260 × 110
    needs: str  # the inputs that it needs, in a few sentences; each line is a paragraph
    with_inputs: Sequence[str]  # the settings that decide whether the inputs can be read
    whole_set: str  # what a set holds without a `pick`
    lesson: Sequence[Step]
    score: Callable[[Any, Sequence[str]], list[tuple[bool, str]]]  # was each planted thing found?
    methods: Callable[[Any], str]  # writes a report's methods; each line is a paragraph
    citation: str
    reported: Sequence[str]  # the names of the figures that are in a report
    figures: Mapping[str, Any]  # each `Figure` or `Plot`, by name
    # For the tables that a report opens with, what writes each as markup from a snapshot.
    leading_tables: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    # The inputs to list under each heading. The rest then come last, as optional.
    input_sections: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The settings that a snapshot's inputs make no use of.
    idle_settings: Callable[[Any], Collection[str]] = lambda _snapshot: ()
    # What the members of a set are called. It may read no input.
    set_members: Callable[[Any], str] = lambda _snapshot: "genes or regions"
    # Puts a text of our own into the words that suit a snapshot's inputs.
    reworded: Callable[[Any, str], str] = lambda _snapshot, text: text
