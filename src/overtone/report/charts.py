"""Charts as SVG, from Vega-Lite. Users' text goes in as data values, never as part of a spec."""

from typing import Any

import polars as pl
import vl_convert

_BLUE, _GREY = "#2563a8", "#8a93a0"
_COLOURS = [_BLUE, "#d9730d", "#2f8f5b", "#b23a6b", "#7a5cc4", "#8a6d3b", "#12909c", "#66707d"]
_CONFIG = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "padding": {"left": 30, "right": 24, "top": 6, "bottom": 6},  # room for a wider font
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#e8ebef",
        "labelLimit": 280,
    },
    "legend": {"labelFontSize": 12, "labelLimit": 280, "titleFontWeight": "normal"},
    "range": {"category": _COLOURS},
    "mark": {"color": _BLUE},
}
_ONCE: dict[str, Any] = {"data": {"values": [{}]}}  # for a mark that is not drawn for each row
Spec = dict[str, Any]


def _svg(
    table: pl.DataFrame, layers: list[Spec], width: int = 520, height: int = 240, **rest: Any
) -> str:
    table = table.with_columns(pl.col(pl.String).str.replace_all(r"\p{Cc}", "�"))  # XML has none
    spec = {"data": {"values": table.to_dicts()}, "width": width, "height": height, "layer": layers}
    return vl_convert.vegalite_to_svg(spec | rest | {"config": _CONFIG}, allowed_base_urls=[])


def _number(field: str, title: str, shape: str = "~g", **scale: Any) -> Spec:
    axis = {"format": shape, "tickCount": 6}
    return {
        "field": field,
        "type": "quantitative",
        "title": title,
        "axis": axis,
        "scale": {"zero": False} | scale,
    }


def _names(field: str, title: str | None = None, **axis: Any) -> Spec:
    return {
        "field": field,
        "type": "nominal",
        "title": title,
        "sort": None,
        "axis": {"labelAngle": 0} | axis,
    }


def _layer(mark: str | Spec, **encoding: Any) -> Spec:
    return {"mark": mark, "encoding": encoding}


def intervals(table: pl.DataFrame, value: str, title: str, reference: float | None = None) -> str:
    """A dot and an interval for each (name, value, low, high), and perhaps a dashed line."""
    y, shape = _names("name"), "+.1%" if reference == 0 else ".1%"
    layers = [
        _layer(
            {"type": "rule", "strokeWidth": 2},
            x=_number("low", title, shape),
            x2={"field": "high"},
            y=y,
        ),
        _layer({"type": "circle", "size": 80, "opacity": 1}, x=_number(value, title, shape), y=y),
    ]
    if reference is not None:
        layers.append(
            _layer({"type": "rule", "color": _GREY, "strokeDash": [4, 3]}, x={"datum": reference})
            | _ONCE
        )
    return _svg(table, layers, 440, 26 * len(table))


def accuracy_against_speed(table: pl.DataFrame) -> str:
    x = _number(
        "texts_per_second", "texts a second (log scale)", "~s", type="log", padding=30, nice=False
    )
    y = _number("accuracy", "accuracy", ".1%", padding=20)
    colour = (
        {"color": {"field": "name", "type": "nominal", "title": None, "sort": None}}
        if len(table) <= len(_COLOURS)
        else {}
    )
    return _svg(
        table, [_layer({"type": "circle", "size": 130, "opacity": 0.9}, x=x, y=y, **colour)], 440
    )


def epoch_curves(table: pl.DataFrame, turn: int | None) -> str:
    """table: (epoch, rows, loss). turn: the epoch after which overfitting begins."""
    x = _number("epoch", "epoch", "d", nice=False)
    x["axis"]["tickMinStep"] = 1
    colour = {"field": "rows", "type": "nominal", "title": None, "legend": {"orient": "top"}}
    layers = [_layer({"type": "line", "point": True}, x=x, y=_number("loss", "loss"), color=colour)]
    if turn:
        layers.append(
            _layer({"type": "rule", "color": _GREY, "strokeDash": [4, 3]}, x={"datum": turn})
            | _ONCE
        )
    return _svg(table, layers, 300, 170)


def interaction(table: pl.DataFrame, across: str, lines: str) -> str:
    """table: (across, lines, accuracy)."""
    colour = {"field": "lines", "type": "nominal", "title": lines, "sort": None}
    line = _layer(
        {"type": "line", "point": True},
        x=_names("across", across),
        y=_number("accuracy", "accuracy", ".1%"),
        color=colour,
    )
    return _svg(table, [line], 340, 220)


def confusion(table: pl.DataFrame) -> str:
    """table: (truth, predicted, rows, share), the share being of the true class."""
    classes = table["truth"].n_unique()
    place = {
        "x": _names("predicted", "predicted", labelAngle=-40 if classes > 3 else 0),
        "y": _names("truth", "true"),
    }
    shade = {
        "field": "share",
        "type": "quantitative",
        "legend": None,
        "scale": {"domain": [0, 1], "range": ["#f4f7fb", _BLUE]},
    }
    ink = {"condition": {"test": "datum.share > 0.55", "value": "white"}, "value": "#1c2430"}
    count = {"field": "rows", "type": "quantitative", "format": ","}
    side = classes * (76 if classes <= 3 else 46)
    return _svg(
        table,
        [_layer("rect", color=shade, **place), _layer("text", text=count, color=ink, **place)],
        side,
        side,
    )


def calibration(table: pl.DataFrame) -> str:
    """table: (confidence, accuracy, rows)."""
    x, y = (_number(name, name, ".0%", domain=[0, 1]) for name in ("confidence", "accuracy"))
    ideal = _layer({"type": "line", "color": _GREY, "strokeDash": [4, 3]}, x=x, y=y)
    ideal["data"] = {"values": [{"confidence": end, "accuracy": end} for end in (0, 1)]}
    size = {"field": "rows", "type": "quantitative", "title": "rows", "scale": {"range": [15, 400]}}
    return _svg(
        table, [ideal, _layer({"type": "circle", "opacity": 0.8}, x=x, y=y, size=size)], 260, 260
    )
