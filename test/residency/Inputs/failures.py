"""Runs a program on the simulator with each of its driver calls failing in
turn, and with various amounts of device memory."""

import os
import subprocess
import sys

ILLEGAL_ADDRESS = 700
MEBIBYTE = 1 << 20


def run_program(
    program: str, **settings: str
) -> subprocess.CompletedProcess[str]:
    environment = {f"POLYLIFT_SIM_{key}": settings[key] for key in settings}
    return subprocess.run(
        [program],
        env=os.environ | environment | {"POLYLIFT_OFFLOAD": "always"},
        capture_output=True,
        text=True,
        timeout=60,
    )


def main() -> None:
    baseline, offloaded = sys.argv[1:]
    expected = run_program(baseline).stdout
    trace = run_program(offloaded, TRACE="1").stderr.splitlines()
    if sum("cuLaunch" in call for call in trace) < 10:
        sys.exit("the program launches too few kernels")

    recovered_count = 0
    for call in range(1, len(trace) + 1):
        # A transient error, a persistent error, and a sticky kernel fault.
        for suffix in ("", "+", f":{ILLEGAL_ADDRESS}"):
            rule = f"any:{call}{suffix}"
            result = run_program(offloaded, FAIL=rule)
            is_correct = result.returncode == 0 and result.stdout == expected
            is_reported = (
                result.returncode == 1
                and "polylift: error: " in result.stderr
                and expected.startswith(result.stdout)
            )
            if not (is_correct or is_reported):
                sys.exit(f"with {rule} ({trace[call - 1]}): {result}")
            recovered_count += is_correct

    for mebibytes in range(1, 24):
        result = run_program(offloaded, MEMORY=str(mebibytes * MEBIBYTE))
        if result.returncode or result.stdout != expected:
            sys.exit(f"with {mebibytes} MiB: {result}")
    run_count = 3 * len(trace)
    print(f"{len(trace)} calls; {recovered_count}/{run_count} runs recovered")


if __name__ == "__main__":
    main()
