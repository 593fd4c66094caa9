"""Plots are drawn apart from the process that predicts."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest


def draws(process):
    return any("matplotlib" in mapped.path for mapped in process.memory_maps())


@pytest.mark.skipif(not psutil.LINUX, reason="it finds the drawing process by its mapped files")
def test_predictions_are_answered_while_a_plot_is_stuck(server, http):
    assert http.get("/models/demo/plot?format=png").content.startswith(b"\x89PNG")
    service = psutil.Process(server.process.pid)
    (drawer,) = filter(draws, service.children(recursive=True))
    with ThreadPoolExecutor(1) as thread:
        drawer.suspend()
        try:
            plot = thread.submit(http.get, "/models/demo/plot")
            replies = [http.post("/predict", json={"model": "demo", "scores": [0, 0.2]}) for _ in range(20)]
            assert not plot.done()
        finally:
            drawer.resume()
    assert {reply.json()["decision"] for reply in replies} == {"accept"}
    assert plot.result().headers["content-type"] == "image/svg+xml"
