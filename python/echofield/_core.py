"""Loads the library, as built for this processor. _core.pyi declares what it holds."""

import ctypes
import importlib
from pathlib import Path
from types import ModuleType

PACKAGE = Path(__file__).parent


def load_library() -> ModuleType:
    probe = PACKAGE / "processor.so"
    vectors = "as it was built"
    if probe.exists():
        ask = ctypes.CDLL(str(probe)).echofield_vectors
        ask.restype = ctypes.c_char_p
        vectors = ask().decode()
        if not vectors.startswith("avx"):
            raise ImportError(f"echofield: {vectors}")
    name = "._library_avx512" if vectors == "avx512" else "._library"
    try:
        return importlib.import_module(name, __package__)
    except ImportError as error:
        raise ImportError(f"{error}\n{(PACKAGE / 'needs.txt').read_text()}") from None


globals().update((key, value) for key, value in vars(load_library()).items() if key[0] != "_")
