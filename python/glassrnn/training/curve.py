"""The picture of a run's losses."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, PercentFormatter

from glassrnn.training.checkpoint import History


def draw_curve(history: History, unit: str) -> Figure:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    losses, errors = figure.subplots(1, 2, sharex=True)
    seen = [point["items"] / 1e6 for point in history.points]
    for axes, measure in ((losses, "loss"), (errors, "error_rate")):
        for part, colour in (("training", "#9aa5b1"), ("validation", "#d9660b")):
            values = [point[f"{part}_{measure}"] for point in history.points]
            axes.plot(seen, values, ".-", color=colour, label=part)
        axes.set_xlabel(f"million {unit} seen")
        axes.spines[["top", "right"]].set_visible(False)
    losses.set(yscale="log", ylabel="loss (nats)")
    losses.yaxis.set_major_formatter("{x:g}")
    losses.yaxis.set_minor_formatter(_PlainMinorLabels(minor_thresholds=(2, 0.5)))
    errors.set(ylabel="wrong predictions", ylim=(0, None))
    errors.yaxis.set_major_formatter(PercentFormatter(1))
    errors.legend(frameon=False)
    return figure


class _PlainMinorLabels(LogFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""
