import json

import numpy as np
from bokeh.document import Document

from dashboard.page.sheet import Sheet
from nhmodel.report.parts.chart import Axis, Chart, Line


def test_what_the_browser_holds_adds_up_to_what_is_shown_and_a_chart_at_rest_does_not_travel():
    sheet, rng = Sheet("results"), np.random.default_rng(0)
    data = sheet.get_root(Document()).data

    def show(heights, texts):
        charts = [Chart("", Axis(), Axis(), [Line("", [0, 1], [0, 1])], height=each) for each in heights]
        sheet.show([*texts, *charts])
        sections, drawings = json.loads(data.moving)
        held = [sections.get(str(i)) or data.sections[i] for i in range(sections["length"])]
        assert [above for _, above, index, _ in held if index < 0] == texts
        held = [drawings.get(str(i), drawing) for i, drawing in enumerate(data.charts)]
        assert [json.loads(drawing)["size"]["height"] for drawing in held] == heights
        return set(drawings)

    for _ in range(100):
        show(*(rng.choice(kinds, rng.integers(1, 3)).tolist() for kinds in ([100, 200], ["a", "b"])))
    assert [show([300, height], ["a"]) for height in (301, 302, 303)][-1] == {"1"}
