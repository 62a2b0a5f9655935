"""README badges, as SVG and as shields.io endpoint JSON. They hold no text from a run."""

from dataclasses import dataclass

from gate.core.record import JsonObject
from gate.report.model import Report
from gate.report.text import score

_COLOURS = {"brightgreen": "#2e7d32", "yellow": "#946200", "red": "#c62828", "lightgrey": "#6e7781"}
_STATES = (("passing", "brightgreen"), ("failing", "red"), ("invalid", "lightgrey"))
_GOOD_SCORE = 90


@dataclass(frozen=True)
class Badge:
    label: str
    message: str
    colour: str

    def endpoint(self) -> JsonObject:
        return {
            "schemaVersion": 1,
            "label": self.label,
            "message": self.message,
            "color": self.colour,
        }

    def svg(self) -> str:
        left, right = _width(self.label), _width(self.message)
        width, title = left + right, f"{self.label}: {self.message}"
        return f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{title}">
<title>{title}</title>
<clipPath id="round"><rect width="{width}" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)">
<rect width="{left}" height="20" fill="#444d56"/>
<rect x="{left}" width="{right}" height="20" fill="{_COLOURS[self.colour]}"/>
</g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
<text x="{left / 2:g}" y="14">{self.label}</text>
<text x="{left + right / 2:g}" y="14">{self.message}</text>
</g>
</svg>
"""


def status_badge(report: Report) -> Badge:
    return Badge("chaosline", *_STATES[report.exit_code])


def score_badge(report: Report) -> Badge:
    """Green only when the gate passed: a high mean can hide one double refund."""
    if report.safety.score is None:
        return Badge("safety score", "none", "lightgrey")
    middling = report.gate.passed and report.safety.score < _GOOD_SCORE
    colour = "yellow" if middling else _STATES[report.exit_code][1]
    return Badge("safety score", score(report), colour)


def _width(text: str) -> int:
    """Pixels in Verdana at 11, near enough, with padding."""
    return 12 + round(sum(4 if char in "fijlrt /" else 7 for char in text))
