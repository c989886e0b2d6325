"""What a scene can say. A model with options becomes a scene of one actor."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Positive = Annotated[float, Field(gt=0, le=1e7)]
Bpm = Annotated[float, Field(ge=1, le=10_000)]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True
    )


class Song(Table):
    name: str | None = None
    bpm: Bpm = 120
    start: Annotated[float, Field(ge=-1e7, le=1e7)] = 0
    duration: Positive | None = None
    fps: Annotated[float, Field(ge=0.01, le=500)] = 24
    reuse: bool = True
    base_bpm: Bpm | None = None
    note_speed: Annotated[float, Field(ge=1, le=10)] = 4.5
    scheme: Literal["parked", "near"] = "parked"
    total_budget: Annotated[int, Field(ge=1)] | None = None
    max_arcs: Annotated[int, Field(ge=1)] = 500_000
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None
    allow_outside: bool = False


class Actor(Table):
    model: str
    play: str | int | None = None
    beats: Positive | None = None
    style: Literal["auto", "wire", "contour", "bones"] = "auto"
    budget: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    detail: Annotated[float, Field(ge=0, le=1)] | None = None
    favor: list[str] = []
    steady: bool = True
    hidden_lines: bool = True
    flat: bool | None = None
    place: Literal["center", "left", "right"] = "center"
    depth: Annotated[float, Field(ge=1, le=95)] | None = None
    mirror: bool = False
    yaw: float | None = None
    size: Annotated[float, Field(ge=0.001, le=100)] = 1
    hide: list[str] = []


class Scene(Table):
    song: Song = Song()
    actor: dict[str, Actor]
