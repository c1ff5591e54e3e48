"""`python -m bench PART...`"""

import argparse
import os
import sys

from lab import Lab, programs

from . import backups, fleet, inspection, jobs, parsers, roll_forward, salvage, scale, size

PARTS = {
    "backups": backups.measure,
    "fleet": fleet.measure,
    "inspect": inspection.measure,
    "jobs": jobs.measure,
    "roll-forward": roll_forward.measure,
    "salvage": salvage.measure,
    "scale": scale.measure,
    "size": size.measure,
    "parsers": parsers.measure,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--runs", type=int, default=3, help="the runs behind each median")
    arguments = parser.parse_args()
    print(f"etcd {programs.etcd_version('3.5')}, {os.cpu_count()} cores")
    with Lab(keep_bytecode=False) as lab:
        held = [PARTS[part](lab, arguments.runs) for part in arguments.parts]
    return 0 if all(held) else 1


sys.exit(main())
