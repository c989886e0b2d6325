"""Which instructions the kernels are compiled for."""

from llvmlite import binding
from numba import config

# Each is known by one feature. The widest comes first.
_INSTRUCTION_SETS = {"+avx512f": "AVX-512", "+avx2": "AVX2", "+avx": "AVX", "+neon": "NEON"}


def instruction_set() -> str:
    """Name the processor's widest vectors, unless NUMBA_CPU_FEATURES has chosen others."""
    features = config.CPU_FEATURES
    if features is None:
        try:
            features = binding.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot tell on some systems.
            features = ""
    enabled = features.split(",")
    return next((name for flag, name in _INSTRUCTION_SETS.items() if flag in enabled), "baseline")
