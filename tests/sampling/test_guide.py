import re
from pathlib import Path


def test_the_guides_program_maps_its_specimen(capsys):
    guide = (Path(__file__).parents[2] / "docs" / "guide-instrument.md").read_text("utf-8")
    (program,) = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    assert len(program.splitlines()) <= 20
    names = {}
    exec(program, names)
    assert (names["labels"] != names["specimen"]).mean() < 0.01
    assert names["sampler"].n_measured < 0.12 * names["specimen"].size
    assert "of the map is wrong" in capsys.readouterr().out
