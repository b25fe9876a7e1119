"""A ReFrame test that fails on a node whose devices are slower than the baseline, or cannot be judged.

reframe -c kapbench_health.py -S baseline=/etc/kapbench/health.json -S kapbench=$(which kapbench) -r
"""

# ReFrame has no type annotations.
# mypy: disable-error-code="import-not-found, misc, untyped-decorator"

import json
import shlex
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import performance_function, run_after, sanity_function, variable


@rfm.simple_test
class KapbenchHealth(rfm.RunOnlyRegressionTest):
    exclusive_access = True
    time_limit = "2m"
    kapbench = variable(str, value="kapbench")
    baseline = variable(str)

    @run_after("init")
    def measure_and_compare(self) -> None:
        self.valid_systems = ["*"]
        self.valid_prog_environs = ["*"]
        self.executable = shlex.quote(self.kapbench)
        self.executable_opts = ["run", "health", "--time-limit", "25s", "--out", "health.json"]
        baseline = shlex.quote(str(Path(self.baseline).resolve()))
        self.postrun_cmds = [f"{self.executable} compare {baseline} health.json --json >checks.json"]

    def read(self, name: str) -> Any:
        return json.loads((Path(self.stagedir) / name).read_text(encoding="utf-8"))

    @sanity_function
    def is_healthy(self) -> Any:
        checks = [check for device in self.read("checks.json")["devices"] for check in device["checks"]]
        concerns = [
            f"{check['name']}: {check['finding']} ({check['cause'] or check['outcome']})"
            for check in checks
            if check["outcome"] in ("failed", "undecided")
        ]
        return sn.assert_false(concerns, msg="; ".join(concerns).replace("{", "{{").replace("}", "}}"))

    @performance_function("GB/s")
    def memory_read(self) -> float:
        rates = {case["name"]: case.get("bytes_per_second", 0) for case in self.read("health.json")["cases"]}
        return float(rates["health-memory/op:read"]) / 1e9
