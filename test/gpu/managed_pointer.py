# REQUIRES: gpu
# RUN: %python %s both %t
"""Programs of two units that share a managed variable, on the real CUDA runtime."""

import gpu
from managed_programs import check, prepare

gpu.main(prepare, check)
