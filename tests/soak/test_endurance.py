"""A long run changes neither the answers nor the memory."""

import time
from contextlib import ExitStack

from tests.running import until
from tests.soak.line import CSV, answered, has_odds, predict, promote, train
from tests.soak.load import steadily
from tests.soak.processes import clients_of_both_workers, family, memory
from tests.soak.sizes import report, size, within

SECONDS = size(3, 300)
MODELS = size(60, 1000)


class Releases:
    """Version n has odds n. It is trained, promoted, and deleted two releases later."""

    def __init__(self, http):
        self.http, self.begun, self.promoted = http, 0, 0

    def release(self):
        version = train(self.http, "line", self.promoted + 1)["version"]
        self.begun = version
        promote(self.http, "line", version)
        self.promoted = version
        if version > 2:
            answered(self.http.delete(f"/models/line:{version - 2}"), 204)

    def checking(self, ask, http):
        def check():
            oldest = self.promoted
            model, probability = ask(http)
            version = int(model.removeprefix("line:"))
            assert oldest <= version <= self.begun
            assert has_odds(probability, version)

        return check


def one_part(http):
    reply = predict(http, "line")
    return reply["model"], reply["probability"]


def many_parts(http):
    reply = answered(http.post("/predict", json={"model": "line@production", "scores": [[0], [1]] * 50}))
    return reply["model"], reply["probability"][-1]


def tensor(http):
    scores = {"name": "scores", "datatype": "FP64", "shape": [1, 1], "data": [1]}
    reply = answered(http.post("/v2/models/line/infer", json={"inputs": [scores]}))
    return f"line:{reply['model_version']}", reply["outputs"][0]["data"][0]


def file(http):
    reply = answered(http.post("/predict?model=line", content="x1\n1\n", headers=CSV))
    return reply["model"], reply["probability"][0]


def test_under_mixed_load_and_promotions_no_answer_fails_or_comes_from_the_wrong_version(serve, subtests):
    server = serve(workers=2)
    with ExitStack() as stack:

        def on_both_workers():
            for http in clients_of_both_workers(server):
                stack.callback(http.close)
                yield http

        writer, watcher = on_both_workers()
        releases = Releases(writer)
        releases.release()
        quick = [
            releases.checking(ask, http)
            for ask in (one_part, many_parts, tensor)
            for http in on_both_workers()
        ]
        slow = [releases.checking(file, http) for http in on_both_workers()]
        for check in slow:
            check()

        def watch():
            assert all(
                watcher.get(path).is_success for path in ("/metrics", "/jobs", "/models/line/versions")
            )

        with steadily(30, *quick) as answers, steadily(4, *slow) as files, steadily(4, releases.release):
            held = []
            with steadily(1, watch):
                for _ in range(10):
                    time.sleep(SECONDS / 10)
                    held.append(round(memory(family(server))))
            until(lambda: releases.promoted > 4)

    report(
        f"In {SECONDS} s: {len(answers) + len(files):,} predictions and {releases.promoted:,} promotions, "
        f"none failed or stale. Megabytes in all processes, at each tenth: {held}."
    )
    within(subtests, held[-1], 1.05 * held[4])


def test_memory_and_open_files_level_off_as_models_come_and_go(serve):
    server = serve(cached_models=size(4, 128))
    http, held = server.http, []
    for number in range(1, MODELS + 1):
        train(http, f"model{number}")
        assert predict(http, f"model{number}")["decision"] == "accept"
        if number == 1:  # Otherwise the monitor loads its libraries at a moment of its own.
            answered(http.get("/models/model1/monitor"))
        answered(http.delete(f"/models/model{number}:1?force=true"), 204)
        if number % (MODELS // 4) == 0:
            processes = family(server)
            held.append((round(memory(processes)), sum(process.num_fds() for process in processes)))
    report(f"{MODELS:,} models trained, used and deleted. Megabytes and open files, at each quarter: {held}.")
    (megabytes, files), (last_megabytes, last_files) = held[1], held[-1]
    assert last_megabytes < 1.05 * megabytes
    assert last_files < files + 5


def test_plots_leave_nothing_behind(serve):
    server, held = serve("--demo"), []
    for _ in range(size(6, 60)):
        assert server.http.get("/models/demo/plot?format=png").status_code == 200
        held.append(memory(family(server)))
    assert max(held) - held[2] < 30
