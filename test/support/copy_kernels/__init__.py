"""Seeded kernels for each of Hopper's copy modes, and seeded calls of the tensor-map encoder.

They use only the driver's interface, so the same ones run on a GPU and under `smemfix run`.
"""
