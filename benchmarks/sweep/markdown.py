"""The table of docs/benchmarks.md, and the list of what is over a target."""

GROWTH = 1.2  # the target for time's growth over the rows' growth


def markdown(figures):
    """`figures` as from `results.read`."""
    sizes = sorted({size for size, _ in figures}, key=lambda size: size[::-1])
    steps = dict.fromkeys(step for (_, step), figure in figures.items() if not figure.failure)
    lines = [
        "Each cell: time · longest stall (ms) · slowest cancel (ms) · peak memory (MB). Commands: time · peak memory.",
        "",
        "| Step | " + " | ".join(map(_named, sizes)) + " |",
        "|---" * (len(sizes) + 1) + "|",
    ]
    for step in steps:
        cells = (
            figure.cell() if (figure := figures.get((size, step))) and not figure.failure else "" for size in sizes
        )
        lines.append(f"| {step} | " + " | ".join(cells) + " |")
    misses = [f"{step}, {_named(size)}: {', '.join(f.misses)}" for (size, step), f in figures.items() if f.misses]
    misses += _steep(figures, sizes)
    heading = "Over a target (bold in the table, but for growth):" if misses else "Every target is met."
    return "\n".join([*lines, "", heading, "", *(f"- {miss}" for miss in misses)])


def _steep(figures, sizes):
    for (short, step), figure in figures.items():
        for long in (size for size in sizes if size[1] == short[1] and size[0] >= 10 * short[0]):
            growth = figures[long, step].seconds / figure.seconds if figure.seconds and (long, step) in figures else 0
            if growth > GROWTH * long[0] / short[0]:
                yield f"{step}: {growth:.1f} times as long on {_named(long)} as on {_named(short)}"


def _named(size):
    return "{:,}×{:,}".format(*size)
