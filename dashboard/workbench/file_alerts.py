"""These boxes stay above every page while an input's file is gone, or has changed on disk."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path

from ...analyses.project.project import Project
from ...analyses.project.writing import to_toml_value
from ...data.errors import InputError, examples
from ...data.source import Source
from ..components.html import Html, action
from ..components.live import OnDemandJobs
from ..components.page import stack
from ..components.status import Status
from ..server.upload import Upload
from .input_draft import check_inputs
from .stored_work import served_input
from .workspace import Workspace

_MOST_NAMED = 50
type Sources = dict[str, dict[str, Source]]  # by an analysis's key, and then by the input's name


class LostFiles:
    """LostFiles names the files that are gone, and takes them again.

    `on_restored` is called with some notices when inputs have come back.
    """

    def __init__(
        self, workspace: Workspace, on_restored: Callable[[Sequence[str]], object]
    ) -> None:
        self._workspace = workspace
        self._on_restored = on_restored
        status = Status("")
        self._jobs = OnDemandJobs(status)
        self._text = Html(self._give_up)
        upload = Upload(
            workspace.file_access,
            status,
            self._take_files,
            label="Upload them again, or drop here",
            multiple=True,
        )
        self._box = stack(self._text, upload, status.layout)
        self.layout = stack()
        self.layout.margin = (0, 14)

    def draw(self) -> None:
        """Show the box if any input is lost."""
        is_shown = bool(self.layout.objects)
        if is_shown != bool(self._workspace.lost.values):
            self.layout.objects = [] if is_shown else [self._box]
        if names := self._workspace.lost.file_names():
            text = (
                f"These files are gone: {examples(names, _MOST_NAMED)}. Your settings, sample"
                " sheets and sets are kept, and each input comes back with its files."
            )
            button = action("Go on without them")
            self._text.write(f'<div class="advice lost">{escape(text)} {button}</div>')

    def _take_files(self, _paths: list[Path]) -> None:
        self.draw()
        self._jobs.run(self._find, self._restore)

    def _find(self) -> tuple[Sources, list[str]]:
        """Return the inputs that are whole again, and a notice for each that has other content."""
        lost = self._workspace.lost
        found = lost.found()
        notices = [
            f"{source.short_name} is not the file that this work was made with."
            for key, sources in found.items()
            for name, source in sources.items()
            if lost.checksums.get(f"{key}.{name}", source.checksum) != source.checksum
        ]
        return found, notices

    def _restore(self, found_and_notices: tuple[Sources, list[str]]) -> None:
        found, notices = found_and_notices
        for key, sources in found.items():
            self._workspace.lost.forget(key, list(sources))
        self._workspace.change(found)
        if found:
            self._on_restored(notices)

    def _give_up(self, _button: str) -> None:
        self._workspace.lost.values.clear()
        self._workspace.changed()
        self._on_restored([])


class ChangedFiles:
    """ChangedFiles names the inputs whose content has changed on disk, and offers to reload them.

    `on_reloaded` is called with some notices once that is done.
    """

    def __init__(
        self, workspace: Workspace, on_reloaded: Callable[[Sequence[str]], object]
    ) -> None:
        self._workspace = workspace
        self._on_reloaded = on_reloaded
        status = Status("")
        self._checks = OnDemandJobs(Status(""))
        self._reloads = OnDemandJobs(status)
        self._text = Html(self._reload)
        self.layout = stack(self._text, status.layout)
        self.layout.margin = (0, 14)

    def check(self) -> None:
        """Look at the files. Only one whose size or time is new is read."""
        if not self._checks.is_busy:
            sources = list(self._workspace.project.inputs().values())
            self._checks.run(partial(_changed_names, sources), self._draw)

    def stop(self) -> None:
        self._checks.pause()
        self._reloads.pause()

    def _draw(self, names: list[str]) -> None:
        text = (
            f"Changed on disk since it was loaded: {examples(names, _MOST_NAMED)}. Results are"
            " still those of the earlier content."
        )
        html = f'<div class="advice changed">{escape(text)} {action("Reload the files")}</div>'
        self._text.write(html if names else "")

    def _reload(self, _button: str) -> None:
        project = self._workspace.project.copy()
        self._reloads.run(partial(read_again, self._workspace, project), self._adopt)

    def _adopt(self, fresh: Sources) -> None:
        """Use the new content. Later visitors get it too, if the input is a served one."""
        served = self._workspace.config.project
        for key, sources in fresh.items():
            for name, source in sources.items():
                if served_input(served, key, name, to_toml_value(source, str)):
                    served.analyses[key].update(**{name: source})
        self._workspace.change(fresh)
        self._checks.cancel()
        self._draw([])
        self._on_reloaded(["The changed files are loaded."])


def _changed_names(sources: list[Source]) -> list[str]:
    files = (file for source in sources for file in source.changed_files())
    return list(dict.fromkeys(file.short_name for file in files))


def read_again(workspace: Workspace, project: Project) -> Sources:
    """Give a copy of the project the present content of its files, and return the new inputs.

    Every analysis that gets one is checked, so a file that is half written replaces nothing.
    """
    fresh: Sources = {}
    try:
        for key, analysis in project.analyses.items():
            for name, source in analysis.inputs.items():
                if source.changed_files():
                    value = to_toml_value(source, str)
                    is_served = served_input(workspace.config.project, key, name, value)
                    finder = None if is_served else workspace.file_access
                    new_source = analysis.declared[name].to_source(value, finder=finder)
                    fresh.setdefault(key, {})[name] = new_source
            analysis.update(**fresh.get(key, {}))
        for key in fresh:
            check_inputs(project.analyses[key])
    except InputError as error:
        raise InputError(f"{error} Nothing was reloaded.") from error
    return fresh
