"""The shape of a network, as its part of a model file records it."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

Size = Annotated[int, Field(ge=1, le=4096)]
Width = Annotated[int, Field(ge=1, le=64)]
Activation = Literal["none", "relu", "tanh", "sigmoid", "softplus"]
Pooling = Literal["max", "k-max", "average", "local"]
Readout = Literal["max", "last"]


class ConvShape(BaseModel):
    widths: tuple[Width, ...] = Field(min_length=1)
    filters: Size
    activation: Activation
    pooling: Pooling
    pool_size: Size
    length: int | None = Field(ge=1)  # what local pooling pads each text to


class LstmShape(BaseModel):
    units: Size
    layers: int = Field(ge=1, le=8)
    bidirectional: bool
    readout: Readout


class Architecture(BaseModel):
    dim: Size
    dense: tuple[Size, ...]
    conv: ConvShape | None = None
    lstm: LstmShape | None = None
    series: bool = False  # the LSTM reads the convolutions' output, not the words
    pooled: bool = False  # a transformer gives one vector for each text: the mean of its outputs
