"""SIGKILL at random moments: what was acknowledged is there afterwards, and nothing is half-written."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import httpx

from tests.running import until
from tests.soak.line import answered, has_odds, predict, promote, train
from tests.soak.processes import kill
from tests.soak.sizes import report, size

KILLS = size(3, 200)


@dataclass(frozen=True)
class State:
    """What a name should hold: the odds of each version, the alias, the last number, and its events."""

    odds: dict = field(default_factory=dict)
    production: int | None = None
    last: int = 0
    history: tuple = ()

    def after(self, event, version, **changes):
        return replace(self, history=(*self.history, (event, version)), **changes)

    def adding(self, event, odds):
        new = self.last + 1
        return self.after(
            event, new, odds=self.odds | {new: odds}, last=new, production=self.production or new
        )


class Writer:
    """Changes one name without pause. A kill leaves it as it is `now`, or as it would have been `next`."""

    def __init__(self, name, training_share):
        self.name, self.random, self.training_share = name, random.Random(name), training_share
        self.now = self.next = State()
        self.doing, self.acknowledged = None, Counter()

    def write_until_killed(self, server):
        with server.client() as http:
            try:
                while True:
                    self._write(http)
                    self.now = self.next
                    self.acknowledged[self.doing] += 1
            except httpx.TransportError:
                return

    def _write(self, http):
        now, name, choice = self.now, self.name, self.random.random()
        spare = [version for version in now.odds if version != now.production]
        if len(spare) > 3:
            version = self.random.choice(spare)
            left = {other: odds for other, odds in now.odds.items() if other != version}
            self.doing, self.next = "deletion", now.after("deleted", version, odds=left)
            answered(http.delete(f"/models/{name}:{version}"), 204)
        elif not spare or choice < self.training_share:
            odds = self.random.uniform(1, 9)
            self.doing, self.next = "training", now.adding("trained", odds)
            assert train(http, name, odds)["version"] == self.next.last
        elif self.random.random() < 0.5:
            version = self.random.choice(spare)
            self.doing, self.next = "promotion", now.after("promoted", version, production=version)
            promote(http, name, self.next.production)
        else:
            self.doing, self.next = "policy change", now.adding("policy_changed", now.odds[spare[0]])
            reply = http.post(f"/models/{name}:{spare[0]}/policy", json={"threshold": 0.6})
            assert answered(reply, 201)["version"] == self.next.last

    def check(self, http):
        """Whether the write that was cut off had taken effect."""
        listed = http.get(f"/models/{self.name}/versions").json().get("versions", [])
        production = next((entry["version"] for entry in listed if entry["aliases"]), None)
        found = {entry["version"] for entry in listed}, production
        landed = found == (set(self.next.odds), self.next.production)
        self.now = self.next = self.next if landed else self.now
        assert found == (set(self.now.odds), self.now.production)
        pages = (
            http.get(f"/models/{self.name}/history?limit=1000&offset={offset}").json()
            for offset in range(0, len(self.now.history) + 1, 1000)
        )
        events = [(event["event"], event["version"]) for page in pages for event in page.get("events", [])]
        assert tuple(reversed(events)) == self.now.history
        for version, odds in self.now.odds.items():
            assert has_odds(predict(http, f"{self.name}:{version}")["probability"], odds)
        return landed


def test_no_kill_loses_an_acknowledged_write_or_leaves_half_of_one(serve):
    server, moments = serve(), random.Random(0)
    writers = [Writer("trained", 0.7), Writer("revised", 0), Writer("promoted", 0)]
    cut_off, landed = Counter(), 0
    for turn in range(KILLS):
        with ThreadPoolExecutor(len(writers)) as pool:
            trainings = writers[0].acknowledged["training"]
            writing = [pool.submit(writers[0].write_until_killed, server)]
            try:
                # The others join in once the job's process is up, so that all are busy at the kill.
                until(lambda: writers[0].acknowledged["training"] > trainings or writing[0].done())  # noqa: B023
                writing += [pool.submit(writer.write_until_killed, server) for writer in writers[1:]]
                time.sleep(moments.uniform(0.05, 0.4))
            finally:
                kill(server, children=turn % 4 > 0)
        for thread in writing:
            thread.result()
        cut_off.update(writer.doing for writer in writers)

        server.start()
        landed += sum(writer.check(server.http) for writer in writers)
        for path in server.models_dir.glob("[a-z]*/*.json"):
            assert json.loads(path.read_bytes())
        assert {job["state"] for job in server.http.get("/jobs").json()["jobs"]} <= {"succeeded", "failed"}

    acknowledged = sum((writer.acknowledged for writer in writers), Counter())
    report(
        f"{KILLS} kills lost none of {acknowledged.total():,} acknowledged writes {dict(acknowledged)}. "
        f"They cut off {dict(cut_off)}, of which {landed} were there whole and the rest absent."
    )
