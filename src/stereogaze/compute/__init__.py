"""Compilation, SIMD vectors, aligned memory and threading for numba kernels."""
