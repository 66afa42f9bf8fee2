"""This module writes a page's state as the query of an address, and gives a link's state back."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from ...analyses.core.analysis import Analysis
from ...analyses.core.changes import changes_between
from ...analyses.core.links import Link
from ...analyses.core.settings import Input, from_text
from ...analyses.project.project import Project
from ...analyses.project.writing import to_toml_value
from ...analyses.registry import ANALYSES
from ...data.errors import InputError, counted, examples

_PINS = "hypotheses"
_RESERVED_WORDS = ("true", "false", "none", "inf", "nan")  # would not be read back as text


@dataclass(frozen=True)
class Address:
    """An Address holds what a query says: a page, and how it differs from the served study."""

    page: str
    # As texts. Those of an analysis whose sets the page follows are named ANALYSIS.SETTING.
    settings: Mapping[str, str] = field(default_factory=dict)
    has_own_inputs: bool = False
    lesson_step: int = 0  # counted from 1; a lesson's settings differ from the demo's
    view_state: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, query: str) -> "Address":
        """Read a query. A step or a view that cannot be read counts as absent."""
        pairs = dict(parse_qsl(query, keep_blank_values=True))
        page, inputs = pairs.pop("page", ""), pairs.pop("inputs", "")
        lesson_step, view_state = 0, {}
        with suppress(ValueError):
            lesson_step = max(int(pairs.pop("lesson", "")), 0)
        with suppress(ValueError, TypeError, RecursionError):
            view_state = dict(json.loads(pairs.pop("view", "")))
        return cls(page, pairs, inputs == "own", lesson_step, view_state)

    @property
    def query(self) -> str:
        pairs: dict[str, Any] = {"page": self.page}
        if self.lesson_step:
            pairs["lesson"] = self.lesson_step
        if self.has_own_inputs:
            pairs["inputs"] = "own"
        pairs |= self.settings
        if self.view_state:
            pairs["view"] = json.dumps(self.view_state, ensure_ascii=False, separators=(",", ":"))
        return urlencode(pairs, safe="[],")


def setting_texts(start: Analysis, analysis: Analysis, prefix: str = "") -> dict[str, str]:
    """Return the settings that differ from `start`, as far as an address can carry them."""
    return {
        prefix + name: _query_text(value)
        for name, value in changes_between(start, analysis).items()
        if _fits_in_address(analysis, name)
    }


def with_texts(
    start: Analysis, texts: Mapping[str, str], prefix: str = ""
) -> tuple[Analysis, list[str]]:
    """Return a copy with those settings that are within their bounds, and a notice for the rest."""
    analysis, notices = start.copy(), []
    for whole_name, text in texts.items():
        name = whole_name.removeprefix(prefix)
        if not whole_name.startswith(prefix) or name not in analysis.declared:
            continue  # another analysis's, the token, or the theme
        try:
            if not _fits_in_address(analysis, name):
                raise InputError(f"{name} cannot be set there.")
            setattr(analysis, name, from_text(analysis.declared[name], text))
        except ValueError as error:
            notices.append(f"A setting in the address is ignored: {error}")
    return analysis, notices


def address_of(project: Project, served: Project, page: str) -> Address:
    """Return the address of an analysis's page, with the analyses that it follows when served."""
    settings, has_own_inputs = {}, False
    for key, prefix in _prefixes(served, page).items():
        settings |= setting_texts(_served(served, key), project.analyses[key], prefix)
        has_own_inputs |= bool(_own_inputs(project, served, key))
    return Address(page, settings, has_own_inputs)


def link_to(
    project: Project, served: Project, page: str, view_state: Mapping[str, Any]
) -> tuple[Address, list[str]]:
    """Return the address to give to others, and a list of what it cannot carry."""
    left_out = []
    for key in _prefixes(served, page):
        analysis = project.analyses[key]
        if names := _own_inputs(project, served, key):
            labels = ", ".join(analysis.declared[name].label.lower() for name in names)
            left_out.append(f"your own files, lists and sets in {analysis.title} ({labels})")
        left_out += [
            f"the {declared.label.lower()} in {analysis.title}"
            for name, declared in analysis.declared.items()
            if isinstance(declared.default, dict)
            and analysis.setting(name) != _served(served, key).setting(name)
        ]
    analysis = project.analyses[page]
    own_sets = _set_names(analysis) - _set_names(_served(served, page))

    def is_on_own_set(text: object) -> bool:
        return isinstance(text, str) and text.rpartition("->")[2].strip() in own_sets

    shared = project.copy()
    if _PINS in analysis.declared:
        pins = analysis.setting(_PINS)
        if on_sets := list(filter(is_on_own_set, pins)):
            left_out.append(f"the pinned rules on your sets ({examples(on_sets)})")
            shared.analyses[page].update(**{_PINS: [pin for pin in pins if pin not in on_sets]})
    address = address_of(shared, served, page)
    view = {}
    for name, value in view_state.items():
        if isinstance(value, list):
            view[name] = [item for item in value if not is_on_own_set(item)]
        elif not is_on_own_set(value):
            view[name] = value
    return Address(page, address.settings, address.has_own_inputs, 0, view), left_out


