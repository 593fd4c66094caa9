"""The plot's text, as the page shows it."""

from xml.etree import ElementTree

import polylogit
from polylogit.model.demo import chips
from polylogit.model.plot.drawing import draw


def test_long_names_that_differ_only_at_their_ends_get_different_labels():
    scores, good = chips(200)
    start = "leakage current of the input pad at the highest supply voltage, "
    model = polylogit.train(scores, good, features=[f"{start}cold", f"{start}hot"], degree=2)
    for narrow in (False, True):
        text = " ".join(ElementTree.fromstring(draw(model, None, None, "svg", narrow)).itertext())
        assert "cold" in text
        assert "hot" in text
