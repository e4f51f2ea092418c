"""What agents have pushed to the stand-in for Pyroscope."""

import json
import subprocess
import threading
from collections import Counter

from machine import TOP, eventually

ENOUGH_SAMPLES = 20


class Stacks(Counter[str]):
    """Sample counts by folded stack."""

    def share(self, frames: str) -> float:
        """Of the samples, those whose stack has these frames in a row."""
        return sum(n for stack, n in self.items() if f";{frames};" in f";{stack};") / self.total()


class Receiver:
    def __init__(self, *flags: str) -> None:
        self._process = subprocess.Popen(
            ["python3", TOP / "tests/interop/agent/receiver.py", *flags],
            stdout=subprocess.PIPE, text=True)
        self.port = int(self._process.stdout.readline().split()[0])
        self.refusals: list[str] = []
        self._series: list[dict] = []
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self) -> None:
        for request in map(json.loads, self._process.stdout):
            self._series += request["series"]
            if request["status"] != 200:
                self.refusals.append(request["why"])

    def close(self) -> None:
        self._process.terminate()
        self._reader.join()
        self._process.communicate()

    def _matching(self, labels: dict[str, str]) -> list[dict]:
        return [series for series in self._series if labels.items() <= series["labels"].items()]

    def stacks(self, **labels: str) -> Stacks:
        """Of the series with these labels, once there are enough samples to judge by."""
        def enough() -> Stacks | None:
            found = Stacks()
            for series in self._matching(labels):
                for line in series["folded"].splitlines():
                    stack, count = line.rsplit(" ", 1)
                    found[stack] += int(count)
            return found if found.total() >= ENOUGH_SAMPLES else None

        return eventually(enough, lambda: "\n".join(
            [f"too few samples with {labels}; refused: {self.refusals}; taken:",
             *sorted({str(series["labels"]) for series in self._series})]))

    def values(self, label: str, **labels: str) -> set[str | None]:
        """The values of `label` in the series with these labels; None for its absence."""
        self.stacks(**labels)
        return {series["labels"].get(label) for series in self._matching(labels)}
