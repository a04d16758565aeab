"""Compiles meshbenchd and meshctl into the wheel, for the system that GOOS and GOARCH name or else this one."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The programs are static, so they need no particular C library.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class GoPrograms(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        checkout = Path(self.root).parents[1]
        go = shutil.which("go")
        if go is None or not (checkout / "go.mod").exists():
            raise RuntimeError(
                "building meshbench-client needs Go and the whole meshbench checkout; or install a platform wheel"
            )
        target = "/".join(subprocess.check_output([go, "env", "GOOS", "GOARCH"], cwd=checkout, text=True).split())
        if target not in PLATFORM_TAGS:
            raise RuntimeError(f"no wheel is made for {target}; there is one for {', '.join(PLATFORM_TAGS)}")
        self.output = tempfile.TemporaryDirectory()
        release = f"-X github.com/meshbenchd/meshbench/internal/version.release=v{self.metadata.version}"
        subprocess.run(
            [go, "build", "-trimpath", f"-ldflags=-s -w {release}", "-o", self.output.name + os.sep, "./cmd/..."],
            cwd=checkout,
            env={**os.environ, "CGO_ENABLED": "0"},
            check=True,
        )
        build_data["shared_scripts"] = {str(path): path.name for path in Path(self.output.name).iterdir()}
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{PLATFORM_TAGS[target]}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.output.cleanup()
