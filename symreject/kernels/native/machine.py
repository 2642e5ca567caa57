"""Object code for this processor, and the NumPy ufunc that runs it."""

import ctypes
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module

import llvmlite.binding as llvm
import numpy as np

from symreject.kernels.graph import Node
from symreject.kernels.native import loop

# Places in NumPy's table of C functions for ufuncs, which are part of its stable ABI.
_FROM_FUNC_AND_DATA, _CLEAR_FLAGS = 1, 27
_NO_IDENTITY = -1


@cache
def processor() -> tuple[str, str, str]:
    """The triple, name and features of the processor. SYMREJECT_CPU names another, such as `generic`."""
    if name := os.environ.get("SYMREJECT_CPU"):
        return llvm.get_process_triple(), name, ""
    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell them on every system, and then goes by the name.
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = processor()
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default"
    return target.create_target_machine(name, features, opt=2, reloc=relocation, codemodel="jitdefault", jit=True)


@cache
def _numpy_api() -> Sequence[int]:
    table = import_module("numpy._core._multiarray_umath")._UFUNC_API
    pointer = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)
    return pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(table, None)


def object_code(arguments: Sequence[Node], outputs: Sequence[Node], arrays: Sequence[bool]) -> bytes:
    """Machine code for the loop. Several registers make one vector, so that their work overlaps."""
    width = 16 if "+avx512f" in processor()[2] else 8
    machine = _target_machine()
    module = llvm.parse_assembly(loop.module(arguments, outputs, arrays, width))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    return machine.emit_object(module)


def ufunc(code: bytes, inputs: int, outputs: int) -> np.ufunc:
    """Load object code as a ufunc on doubles, which owns the memory that the code is in.

    Its attribute `on_numbers` takes packed doubles to the first output, more quickly than the ufunc takes numbers.
    """
    llvm.check_jit_execution()
    llvm.add_symbol(loop.CLEAR_FLAGS, _numpy_api()[_CLEAR_FLAGS])
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    loops = (ctypes.c_void_p * 1)(engine.get_function_address(loop.ENTRY))
    data, name = (ctypes.c_void_p * 1)(), b"kernel"
    types = bytes([np.dtype(float).num] * (inputs + outputs))
    create = ctypes.PYFUNCTYPE(
        ctypes.py_object, *[ctypes.c_void_p] * 3, *[ctypes.c_int] * 4, *[ctypes.c_char_p] * 2, ctypes.c_int
    )
    made = create(_numpy_api()[_FROM_FUNC_AND_DATA])(
        loops, data, types, 1, inputs, outputs, _NO_IDENTITY, name, None, 0
    )
    made.on_numbers = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_char_p)(
        engine.get_function_address(loop.NUMBERS_ENTRY)
    )
    made.memory = (engine, loops, data, types, name)
    return made
