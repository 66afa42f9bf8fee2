import pytest

from regulens.dashboard.server import warming


@pytest.mark.slow
def test_each_part_runs_to_its_end_in_a_process_of_its_own(demo, monkeypatch):
    _ = demo.motif_rules.windows  # or the processes would each compile it all
    assert warming.compile_ahead() == []
    monkeypatch.setattr(warming, "CORES", 2)
    monkeypatch.setattr(warming, "is_compiled", lambda _: False)
    assert [process.wait() for process in warming.compile_ahead()] == [0, 0]
