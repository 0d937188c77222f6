"""What every table of one run shares."""

import importlib
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType

from plugins import Build, Plugin
from timing import Contender, interleave, output_of
from workload import Workload

SOURCE = Path(__file__).resolve().parents[2]


@dataclass
class Run:
    build: Build
    published: dict[str, Workload]
    kinds: list[Workload]  # the published ones that are more than plain int8 classifiers
    floats: list[Workload]  # the published ones of float32
    held_out: list[Workload]
    deep: list[Workload]  # only to be packed
    chosen: list[str]  # the models to list; empty for all
    seconds: float
    isa: str | None
    held: bool  # whether this process sees a CPU with nothing beyond AVX2
    operators: str  # a pattern for the operators to sweep
    shapes: int  # of each
    seed: int  # of the shapes
    ratios: dict[str, float] = field(default_factory=dict)  # by model, for the chart

    @property
    def headline(self) -> Workload:
        """The model of the rows that need only one. The built-in one has the same layers."""
        return self.published.get("person_detect", built_in("fashion"))

    @property
    def plugin_cache(self) -> Path:
        """Where qplug keeps what it packs for itself, in place of the user's cache."""
        return self.build.cache.resolve() / "xdg"

    def pack(self, workload: Workload, *options: str) -> Path:
        return self.build.pack(workload, *options, *(["--isa", self.isa] if self.isa else []))

    def plugin(self, workload: Workload, *options: str, threads: int = 1) -> Plugin:
        return Plugin(self.build, workload, self.pack(workload, *options), self.isa, threads)

    @cached_property
    def paths(self) -> list[str]:
        """Those that this machine runs, best first."""
        small = built_in("fashion_small")
        plugin = Plugin(self.build, small, self.build.pack(small))
        return [*filter(plugin.can_run, plugin.manifest["isas"])]

    @property
    def best_isa(self) -> str:
        return self.paths[0]

    def plugin_for(self, isas: str, workload: Workload) -> Plugin:
        return Plugin(self.build, workload, self.build.pack(workload, "--isa", isas))

    @property
    def table_options(self) -> tuple[str, str]:
        """Only the paths that the tables time, which pack in half the time of all."""
        wanted = dict.fromkeys([self.best_isa, *{"avx2"} & set(self.paths)])
        return "--isa", self.isa or ",".join(wanted)

    def table_plugin(self, workload: Workload) -> Plugin:
        plugin = self.plugin_for(self.table_options[1], workload)
        if self.held and plugin.isa != "avx2":
            raise RuntimeError(f"the CPU is not held to AVX2: it runs {plugin.isa}")
        return plugin

    @cached_property
    def module(self) -> ModuleType:
        """The Python module as pip builds it from this checkout."""
        site = self.build.cache / "site"
        pip = [sys.executable, "-m", "pip", "install", "--upgrade", "--no-deps"]
        output_of([*pip, "--target", site, SOURCE])
        sys.path.insert(0, str(site))
        return importlib.import_module("qplug")

    def time(self, *contenders: Contender, threaded: bool = False) -> list[float]:
        return interleave(*contenders, seconds=self.seconds, threaded=threaded)


def built_in(name: str) -> Workload:
    return Workload(SOURCE / f"plugin/models/{name}.tflite")
