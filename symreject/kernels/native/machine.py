"""Object code for this processor, and the NumPy ufunc that runs it."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module

import llvmlite.binding as llvm
import numpy as np

from symreject.errors import InputError
from symreject.kernels.graph import Node
from symreject.kernels.native import calling, loop

# Places in NumPy's table of C functions for ufuncs, which are part of its stable ABI.
_FROM_FUNC_AND_DATA, _CLEAR_FLAGS = 1, 27
_NO_IDENTITY = -1


@cache
def processor() -> tuple[str, str, str]:
    """The triple, name and features of the processor. SYMREJECT_CPU=generic asks for the plainest of its family."""
    if name := os.environ.get("SYMREJECT_CPU"):
        if name != "generic":  # LLVM ends the process at a name that it does not know.
            raise InputError(f"SYMREJECT_CPU can only be generic, not {name!r}")
        return llvm.get_process_triple(), name, ""
    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell them on every system, and then goes by the name.
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _target_machine(level: int = 0) -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = processor()
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default"
    return target.create_target_machine(name, features, opt=level, reloc=relocation, codemodel="jitdefault", jit=True)


@cache
def _numpy_api() -> Sequence[int]:
    table = import_module("numpy._core._multiarray_umath")._UFUNC_API
    pointer = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)
    return pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(table, None)


def object_code(arguments: Sequence[Node], outputs: Sequence[Node], arrays: Sequence[bool], level: int = 2) -> bytes:
    """Machine code, optimised to a level. Several registers make one vector, so that their work overlaps."""
    width = 16 if "+avx512f" in processor()[2] else 8
    machine = _target_machine(level)
    module = llvm.parse_assembly(loop.module(arguments, outputs, arrays, width))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    return machine.emit_object(module)


# Fills in the last row of an array from the others.
Rows = Callable[[np.ndarray], None]


class Loaded:
    """Object code in memory that this owns.

    Where the code hands `count` vectors on, `behind` gives what takes them, for the number of the slot.
    """

    def __init__(self, code: bytes, count: int = 0, behind: Callable[[int], Loaded | Rows] | None = None) -> None:
        llvm.check_jit_execution()
        llvm.add_symbol(loop.CLEAR_FLAGS, _numpy_api()[_CLEAR_FLAGS])
        for name in calling.PYTHON_FUNCTIONS:
            llvm.add_symbol(name, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self._count, self._behind, self._found = count, behind, dict[int, Loaded | Rows]()
        self._store(calling.HANDLER, id(self))

    def _store(self, name: str, address: int) -> None:
        ctypes.c_void_p.from_address(self._engine.get_global_value_address(name)).value = address

    def __call__(self, slot: int, address: int, width: int) -> None:
        """What the code calls while a slot has no loop of its own."""
        assert self._behind
        taker = self._found.get(slot) or self._found.setdefault(slot, self._behind(slot))
        if isinstance(taker, Loaded):
            self._store(calling.NEXT.format(slot), taker._engine.get_function_address(loop.ENTRY))
        else:
            numbers = (ctypes.c_double * (width * (self._count + 1))).from_address(address)
            taker(np.ctypeslib.as_array(numbers).reshape(-1, width))

    def ufunc(self, inputs: int, outputs: int) -> np.ufunc:
        """The loop as a ufunc on doubles.

        Its attribute `on_numbers` takes packed doubles to the first output, more quickly than the ufunc takes numbers.
        """
        loops = (ctypes.c_void_p * 1)(self._engine.get_function_address(loop.ENTRY))
        data, name = (ctypes.c_void_p * 1)(), b"kernel"
        types = bytes([np.dtype(float).num] * (inputs + outputs))
        create = ctypes.PYFUNCTYPE(
            ctypes.py_object, *[ctypes.c_void_p] * 3, *[ctypes.c_int] * 4, *[ctypes.c_char_p] * 2, ctypes.c_int
        )
        made = create(_numpy_api()[_FROM_FUNC_AND_DATA])(
            loops, data, types, 1, inputs, outputs, _NO_IDENTITY, name, None, 0
        )
        made.on_numbers = ctypes.PYFUNCTYPE(ctypes.c_double, ctypes.c_char_p)(
            self._engine.get_function_address(loop.NUMBERS_ENTRY)
        )
        made.memory = (self, loops, data, types, name)
        return made
