"""Made-up results in the format of docs/results.md, for tests and for scripts/bench/report-scale.

As a script: simulated.py FOLDER DEVICES CASES writes a file for each device, with CASES cases in all.
"""

import itertools
import json
import random
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Params = dict[str, Any]

KIB, MIB = 2**10, 2**20
BYTES = 64 * MIB  # that a launch requests


def product(**axes: list[Any]) -> list[Params]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def name_of(experiment: str, params: Params) -> str:
    return "/".join([experiment, *(f"{key}:{value}" for key, value in params.items())])


class Simulation:
    """A result of some devices of one kind, whose memory gives `ceiling` bytes a second."""

    def __init__(self, name: str = "Simulated GPU", ceiling: float = 3e12, devices: int = 1) -> None:
        self.ceiling = ceiling
        self.noise = random.Random(ceiling)
        self.caches = [("L1", 256 * KIB, 100, 10), ("L2", int(ceiling / 6e4) // MIB * MIB + 32 * MIB, 1, 2.5)]
        records = [self.device(name, position, devices > 1) for position in range(devices)]
        self.json: Json = {
            "format_version": 1,
            "context": {"date": "2026-01-02T03:04:05Z", "devices": records},
            "partial": False,
            **{key: [] for key in ("experiments", "cases", "claims", "answers", "hierarchy")},
        }
        self.devices = range(devices)

    def device(self, name: str, position: int, among_others: bool) -> Json:
        host = f"node{position // 4:03}"
        return {
            "counts_as": position,
            "label": f"{name} ({host}, rank {position})" if among_others else name,
            "kind": name,
            "identity": f"{name} {position}",
            "backend": "cuda",
            "name": name,
            "host": host,
            "identifier": f"GPU-{position:04}",
            "driver": "1.0",
            "peak_bytes_per_second": self.ceiling * 1.05,
            "caches": [
                {"name": own, "bytes": size, "instances": count, "shown": {"bytes": f"{size // KIB} KiB"}}
                for own, size, count, _ in self.caches
            ],
            "build": {"version": "0.1.0", "compiler": "g++"},
            "warnings": [],
        }

    def add(
        self,
        name: str,
        cases: list[Params],
        share: Callable[[Params], float],
        question: str = "",
        baseline: Params | None = None,
    ) -> list[Json]:
        """An experiment whose cases run at `share` of the ceiling."""
        self.json["experiments"].append({"name": name, "pattern": "simulated", "question": question})
        added = []
        for device, params in itertools.product(self.devices, cases):
            rate = self.ceiling * share(params) * self.noise.gauss(1, 0.004)
            seconds = BYTES / rate
            case = {
                "name": name_of(name, params),
                "experiment": name,
                "device": device,
                "params": params | {"team_size": 256},
                "resolved": {key: 800 for key, value in params.items() if value == "full"},
                "swept": params,
                "labels": {
                    key: "full (800)" if value == "full" else str(value) for key, value in params.items()
                },
                "status": "ok",
                "samples_seconds": [seconds] * 15,
                "median_seconds": seconds,
                "seconds_interval": [seconds * 0.99, seconds * 1.01],
                "bytes_per_second": rate,
                "bytes_per_second_interval": [rate / 1.01, rate / 0.99],
                "spread": 0.01,
                "level": "memory",
                "ceiling_bytes_per_second": self.ceiling,
                "share_of_ceiling": rate / self.ceiling,
            }
            if baseline:
                reference = next(other for other in cases if other.items() <= (params | baseline).items())
                speedup = share(params) / share(reference)
                case |= {"baseline": name_of(name, reference), "speedup": speedup}
                case["speedup_interval"] = [speedup * 0.98, speedup * 1.02]
            added.append(case)
        self.json["cases"] += added
        return added

    def claim(self, says: str, verdict: str, sentence: str = "It is 1.50 times as fast.") -> None:
        """Of the last experiment."""
        experiment = self.json["experiments"][-1]["name"]
        position = len({own["claim"] for own in self.json["answers"] if own["experiment"] == experiment})
        verdicts = ["holds", "fails"] if verdict == "mixed" else [verdict] * 2
        for device in self.devices:
            common = {"experiment": experiment, "claim": position, "says": says, "device": device}
            common["sentence"] = sentence
            answer = (
                "holds with teams 1, fails with teams full"
                if verdict == "mixed"
                else verdict.replace("_", " ")
            )
            shown = {} if verdict == "not_applicable" else {"speed": "1.50 times as fast"}
            self.json["answers"].append(
                common | {"verdict": verdict, "answer": answer, "not_applicable": 0, "shown": shown}
            )
            for teams, own in zip(("1", "full"), verdicts, strict=True):
                self.json["claims"].append(common | {"verdict": own, "setting_label": f"teams {teams}"})

    def window(self, name: str = "window") -> list[Json]:
        """A conditional parameter, and rates that span 100 times."""
        shares = {"direct": 0.4, "ping_pong": 0.2, "ring": 0.15, "async": 0.9}
        cases = product(strategy=["direct", "ping_pong"], teams=[1, "full"])
        cases += product(strategy=["ring"], batch=[1, 4, 32, 256], teams=[1, "full"])
        cases += product(strategy=["async"], teams=[1, "full"])
        added = self.add(
            name,
            cases,
            lambda p: shares[p["strategy"]] * p.get("batch", 1) ** 0.15 / (100 if p["teams"] == 1 else 1),
            "Does prefetching into scratch pay?",
            {"strategy": "direct"},
        )
        self.claim("Two buffers beat direct reads", "fails", "ping_pong takes 2.00 times as long as direct.")
        self.claim("A ring beats direct reads", "mixed" if self.ceiling > 1e12 else "undecided")
        self.claim("Fetching can overlap computing", "holds", "async is 2.25 times as fast as direct.")
        return added

    def strides(self, name: str = "strides") -> list[Json]:
        cases = product(element_bytes=[4, 8, 16], stride=[1, 2, 4, 8, 16, 32, 33])
        return self.add(name, cases, lambda p: 0.95 / min(p["stride"], 64 / p["element_bytes"]))

    def curve(self, name: str, kind: str) -> list[Json]:
        shared = kind == "latency"
        levels = [(own, size * (1 if shared else count), speed) for own, size, count, speed in self.caches]
        sizes = [
            int(4 * KIB * 2 ** (step / 2)) * (1 if shared else 64) for step in range(34 if shared else 26)
        ]

        def share(params: Params) -> float:
            return next((speed for _, size, speed in levels if params["size"] <= size * 0.8), 1)

        added = self.add(name, product(size=sizes), share)
        for case in added:
            case |= {"curve": kind, "footprint_bytes": case["params"]["size"], "teams": 1 if shared else 800}
            case["share_of_ceiling"] /= share(case["params"])
            if shared:
                case["seconds_per_load"] = case["median_seconds"] / 64
        if not self.json["hierarchy"]:
            stated = [{"name": own, "stated_bytes": size, "instances": n} for own, size, n, _ in self.caches]
            self.json["hierarchy"] = [{"device": 0, "levels": [*stated, {"name": "memory"}]}]
        speeds = [speed for _, _, speed in levels] + [1]
        for level, speed in zip(self.json["hierarchy"][0]["levels"], speeds, strict=True):
            inside = [size for size in sizes if share({"size": size}) == speed]
            key = "seconds_per_load" if shared else "bytes_per_second"
            level[key] = BYTES / 64 / (self.ceiling * speed) if shared else self.ceiling * speed
            level[f"{kind}_range"] = [inside[0], inside[-1]]
        return added

    def chunks(self, name: str = "chunks") -> list[Json]:
        """Four parameters."""
        shares = {"coalesced": 0.9, "chunked": 0.8, "per_thread": 0.1}
        cases = product(layout=list(shares), in_flight=[1, 4, 16], cache=["warm", "cold"], teams=[1, "full"])
        added = self.add(
            name,
            cases,
            lambda p: shares[p["layout"]] * (p["in_flight"] / 16) ** 0.5 / (40 if p["teams"] == 1 else 1),
            "Why did 32-byte chunks beat textbook coalescing?",
            {"layout": "coalesced"},
        )
        self.claim("Chunks are about twice as fast", "fails")
        return added

    def stream(self, name: str = "stream") -> list[Json]:
        return self.add(
            name, product(op=["read", "write", "copy", "triad"]), lambda p: 1.04 - len(p["op"]) / 50
        )

    def mixture(self) -> Iterator[None]:
        """Adds one experiment of each shape after another, without end."""
        for turn in itertools.count(1):
            for add in (self.window, self.chunks, self.strides, self.stream):
                add(f"{add.__name__}-{turn}")
                yield
            for kind in ("bandwidth", "latency"):
                self.curve(f"{kind}-{turn}", kind)
                yield

    def fleet(self, slow: dict[int, tuple[str, float]]) -> None:
        """Slows some devices in one experiment each, and states what merging would find."""
        by_name: dict[str, list[Json]] = {}
        for case in self.json["cases"]:
            by_name.setdefault(case["name"], []).append(case)
        medians = {
            name: statistics.median(c["bytes_per_second"] for c in same) for name, same in by_name.items()
        }
        self.json["outliers"] = []
        for device, (experiment, slowdown) in slow.items():
            cases = [c for c in self.json["cases"] if (c["device"], c["experiment"]) == (device, experiment)]
            for case in cases:
                case["bytes_per_second"] *= 1 - slowdown
                case["fleet_bytes_per_second"], case["slowdown"] = medians[case["name"]], slowdown
            label = self.json["context"]["devices"][device]["label"]
            sentence = f"{label} is {slowdown:.0%} slower than the fleet in {experiment}."
            self.json["outliers"].append({"device": device, "sentence": sentence, "cases": cases})
        cases = [
            {
                "name": name,
                "median_seconds": BYTES / medians[name],
                "bytes_per_second": medians[name],
                "bytes_per_second_range": [end(c["bytes_per_second"] for c in same) for end in (min, max)],
                "deviation": 0.004,
            }
            for name, same in by_name.items()
        ]
        claims = [
            own | {"answer": f"on {len(self.devices)}"} for own in self.json["answers"] if own["device"] == 0
        ]
        label = self.json["context"]["devices"][0]["name"]
        self.json["fleets"] = [
            {"label": label, "devices": list(self.devices), "cases": cases, "claims": claims}
        ]

    def write(self, path: Path) -> Path:
        path.write_text(json.dumps(self.json), encoding="utf-8")
        return path


def leave_unmeasured(case: Json, status: str, reason: str) -> None:
    for key in case.keys() - {"name", "experiment", "device", "params", "swept", "labels"}:
        del case[key]
    case |= {"status": status, "reason": reason}


def write_devices(folder: Path, devices: int, cases: int) -> None:
    for position in range(devices):
        simulation = Simulation(f"Simulated device {position + 1}", 3e12 / 2**position)
        experiments = simulation.mixture()
        while len(simulation.json["cases"]) * devices < cases:
            next(experiments)
        del simulation.json["cases"][cases // devices :]
        simulation.write(folder / f"device-{position + 1}.json")


if __name__ == "__main__":
    write_devices(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
