"""The author's chart and song, as the timeline shows them."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from rigcompile._cache import Cache
from rigcompile._chart.notes import played_notes
from rigcompile._errors import RigError
from rigcompile._io.files import read_bytes, stamp
from rigcompile._io.sound import open_sound
from rigcompile._pipeline.read import audio_offset, read_target_chart
from rigcompile._scene.scene import Scene
from rigcompile._studio.page_messages import SongFacts

_WAVEFORM_STEP = 20  # ms
_FULL_LOUDNESS = 100


def describe_song(scene: Scene, cache: Cache) -> SongFacts:
    """Read the notes and the waveform. The song ends with its audio, or else with its notes."""
    target = read_target_chart(scene, cache)
    notes = played_notes(target.chart) if target.chart else ()
    spans = [(note.time, note.path[-1][0], note.kind) for note in notes]
    audio = scene.audio_path
    waveform, step = cache(_measure_loudness)(audio, stamp(audio)) if audio else ([], 0)
    return SongFacts(
        chart=target.chart.text if target.chart else "",
        audio=audio_address(audio),
        audio_offset=audio_offset(target.chart),
        end=target.audio_end or max((end for _, end, _ in spans), default=0),
        waveform=waveform,
        waveform_step=step,
        notes=spans,
    )


def audio_address(audio: Path | None) -> str | None:
    """Give an address that changes with the file, so that the page loads a new song."""
    return f"/audio?{hash((audio, stamp(audio)))}" if audio else None


def _measure_loudness(path: Path, version: object) -> tuple[list[int], float]:
    """Give the RMS of each step of a song, and a step's milliseconds. `version` is for a cache."""
    sound = open_sound(read_bytes(path))
    blocks = []
    with suppress(RigError):  # What comes before any damage is still worth seeing.
        for block in sound.blocks() if sound else ():
            blocks.append(block.mean(axis=1))
    if not sound or not blocks:
        return [], 0
    samples = np.concatenate(blocks)
    step = max(sound.rate * _WAVEFORM_STEP // 1000, 1)
    steps = np.pad(samples, (0, -len(samples) % step)).reshape(-1, step)
    loudness = np.nan_to_num(np.sqrt(np.square(steps).mean(axis=1)))
    scaled = _FULL_LOUDNESS * loudness / (loudness.max() or 1)
    return scaled.round().astype(int).tolist(), 1000 * step / sound.rate
