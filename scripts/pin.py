"""Pins the dependencies, and writes the conda environments from the same pins: pin.py UV"""

import subprocess
import sys
import tomllib
from pathlib import Path

import yaml

REQUIREMENTS = Path("envs/requirements.txt")
VLLM = "vllm==0.35.0"
HEADER = "# Written by `make pins`. Rules bring vlb themselves, so it holds other packages only.\n"


def resolve(*arguments, given=()):
    command = [sys.argv[1], "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    command += ["--python-version", "3.11", *arguments]
    return subprocess.check_output(command, input="\n".join(given), text=True).splitlines()


def write_environment(name, packages, *options):
    pins = resolve("-", "--python-platform", "x86_64-manylinux_2_39", *options, given=packages)
    content = {"channels": ["conda-forge"], "dependencies": ["python=3.11", "pip", {"pip": pins}]}
    Path(f"envs/{name}.yaml").write_text(HEADER + yaml.safe_dump(content))


resolve("pyproject.toml", "--universal", "--all-extras", "--group", "dev", "-o", REQUIREMENTS)
project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
# Snakemake runs outside a job's environment.
core = [package for package in project["dependencies"] if not package.startswith("snakemake")]
models = core + project["optional-dependencies"]["models"]
edit = models + [p for p in project["optional-dependencies"]["edit"] if not p.startswith("vlb")]
for name, packages in (("core", core), ("models", models), ("edit", edit)):
    write_environment(name, packages, "--constraints", REQUIREMENTS)
# vLLM pins its own torch and numpy.
write_environment("vllm", [*core, VLLM])
