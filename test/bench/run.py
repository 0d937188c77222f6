"""What every table of one run shares."""

from dataclasses import dataclass, field
from pathlib import Path

from plugins import Build, Plugin
from timing import Contender, interleave
from workload import Workload

SOURCE = Path(__file__).resolve().parents[2]


@dataclass
class Run:
    build: Build
    published: dict[str, Workload]
    kinds: list[Workload]  # the published ones that are more than plain int8 classifiers
    held_out: list[Workload]
    chosen: list[str]  # the models to list; empty for all
    seconds: float
    isa: str | None
    ratios: dict[str, float] = field(default_factory=dict)  # by model, for the chart

    @property
    def headline(self) -> Workload:
        """The model of the rows that need only one. The built-in one has the same layers."""
        return self.published.get("person_detect", built_in("fashion"))

    def pack(self, workload: Workload, *options: str) -> Path:
        return self.build.pack(workload, *options, *(["--isa", self.isa] if self.isa else []))

    def plugin(self, workload: Workload, *options: str, threads: int = 1) -> Plugin:
        return Plugin(self.build, workload, self.pack(workload, *options), self.isa, threads)

    def time(self, *contenders: Contender, threaded: bool = False) -> list[float]:
        return interleave(*contenders, seconds=self.seconds, threaded=threaded)


def built_in(name: str) -> Workload:
    return Workload(SOURCE / f"plugin/models/{name}.tflite")
