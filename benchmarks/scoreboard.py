"""The results of a benchmark run, as a Markdown table and as a chart."""

import statistics
from dataclasses import dataclass
from importlib.metadata import version

import cpuinfo
import glassrnn
from glassrnn.storage.pictures import save_picture
from matplotlib.figure import Figure

OURS = "glassrnn"
# The races that the chart shows, with their captions.
CHARTED = {
    "hy int8, a list": "default model (hy), int8",
    "hy-ref int8, a list": "reference network, int8",
    "hy-ref float32, a list": "reference network, float32",
    "hy-ref int8, a sentence a call": "one sentence a call, int8",
    "training, fastest precision": "training the reference network",
}


@dataclass
class Result:
    title: str
    unit: str
    rates: dict[str, list[float]]
    target: float | None
    ceiling: float | None

    def rate(self, name=OURS):
        return statistics.median(self.rates[name])

    def shown(self, name=OURS):
        spread = (max(self.rates[name]) - min(self.rates[name])) / 2 / self.rate(name)
        return f"{self.rate(name):,.{0 if self.rate(name) >= 100 else 1}f} ±{spread:.0%}"

    @property
    def peer(self):
        return max((name for name in self.rates if name != OURS), key=self.rate)

    @property
    def ratio(self):
        return self.rate() / self.rate(self.peer)

    def summary(self):
        rates = {name: self.rate(name) for name in self.rates}
        return {"unit": self.unit, "rates": rates, "ratio": self.ratio, "ceiling": self.ceiling}


RESULTS: list[Result] = []


def machine():
    return f"{cpuinfo.get_cpu_info()['brand_raw']}, {glassrnn.info()['isa']} kernels"


def table():
    peers = ", ".join(f"{name} {version(name)}" for name in ("onnxruntime", "torch"))
    lines = [
        f"{machine()}; {peers}. Medians, ± half the range.\n",
        "| work | a second | glassrnn | fastest peer | its rate | ratio | target | of ceiling |",
        "|---|---|--:|---|--:|--:|--:|--:|",
    ]
    for r in RESULTS:
        target = f"{r.target:g}" if r.target else ""
        share = f"{r.rate() / r.ceiling:.0%}" if r.ceiling else ""
        cells = [
            r.title,
            r.unit,
            r.shown(),
            r.peer,
            r.shown(r.peer),
            f"{r.ratio:.2f}",
            target,
            share,
        ]
        lines.append(f"| {' | '.join(cells)} |")
    if layers := [r.ratio for r in RESULTS if r.title.startswith("nn.")]:
        mean = statistics.geometric_mean(layers)
        lines.append(
            f"\n{len(layers)} layer shapes: geometric mean {mean:.2f}, least {min(layers):.2f}"
        )
    return "\n".join(lines) + "\n"


def draw_chart(path):
    results = [r for title in CHARTED for r in RESULTS if r.title == title]
    figure = Figure(figsize=(8, 0.9 + 0.62 * len(results)), layout="constrained")
    axes = figure.subplots()
    for row, r in enumerate(results):
        for offset, name, colour in ((-0.2, OURS, "#d9660b"), (0.2, r.peer, "#9aa5b1")):
            bars = axes.barh(row + offset, r.rate(name) / 1000, 0.38, color=colour)
            ratio = f", {r.ratio:.2f}×" if name == OURS else ""
            label = f"{r.rate(name) / 1000:,.0f}  {name.split(',')[0]}{ratio}"
            axes.bar_label(bars, [label], padding=4, fontsize=9)
    axes.set_yticks(range(len(results)), [CHARTED[r.title] for r in results])
    axes.set_xlabel(f"thousand characters a second, one thread\n{machine()}")
    axes.margins(x=0.38)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    save_picture(figure, path)
