"""What to draw of a sweep. A chart is plain data, so the folder can keep it."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Chart:
    """One figure of a measure. Parameters that are given no role here get one when it is drawn."""

    measure: str
    _: KW_ONLY
    x: str | None = None
    y: str | None = None
    """A second parameter axis, which makes the chart a heat map."""
    colour: str | None = None
    rows: str | None = None
    columns: str | None = None
    log_x: bool = False
    log_y: bool = False
    shared_scale: bool = True
    """If False, each column of panels has a vertical scale of its own."""
    along: str | None = None
    """For a list: another list output, such as its times, to draw it against instead of its positions."""
    name: str | None = None
    """The files' name without a suffix; by default the measure's."""

    def parameters(self) -> list[str]:
        """Those that have a role."""
        return [name for name in (self.x, self.y, self.colour, self.rows, self.columns) if name is not None]
