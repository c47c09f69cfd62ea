"""Multiplies polynomials modulo X^256 + 1 and ML-DSA's prime, in NumPy arrays."""

import numpy as np

import nttforge

Q, N = 8380417, 256

gpu = nttforge.Context()
multiply = gpu.plan(modulus=Q, log_n=8, ring="negacyclic", op="multiply", batch=10)

a, b = np.random.default_rng(1).integers(Q, size=(2, 10, N), dtype=np.uint32)
product = multiply(a, b)

for row, (f, g) in enumerate(zip(a.astype(np.int64), b.astype(np.int64))):
    full = np.append(np.convolve(f, g), 0)
    if not np.array_equal(product[row], (full[:N] - full[N:]) % Q):
        raise SystemExit("the product is wrong")
print(f"multiplied {len(product)} pairs of polynomials on {gpu.arch}")
