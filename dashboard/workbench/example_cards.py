"""The start page's offer of real studies, which are downloaded only when one is clicked."""

from collections.abc import Callable
from functools import partial
from html import escape
from threading import Lock

from ...analyses.core.work import report_progress
from ...analyses.project.project import Project, parse_project
from ...analyses.project.saving import size_text
from ...analyses.registry import ANALYSES
from ...data.errors import InputError
from ...data.examples.catalogue import EXAMPLES, Example, find_example
from ...data.source import Source
from ..components.html import Html, action, hint
from ..components.live import OnDemandJobs
from .workspace import Workspace

_DOWNLOADING = Lock()  # a class that clicks at once needs one transfer, and not thirty
_FOUR_ACROSS = "grid-template-columns: repeat(auto-fit, minmax(230px, 1fr))"
_PATIENCE = 0.2  # seconds between two looks at Cancel, while another visitor downloads


class ExampleCards:
    """ExampleCards has a card for each real study, and opens one in place of the visitor's work.

    Any visitor may do so, even on a server with no token. They choose only a name: the addresses,
    the sizes, the checksums and the folder are the server's, and all visitors share one copy.
    """

    def __init__(
        self,
        workspace: Workspace,
        jobs: OnDemandJobs,
        replace_project: Callable[[Project, list[str]], object],
    ) -> None:
        self._workspace = workspace
        self._jobs = jobs
        self._replace_project = replace_project
        about = hint(
            "Each is downloaded when you click it, and opens in place of the present study. The"
            " Save page leads back to the study that you started with."
        )
        self.heading = Html(html=f"<h1>Try a real study</h1>{about}", margin=(16, 0, 0, 0))
        self.layout = Html(self._press)

    def draw(self, asking: str = "") -> None:
        """Draw the cards. That of the example `asking` asks whether to discard the work."""
        cards = "".join(_card(each, each.name == asking) for each in EXAMPLES.values())
        self.layout.write(f'<div class="cards" style="{_FOUR_ACROSS}">{cards}</div>')

    def _press(self, button: str) -> None:
        verb, _, name = button.partition("/")
        if verb == "open" and _holds_work(self._workspace):
            self.draw(asking=name)
            return
        self.draw()
        if verb != "keep":
            self._jobs.run(
                partial(_fetch, name),
                lambda project: self._replace_project(project, [EXAMPLES[name].look_for]),
            )


def _card(example: Example, is_asking: bool) -> str:
    if is_asking:
        answers = action("Discard and go on", f"discard/{example.name}")
        answers += action("Keep my work", "keep")
        buttons = f'<div class="advice">Unsaved work will be lost. {answers}</div>'
    else:
        label = f"Download ({size_text(example.n_bytes)})"
        buttons = action(label, f"open/{example.name}", "main")
    credit = hint(f"{example.source} The licence is {example.licence}.")
    return (
        f'<div class="card"><h2>{escape(example.title)}</h2><p>{escape(example.look_for)}</p>'
        f'{credit}<div class="buttons">{buttons}</div></div>'
    )


def _holds_work(workspace: Workspace) -> bool:
    """Tell whether the visitor has anything that the served study lacks."""
    if workspace.file_access.batches or workspace.lost.values:
        return True
    if any(draft.is_pending for draft in workspace.drafts.values()):
        return True
    return workspace.project.content() != workspace.config.project.copy(ANALYSES).content()


def _fetch(name: str) -> Project:
    """Download an example into the server's cache, unless it is there, and return its project."""
    from ...data.examples.download import download  # pooch and requests would slow every start

    example = find_example(name)
    task = f"Downloading {size_text(example.n_bytes)}"
    while not _DOWNLOADING.acquire(timeout=_PATIENCE):
        report_progress("Waiting for another download", 0, 0)
    try:
        download(
            example,
            example.cached_folder,
            None,
            lambda n_bytes: report_progress(task, n_bytes, example.n_bytes),
        )
    except InputError as error:
        raise InputError(f"{error} Your work is as it was.") from error
    finally:
        _DOWNLOADING.release()
    return parse_project(Source(example.cached_folder / "project.toml"), example.project_text)
