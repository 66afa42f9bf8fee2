import panel_material_ui as mui
import pytest
from bokeh.document import Document

from regulens import MotifRules, RegionSelection
from regulens.dashboard.components.controls import Controls
from regulens.dashboard.components.fields import Field, RangeField
from regulens.dashboard.components.status import Status


class Wire:
    """Renders a field, and stands in for the browser's end of its protocol."""

    def __init__(self, field, name="value"):
        self.document = Document()
        root = field.widget.get_root(self.document)
        self.document.add_root(root)
        self.data = root.data
        (self.outbox,) = self.data.js_property_callbacks[f"change:{name}"]

    def edit(self, number, value):
        self.data.tags = [number, value]

    @property
    def sent(self):
        """Gives the last value that the server sent, after the number of the edit it had seen."""
        return self.outbox.tags[1:]


def test_a_value_that_is_shown_never_comes_back_as_an_edit():
    edits = []
    field = Field(mui.IntSlider(start=0, end=9, value=0), edits.append)
    wire = Wire(field)
    wire.document.hold()
    field.show(value=3)
    field.show(value=4)
    wire.document.unhold()
    wire.data.value = 3  # as a late echo would
    assert (edits, field.widget.value, wire.sent) == ([], 4, [0, 4])


def test_a_value_is_stamped_with_the_last_edit_and_an_edit_is_not_sent_back():
    edits = []
    field = Field(mui.IntSlider(start=0, end=9, value=0), edits.append)
    wire = Wire(field)
    wire.edit(1, 5)
    wire.edit(2, 6)
    assert (edits, wire.sent) == ([5, 6], [])
    field.show(value=0)  # as when an edit is refused
    assert wire.sent == [2, 0]


def test_unfinished_typing_is_not_overwritten():
    field = Field(mui.TextInput(value="old"), print)
    wire = Wire(field, "value_input")
    wire.edit(1, "ne")
    field.show(value="drawn", helper_text="help")
    assert (field.widget.value_input, field.widget.helper_text, wire.sent) == ("ne", "help", [])


def test_upstream_distances_run_to_the_left():
    edits = []
    field = RangeField(edits.append)
    field.show_range((100, 250), 500, is_upstream=True)
    assert (field.widget.start, field.widget.value, field.widget.end) == (-500, (-250, -100), 0)
    field.widget.value = (-300, -100)
    field.widget.value = (-500, 0)
    assert edits == [(100, 300), None]


@pytest.mark.parametrize(
    ("kind", "name", "typed", "value", "shown"),
    [
        (MotifRules, "site_p_value", "1e-5", 1e-5, "0.00001"),
        (MotifRules, "site_p_value", "0,005", 0.005, "0.005"),
        (MotifRules, "permutations", "2e3", 2000, "2000"),
        (RegionSelection, "bin_size", "10,000", 10_000, "10000"),
        (RegionSelection, "bin_size", " 25 000 ", 25_000, "25000"),
    ],
)
def test_a_number_is_read_as_people_write_it(kind, name, typed, value, shown):
    analysis = kind()
    box = Controls(analysis, Status()).field(name)
    box.value = typed
    assert (analysis.setting(name), box.value) == (value, shown)


@pytest.mark.parametrize("typed", ["", "yes", "1,5", "1e999", "ten", "-3"])
def test_a_refused_number_changes_nothing_and_says_why(typed):
    analysis, status = MotifRules(seed=4), Status()
    box = Controls(analysis, status).field("seed")
    box.value = typed
    assert (analysis.seed, box.value) == (4, "4")
    assert 'class="fault"' in status._line.html
