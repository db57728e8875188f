"""How often a study loads its models at most, from a dry run: loads.py [CONFIG]."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from common import ROOT

ROLES = {"plan": "planner", "judge": "judge", "infer": "models under test", "generate": "editor"}


def jobs_by_rule(config):
    command = [sys.executable, "-m", "vlb", "run", config, "--", "--profile", "slurm", "--dry-run"]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    table = re.findall(r"^(\S+) +(\d+)$", done.stdout, re.MULTILINE)
    return {rule: int(count) for rule, count in table}


def main():
    config = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "config/paper.yaml"
    jobs = jobs_by_rule(config)
    loads = {
        role: sum(count for rule, count in jobs.items() if rule.partition("_")[0] == stage)
        for stage, role in ROLES.items()
    }
    for role, count in loads.items():
        print(f"{role}: {count}")
    print(f"all but the editor: {sum(loads.values()) - loads['editor']}")
    copies = sum(count for rule, count in jobs.items() if rule.startswith("copy_"))
    print(f"jobs: {jobs['total']}, of which {copies} only copy files")


if __name__ == "__main__":
    main()
