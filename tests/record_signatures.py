"""Write rigcompile/_jit/signatures.json, by compiling the kernels of some small builds afresh.

python dev.py run -m tests.record_signatures
"""

import json
import os
import tempfile
import time
from pathlib import Path

from tests import mmd_files

MIA = Path(__file__).parents[1] / "assets" / "mia.glb"


def builds(folder):
    """Give each kind of work, with a build that needs it and only the kinds before it."""
    (folder / "a.pmx").write_bytes(mmd_files.humanoid())
    (folder / "a.vmd").write_bytes(mmd_files.vmd([mmd_files.key("頭", 0), mmd_files.key("頭", 9)]))
    (folder / "a.vrm").write_bytes(with_springs(MIA.read_bytes()))
    quick = {"threads": 1, "duration": 400}
    return [
        ("any", MIA, {"style": "bones", "scheme": "near", **quick}),
        ("contour", MIA, {"style": "contour", "clip": "Dance", **quick}),
        ("pens", MIA, {"style": "contour", "clip": "Dance", "scheme": "pens", **quick}),
        ("mmd", folder / "a.pmx", {"style": "bones", "motion": folder / "a.vmd", **quick}),
        ("physics", folder / "a.vrm", {"style": "bones", **quick}),
    ]


def with_springs(glb):
    """Make Mia's tail a chain of VRM spring bones."""
    length = int.from_bytes(glb[12:16], "little")
    document = json.loads(glb[20 : 20 + length])
    tail = [i for i, node in enumerate(document["nodes"]) if node["name"] in ("Tail1", "Tail2")]
    springs = [{"joints": [{"node": node} for node in tail]}]
    document["extensions"] = {"VRMC_springBone": {"specVersion": "1.0", "springs": springs}}
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = len(text).to_bytes(4, "little") + b"JSON" + text + glb[20 + length :]
    return glb[:8] + (12 + len(body)).to_bytes(4, "little") + body


def main(folder):
    os.environ["NUMBA_CACHE_DIR"] = str(folder)  # Numba reads it when it is first imported.
    from numba.core import event

    import rigcompile
    from rigcompile._jit.signatures import SIGNATURES, describe_type, full_name

    rows = []
    starts = []

    class Recorder(event.Listener):
        def on_start(self, _):
            starts.append(time.process_time())

        def on_end(self, compiled):
            seconds = time.process_time() - starts.pop()
            name = full_name(compiled.data["dispatcher"].py_func)
            if not starts:
                own_kind = "flipbook" if ".flipbook." in name else kind
                rows.append(
                    (seconds, [own_kind, name, [*map(describe_type, compiled.data["args"])]])
                )

    event.register("numba:compile", Recorder())
    for kind, source, options in builds(folder):  # noqa: B007 (the recorder reads it)
        rigcompile.build(source, **options)
    lines = [json.dumps(row) for _, row in sorted(rows, key=lambda row: -row[0])]
    SIGNATURES.write_text("[\n" + ",\n".join(lines) + "\n]\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
