"""Compiling kernels with other processes' help."""

import json
import os
import subprocess
import sys

import rigcompile
from rigcompile._jit.signatures import SIGNATURES, _make_type, _resolve
from tests.record_signatures import MIA, builds


def test_the_recorded_signatures_are_those_that_builds_use(tmp_path):
    """If this fails, run `python dev.py run -m tests.record_signatures`."""
    for _, source, options in builds(tmp_path):
        rigcompile.build(source, **options)
    for _, name, arguments in json.loads(SIGNATURES.read_text()):
        assert tuple(map(_make_type, arguments)) in _resolve(name).signatures, name


def test_a_first_build_with_a_helper_gives_the_same_chart(cube, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    folders = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels"), "TMPDIR": str(scratch)}
    script = (
        "import rigcompile, sys, tempfile, pathlib\n"
        "rigcompile.build(sys.argv[1], threads=2).write(sys.argv[2])\n"
        "assert any(pathlib.Path(tempfile.gettempdir()).glob('*/*.done'))"
    )
    command = [sys.executable, "-c", script, cube, tmp_path / "first.aff"]
    subprocess.run(command, env=os.environ | folders, check=True)
    expected = rigcompile.build(cube).write(tmp_path / "warm.aff")
    assert (tmp_path / "first.aff").read_bytes() == expected.read_bytes()
    assert list(scratch.iterdir()) == []


def test_kernels_with_avx_512s_sixteen_lanes_draw_the_same_chart(tmp_path):
    """LLVM splits the vectors if this processor's are narrower."""
    script = (
        "import rigcompile, sys\n"
        "from rigcompile._jit import processor\n"
        "processor.instruction_set = lambda: 'AVX-512'\n"
        "from rigcompile._jit.simd import LANES\n"
        "assert LANES == 16\n"
        "rigcompile.build(sys.argv[1], clip='Dance', duration=900, threads=1).write(sys.argv[2])"
    )
    command = [sys.executable, "-c", script, MIA, tmp_path / "wide.aff"]
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, check=True)
    expected = rigcompile.build(MIA, clip="Dance", duration=900).write(tmp_path / "own.aff")
    assert (tmp_path / "wide.aff").read_bytes() == expected.read_bytes()
