"""This module lists an analysis's inputs, and loads the changes that a visitor makes to them."""

from collections.abc import Callable, Collection
from functools import partial
from html import escape

from ...analyses.core.analysis import Analysis
from ...analyses.core.snapshot import Snapshot
from ...data.errors import InputError
from ..components.controls import Controls
from ..components.guide import Guide
from ..components.html import Html, action, hint, prose
from ..components.live import Live, OnDemandJobs
from ..components.page import columns, stack
from ..components.runners import PageRunner
from ..components.status import Status
from .input_draft import check_inputs
from .input_editor import InputEditor
from .input_summary import input_list, sections
from .workspace import Workspace

_AS_IT_WAS = "Nothing was loaded, and your work is as it was."
_LEAVE_OUT = "Load only my data"
_MIX = "Mix them"


class InputsPanel:
    """An InputsPanel shows the workspace's draft of an analysis's inputs, and loads it.

    A failed load changes nothing. `on_event` is called with "loaded" when the analysis has new
    inputs, and with "results" when the visitor asks for its page.
    """

    def __init__(
        self, workspace: Workspace, key: str, guide: Guide, on_event: Callable[[str], object]
    ) -> None:
        self._workspace = workspace
        self._on_event = on_event
        self._guide = guide
        self._analysis = workspace.project.analyses[key]
        self._draft = workspace.draft(key)
        self._trial = trial = self._draft.trial
        self._status = status = Status("")
        self.editor = InputEditor(self._draft, workspace.file_access, status, self._draw)
        self._load_jobs = OnDemandJobs(status)
        self._setting_jobs = OnDemandJobs(status)
        self._controls = Controls(trial, status)
        self._choice_jobs = Live(self._controls.plan_choices, status, PageRunner())

        self._input_list = Html(self.editor.select, css_classes=["inputs"])
        self._buttons = Html(self.press)
        self._question = Html(self.press)
        self._report = Html(css_classes=["report"])
        self.sidebar = stack(self._input_list, *map(self._controls.field, guide.with_inputs))
        self.sidebar.margin = (4, 8)
        needs = "".join(f"<p>{prose(line)}</p>" for line in guide.needs.splitlines())
        self.layout = stack(
            Html(html=f"<h2>Inputs of {trial.title}</h2>{needs}"),
            self._buttons,
            status.layout,
            self._question,
            columns((self.editor.layout, 440), (self._report, 260)),
        )
        self.layout.margin = (8, 14)

    def start(self, is_empty: bool = False) -> None:
        """Show the draft, emptied if that is asked for and it has nothing to load."""
        self._draft.catch_up()
        if is_empty and not self._draft.is_pending:
            self._draft.start_empty()
        first = next(iter(sections(self._trial, self._guide).values()))[0]
        self.editor.select(self.editor.selected or first)
        if self._trial.inputs and not self._draft.is_pending:
            report = partial(self._draw_report, "In use")
            self._load_jobs.run(partial(check_inputs, self._analysis.copy()), report)

    def stop(self) -> None:
        for jobs in (self._load_jobs, self._choice_jobs, self._setting_jobs):
            jobs.cancel()
        self.editor.preview_jobs.cancel()

    def _draw(self) -> None:
        """Show the draft, and fit the settings' menus to its inputs."""
        selected = self.editor.selected
        self._input_list.write(input_list(self._trial, self._guide, selected))
        is_unset = self._trial.setting(selected) is None and selected not in self._draft.refused
        buttons = [
            action("Load", kind="main", disabled=not self._trial.inputs),
            action("Show the results", "results", "outlined", not self._analysis.inputs),
            action("Clear this input", disabled=is_unset),
            action("Start empty"),
        ]
        has_changes = bool(self._draft.changes or self._draft.refused)
        if has_changes:
            buttons.append(hint("Nothing changes until you press Load."))
        self._buttons.write(f'<div class="buttons">{"".join(buttons)}</div>')
        self._question.write("")
        if has_changes:
            self._report.write("")
        self.editor.draw()
        snapshot = self._trial.snapshot()
        self._setting_jobs.run(partial(self._fit_settings, snapshot), self._draw_settings)
        self._choice_jobs.request()

    def _fit_settings(self, snapshot: Snapshot) -> tuple[dict[str, str], Collection[str]]:
        """Return each setting's label for these inputs, and the settings that do not apply."""
        labels = {
            name: self._guide.reworded(snapshot, self._trial.declared[name].label)
            for name in self._guide.with_inputs
        }
        return labels, self._guide.idle_settings(snapshot)

    def _draw_settings(self, labels_and_idle: tuple[dict[str, str], Collection[str]]) -> None:
        labels, idle = labels_and_idle
        for name, label in labels.items():
            self._controls.fields[name].show(visible=name not in idle, label=label)

    def _draw_report(self, title: str, lines: list[str]) -> None:
        items = "".join(f"<li>{escape(line)}</li>" for line in lines)
        self._report.write(f'<div class="done"><b>{title}</b><ul class="report">{items}</ul></div>')

    def press(self, button: str) -> None:
        """Do what one of the panel's buttons says."""
        if button == "results":
            self._on_event(button)
        elif button == "Clear this input":
            self.editor.give(None)
        elif button == "Start empty":
            self._draft.start_empty()
            self.editor.give(None)
        elif button == _LEAVE_OUT:
            self._leave_out_simulation()
            self._load()
        elif button == _MIX or not self._starts_to_mix():
            self._load()
        else:
            self._ask_about_mixing()

    def _starts_to_mix(self) -> bool:
        is_mixed = partial(self._workspace.provenance.is_mixed, self._workspace.project)
        return is_mixed(self._trial) and not is_mixed(self._analysis)

    def _ask_about_mixing(self) -> None:
        self._status.finish(self._load_jobs)  # the fault of an earlier try
        names = self._workspace.provenance.simulated_inputs(self._workspace.project, self._trial)
        labels = ", ".join(self._trial.declared[name].label for name in names)
        text = (
            f"Your own data would be mixed with simulated data ({labels}), and the results would"
            " mean nothing about a real organism."
        )
        answers = action(_LEAVE_OUT, kind="outlined") + action(_MIX)
        self._question.write(f'<div class="advice">{escape(text)} {answers}</div>')

    def _leave_out_simulation(self) -> None:
        """Unset the simulated inputs, and the settings that the served simulation came with."""
        provenance, served = self._workspace.provenance, self._workspace.config.project
        for name in provenance.simulated_inputs(self._workspace.project, self._trial):
            self._draft.leave_out(name, provenance.is_simulated)
        if self._trial.key in served.simulated:
            simulation = served.analyses[self._trial.key].settings
            defaults = type(self._trial)().settings.items()
            present = self._trial.settings
            self._trial.update(**{n: v for n, v in defaults if present[n] == simulation[n]})
        self._draw()

    def _load(self) -> None:
        """Read every input of the draft, and adopt it if that succeeds."""
        self._question.write("")
        trial = self._trial.copy()
        faults = [
            f"{trial.declared[name].label} cannot be used as typed. {sheet.fault}"
            for name, sheet in self._draft.refused.items()
        ]
        self._load_jobs.run(partial(_checked, trial, faults), partial(self._adopt, trial))

    def _adopt(self, trial: Analysis, report: list[str]) -> None:
        given = [name for name in trial.inputs if name in self._draft.changes]
        displaced = [other for name in given for other in trial.declared[name].displaces]
        self._workspace.lost.forget(trial.key, given + displaced)
        self._draft.adopt(trial)
        self._workspace.relabel([trial.key])
        self._draw()
        self._draw_report("Loaded", report)
        self._on_event("loaded")


def _checked(trial: Analysis, faults: list[str]) -> list[str]:
    """Return the report of `regulens check`, unless a fault is known already or is found."""
    if faults:
        raise InputError(" ".join([*faults, _AS_IT_WAS]))
    try:
        return check_inputs(trial)
    except InputError as error:
        raise InputError(f"{error} {_AS_IT_WAS}") from error
