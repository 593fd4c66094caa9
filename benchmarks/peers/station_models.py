"""How the peers answer a station: the scores go straight into a matrix, and that into ONNX Runtime."""

from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import orjson

FOLDER = "stations"


class StationModel:
    def __init__(self, name: str) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            Path(FOLDER, f"{name}.onnx"), options, ["CPUExecutionProvider"]
        )
        features, categories = orjson.loads(Path(FOLDER, f"{name}.json").read_bytes())
        self._pick = itemgetter(*features)
        self._levels = [
            (features.index(name), {level: code for code, level in enumerate(levels)})
            for name, levels in categories.items()
        ]

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"scores": scores})[0]

    def answer(self, body: dict[str, Any]) -> np.ndarray:
        """For a flat list, lists, objects, columns or a tensor. Nothing is validated."""
        if "inputs" in body:
            tensor = body["inputs"][0]
            return self.probability(np.array(tensor["data"]).reshape(tensor["shape"]))
        scores = body["scores"]
        if type(scores) is dict:
            columns = list(self._pick(scores))
            for place, codes in self._levels:
                columns[place] = [codes[level] for level in columns[place]]
            return self.probability(np.array(columns).T.copy())
        rows = scores if type(scores[0]) in (list, dict) else [scores]
        if type(rows[0]) is dict:
            rows = list(map(self._pick, rows))
        for place, codes in self._levels:
            rows = [(*row[:place], codes[row[place]], *row[place + 1 :]) for row in rows]
        return self.probability(np.array(rows))


station_model = cache(StationModel)
