"""The decorators that compile kernels, and their disk cache."""

import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from numbers import Number
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

from stereogaze.compute.compiler import NonAllocatingCompiler
from stereogaze.compute.locking import lock_until_created

# numba finds the intrinsics and jitable functions of these files through its own registries.
_SHARED_SOURCES = [
    Path(__file__).with_name(name) for name in ("compiler.py", "jit.py", "memory.py", "simd.py")
]
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def _serialize_constant(value: object) -> Iterator[bytes]:
    """Yield the bytes of a global that numba would freeze into machine code, and none otherwise."""
    if isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, tuple):
        for item in value:
            yield from _serialize_constant(item)
    elif isinstance(value, Number | np.generic | str | bytes):
        yield repr(value).encode()


@functools.cache
def _hash_module(module_name: str) -> bytes:
    """Hash a module's source and constants, and those of the modules whose kernels it can call."""
    package = module_name.partition(".")[0]
    checksum = hashlib.sha256(b"".join(path.read_bytes() for path in _SHARED_SOURCES))
    module_names = [module_name]
    for name in module_names:  # grows during the loop
        namespace = vars(sys.modules[name])
        checksum.update(Path(namespace["__file__"]).read_bytes())
        for key, value in sorted(namespace.items()):
            if key.startswith("__"):
                continue
            checksum.update(b",".join([key.encode(), *_serialize_constant(value)]))
            if isinstance(value, Dispatcher):
                dependency = value.py_func.__module__
            elif isinstance(value, ModuleType) and value.__name__.startswith(f"{package}."):
                dependency = value.__name__
            else:
                continue
            if dependency not in module_names:
                module_names.append(dependency)
    return checksum.digest()


class _ContentAddressedFiles(IndexDataCacheFile):
    """Checksummed cache entries, each named by a hash of everything that it was compiled from.

    numba's own entries are numbered in an index that is written first. Concurrent compilation, or
    a killed process, can leave that index pointing at the wrong machine code.
    """

    def __init__(self, cache_path: str, filename_base: str, module_name: str) -> None:
        super().__init__(cache_path, filename_base, None)
        self._filename_base, self._module_name = filename_base, module_name

    def get_entry_path(self, key: object) -> str:
        fingerprint = repr((key, self._version)).encode() + _hash_module(self._module_name)
        return self._data_path(
            f"{self._filename_base}.{hashlib.sha256(fingerprint).hexdigest()[:20]}.nbc"
        )

    def save(self, key: object, data: object) -> None:
        payload = self._dump(data)
        # A failed write only costs a compilation in the next process.
        with contextlib.suppress(OSError), self._open_for_write(self.get_entry_path(key)) as file:
            file.write(hashlib.sha256(payload).digest() + payload)

    def load(self, key: object) -> object:
        """Return the entry for `key`, or None if it is missing or fails its checksum."""
        try:
            entry = Path(self.get_entry_path(key)).read_bytes()
        except OSError:
            return None
        checksum, payload = entry[:_CHECKSUM_SIZE], entry[_CHECKSUM_SIZE:]
        return pickle.loads(payload) if hashlib.sha256(payload).digest() == checksum else None


class _KernelCache(FunctionCache):
    """numba's cache in `_ContentAddressedFiles`, read without initialising the compiler."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _ContentAddressedFiles(
            self.cache_path, self._impl.filename_base, function.__module__
        )

    def load_overload(self, sig: object, target_context: Any) -> object:
        # The base method imports all compiler registries, including SciPy, which costs every job
        # 0.3 s. Cached machine code needs only the runtime's allocator.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def get_entry_path(self, dispatcher: Dispatcher, sig: object) -> Path:
        key = self._index_key(sig, dispatcher.targetctx.codegen())
        return Path(self._cache_file.get_entry_path(key))

    def compile_once(self, dispatcher: Dispatcher, sig: object) -> object:
        """Load or compile `sig`. If another process is compiling it, wait and load its entry."""
        # numba's lock serialises the threads of a process, which share its file locks.
        with global_compiler_lock, lock_until_created(self.get_entry_path(dispatcher, sig)):
            return Dispatcher.compile(dispatcher, sig)


def get_entry_path(dispatcher: Dispatcher, signature: tuple) -> Path | None:
    """Return the path of a kernel's cache entry for `signature`; None if it has no cache."""
    cache = dispatcher._cache
    return cache.get_entry_path(dispatcher, signature) if isinstance(cache, _KernelCache) else None


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile `function` on its first call, without the GIL, and cache it on disk.

    The cache is beside the source or, where that is read-only, in the user's cache directory.
    `options` are passed to `numba.njit`. A kernel that creates no arrays should set `_nrt=False`.
    """
    if not options.get("_nrt", True):
        options["pipeline_class"] = NonAllocatingCompiler

    def create_dispatcher(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
            function
        )
        with contextlib.suppress(RuntimeError):  # no cache directory is writable
            dispatcher._cache = _KernelCache(function)
            dispatcher.compile = functools.partial(dispatcher._cache.compile_once, dispatcher)
        return dispatcher

    return create_dispatcher if function is None else create_dispatcher(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small helper that LLVM always inlines into the kernels that call it."""
    return numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)
