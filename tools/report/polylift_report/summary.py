"""Formats the text that the terminal report and the HTML page share."""

from polylift_report.inputs import Nest, Profile

COLUMNS = [
    "nest",
    "function",
    "GPU runs",
    "CPU runs",
    "launches",
    "kernels",
    "transfers",
    "moved",
    "JIT",
]
WRITE_BACK_COLUMNS = ["write-back cause", "count", "moved"]


def format_duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.2f} ms"


def format_bytes(byte_count: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if byte_count >= scale:
            return f"{byte_count / scale:.1f} {unit}"
    return f"{byte_count:.0f} B"


def format_times(count: float) -> str:
    return "once" if count == 1 else f"{count:.0f} times"


def format_totals(profile: Profile) -> str:
    return (
        f"POLYLIFT_OFFLOAD={profile.mode}: {profile.launches:.0f} launches "
        f"took {format_duration(profile.kernel_seconds)}, moving "
        f"{format_bytes(profile.bytes_moved)} took "
        f"{format_duration(profile.transfer_seconds)}, and start-up took "
        f"{format_duration(profile.startup_seconds)}."
    )


def get_executed_nests(profile: Profile) -> list[Nest]:
    return [nest for nest in profile.nests if nest.device_runs or nest.cpu_runs]


def format_nest_row(nest: Nest) -> list[str]:
    counts = (nest.device_runs, nest.cpu_runs, nest.launches)
    return [
        nest.location,
        nest.function,
        *(f"{count:.0f}" for count in counts),
        format_duration(nest.kernel_seconds),
        format_duration(nest.transfer_seconds),
        format_bytes(nest.bytes_moved),
        format_duration(nest.jit_seconds),
    ]


def format_write_backs(profile: Profile) -> list[list[str]]:
    return [
        [each.cause, f"{each.count:.0f}", format_bytes(each.bytes_moved)]
        for each in profile.write_backs
    ]


def format_cpu_reasons(nest: Nest) -> list[str]:
    reasons = sorted(nest.cpu_reasons.items(), key=lambda each: -each[1])
    return [
        f"ran on the CPU {format_times(run_count)}: {reason}"
        for reason, run_count in reasons
    ]


def format_advice(profile: Profile) -> list[str]:
    """Measured costs come first, since time on the CPU is not recorded."""
    advice = []
    if profile.transfer_seconds > profile.kernel_seconds:
        advice += [
            f"Transfers cost more than kernels, and {each.cause} forced "
            f"{format_bytes(each.bytes_moved)} back to the host in "
            f"{each.count:.0f} write-backs. Move it out of the time loop, or "
            "build its code with PolyLift."
            for each in profile.write_backs[:3]
            if each.count > 1
        ]
    for nest in sorted(profile.nests, key=lambda each: -each.cpu_runs):
        if nest.cpu_runs > nest.device_runs:
            reasons = format_cpu_reasons(nest)
            advice += [f"{nest.location} {text}" for text in reasons[:1]]
    for nest in profile.nests:
        remarks = nest.get_remarks("missed")
        advice += [f"{nest.location}: {text}" for text in remarks]
    return advice
