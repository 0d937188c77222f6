"""Builds guarded_host.c for a target, and runs plugins in it, under qemu if they are foreign."""

import json
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
from command import Qplug, tensor_bytes

HERE = Path(__file__).resolve().parent
# The CPU with the most features, and the processor word that a host on it would pass.
RICHEST = {
    "x86_64": ("max", 0),
    "aarch64": ("max", 0),
    "riscv64": ("rv64,v=true,vlen=128,vext_spec=v1.0", 1),
}


def need(program: str) -> str:
    if not shutil.which(program.split()[0]):
        pytest.skip(f"{program} is not installed")
    return program


def schedules(manifest: dict[str, Any]) -> list[list[tuple[int, ...]]]:
    """Each way to run one sample, as calls: ordinal, workgroups and push constants."""
    ordinal = manifest["exports"].index
    if "stages" in manifest:
        return [[(ordinal(s["export"]), 2, *s["constants"]) for s in manifest["stages"]]]
    return [[(ordinal("infer"), 1)], [(ordinal(s["export"]), 3) for s in manifest["steps"]]]


class Host:
    def __init__(self, qplug: Qplug, machine: str, folder: Path) -> None:
        self.qplug, self.machine, self.program = qplug, machine, folder / f"host-{machine}"
        command = [need(f"{machine}-linux-gnu-gcc"), "-O2", f"-I{HERE.parents[1] / 'include'}"]
        command += [str(HERE / "guarded_host.c"), "-o", str(self.program), "-lm", "-ldl"]
        subprocess.run(command, check=True)

    def describe(self, plugin: Path) -> Any:
        return json.loads(self.qplug("inspect", plugin, "--json").stdout)

    def start(self, plugin: Path, cpu: tuple[str, int] | None) -> list[str]:
        """`cpu` is qemu's name for one and a processor word, or None for the richest at hand."""
        native = self.machine == platform.machine()
        name, bits = cpu or RICHEST[self.machine]
        words = [] if native and not cpu else [need(f"qemu-{self.machine}"), "-cpu", name]
        words += [] if native else ["-L", f"/usr/{self.machine}-linux-gnu"]
        version = self.describe(plugin)["version"]
        return [*words, str(self.program), str(plugin), str(version), str(bits)]

    def paths(self, plugin: Path, cpu: tuple[str, int] | None = None) -> list[str]:
        """The path that the plugin picks, then all that it grants."""
        return subprocess.check_output(self.start(plugin, cpu), text=True).split()

    def check(
        self,
        plugin: Path,
        inputs: bytes,
        expected: bytes,
        cpu: tuple[str, int] | None = None,
    ) -> list[str]:
        """Runs three samples in each way on each granted path, and returns those paths."""
        manifest = self.describe(plugin)
        in_bytes, out_bytes = (
            [tensor_bytes(t) for t in manifest[k]] for k in ("inputs", "outputs")
        )
        state = [manifest["state_bytes"]] if "state_bytes" in manifest else []
        reset = f"{manifest['exports'].index('reset')},1" if state else "-"
        sizes = ",".join(map(str, [*in_bytes, *out_bytes, manifest["scratch_bytes"], *state]))
        inputs, expected = (inputs * 3)[: 3 * sum(in_bytes)], (expected * 3)[: 3 * sum(out_bytes)]
        paths = self.paths(plugin, cpu)[1:]
        assert paths
        for path in paths:
            for calls in schedules(manifest):
                words = [*self.start(plugin, cpu), path, str(len(in_bytes)), sizes, reset]
                words += [",".join(map(str, call)) for call in calls]
                actual = subprocess.check_output(words, input=inputs)
                assert actual == expected, f"{path}, in {len(calls)} calls"
        return paths
