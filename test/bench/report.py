"""Results as Markdown tables and as an SVG chart."""

import math
from dataclasses import dataclass
from html import escape


@dataclass(frozen=True)
class Target:
    text: str = ""
    met: bool | None = None

    def cells(self) -> list[str]:
        return [self.text, {True: "met", False: "**missed**", None: ""}[self.met]]


def at_least(value: float, bound: float, unit: str = "x") -> Target:
    return Target(f"at least {bound:g}{unit}", value >= bound)


def at_most(value: float, bound: float, unit: str) -> Target:
    return Target(f"at most {bound:g}{unit}", value <= bound)


def duration(seconds: float) -> str:
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
    scale, unit = next((u for u in units if seconds >= u[0]), units[-1])
    value = seconds / scale
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def table(title: str, *headings: str) -> None:
    print(f"\n### {title}\n")
    row(*headings)
    print("|" + "---|" * len(headings))


def chart(ratios: dict[str, float]) -> str:
    """A bar for each model from 1x, on a logarithmic axis, where a loss looks as large as a win."""
    left, width, top, pitch = 170, 480, 56, 20
    low = min(0, math.floor(math.log2(min(ratios.values()))))
    high = max(1, math.ceil(math.log2(max(ratios.values()))))
    bottom = top + pitch * len(ratios)

    def x(ratio: float) -> float:
        return round(left + width * (math.log2(ratio) - low) / (high - low), 1)

    def text(at: float, y: float, words: str, anchor: str) -> str:
        return f'<text x="{at:g}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 60}" '
        f'height="{bottom + 12}" font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(
            left, 22, "qplug's speed, as a multiple of LiteRT with XNNPACK on one thread", "start"
        ),
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        colour = "#222" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x(tick)} {top - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x(tick), top - 9, f"{tick:g}x", "middle"))
    for i, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda item: -item[1])):
        y = top + pitch * i + pitch // 2
        colour = "#2a6fb0" if ratio >= 1 else "#c8452d"
        parts.append(f'<path d="M{x(1)} {y}H{x(ratio)}" stroke="{colour}" stroke-width="14"/>')
        parts.append(text(left - 10, y + 4, name, "end"))
        parts.append(text(x(max(ratio, 1)) + 5, y + 4, f"{ratio:.2f}x", "start"))
    return "\n".join([*parts, "</svg>\n"])
