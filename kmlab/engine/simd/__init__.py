"""Vector registers for numba, through LLVM's builder. The kernels use them without knowing how."""