class Arrival(NamedTuple):
    """An Arrival holds what following a link would change, and what to tell the visitor."""

    changes: dict[str, dict[str, Any]]  # by an analysis's key, and then by the setting's name
    own_settings: list[str]  # the labels of the settings that the visitor had set otherwise
    own_inputs: list[str]  # the labels of the visitor's inputs that would make way
    notices: list[str]


def arrival(project: Project, served: Project, address: Address) -> Arrival:
    """Work out how to give the link's state. The visitor's pins, notes and kept results stay."""
    trial = project.copy()
    result = Arrival({}, [], [], [])
    for key, prefix in _prefixes(served, address.page).items():
        start, analysis = _served(served, key), trial.analyses[key]
        goal, notices = with_texts(start, address.settings, prefix)
        result.notices.extend(notices)
        changes = {
            name: value
            for name, value in goal.settings.items()
            if _fits_in_address(goal, name) and name != _PINS and value != analysis.setting(name)
        }
        result.own_settings.extend(
            analysis.declared[name].label
            for name in changes
            if analysis.setting(name) != start.setting(name)
        )
        if start.inputs and not address.has_own_inputs:
            names = _own_inputs(project, served, key)
            changes |= {name: start.setting(name) for name in names}
            result.own_inputs.extend(analysis.declared[name].label for name in names)
        # A switch such as `as_in_paper` would move settings that are right already.
        result.changes[key] = {
            name: value for name, value in analysis.settings.items() if _fits_in_address(goal, name)
        } | changes
        analysis.update(**result.changes[key])
        if _PINS in analysis.declared:
            result.changes[key][_PINS] = _merged_pins(analysis, start, goal, result.notices)
    if address.has_own_inputs:
        result.notices.append(
            "This link was made on files, lists or sets that a link cannot carry. Its settings"
            " apply to the inputs that you have, so the results may differ."
        )
    return result


def _merged_pins(analysis: Any, start: Analysis, goal: Analysis, notices: list[str]) -> list[str]:
    """Return the link's pins that make sense here, and then the visitor's own. Say what differs."""
    present, served = analysis.setting(_PINS), start.setting(_PINS)
    pins = []
    for pin in goal.setting(_PINS):
        try:
            if pin not in present:
                analysis.snapshot().rule_identity(pin)
            pins.append(pin)
        except InputError as error:
            notices.append(f"The link's pinned rule '{pin}' is left out. {error}")
    noted = analysis.setting("hypothesis_notes").items() - start.setting("hypothesis_notes").items()
    own = [pin for pin in present if pin not in pins and (pin not in served or pin in dict(noted))]
    if own:
        notices.append(f"You keep {counted(len(own), 'pinned rule')} that the link does not have.")
    return pins + own


def _prefixes(served: Project, page: str) -> dict[str, str]:
    """Return the analyses that a page's address describes, each with its settings' prefix."""
    upstream = served.sets.upstream(page) if page in served.analyses else []
    return {key: f"{key}." for key in upstream} | {page: ""}


def _served(served: Project, key: str) -> Analysis:
    return served.analyses.get(key) or ANALYSES[key](seed=served.seed)


def _own_inputs(project: Project, served: Project, key: str) -> list[str]:
    """List the inputs that are not as they are served, whether given, replaced or unset."""
    analysis, start = project.analyses[key], _served(served, key)
    return [
        name
        for name in analysis.inputs | start.inputs
        if to_toml_value(analysis.setting(name), str) != to_toml_value(start.setting(name), str)
    ]


def _set_names(analysis: Analysis) -> set[str]:
    links = (source for source in analysis.inputs.values() if isinstance(source, Link))
    return {name for link in links for name in link.names}


def _query_text(value: Any) -> str:
    """Write a setting's value so that `from_text` reads it back. A plain word needs no quotes."""
    if value is None:
        return "none"
    if isinstance(value, str) and value.isidentifier() and value.lower() not in _RESERVED_WORDS:
        return value
    return json.dumps(value, ensure_ascii=False)


def _fits_in_address(analysis: Analysis, name: str) -> bool:
    """Tell whether an address may carry this setting. It never carries an input or a table."""
    declared = analysis.declared[name]
    return not isinstance(declared, Input) and not isinstance(declared.default, dict)
