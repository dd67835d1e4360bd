"""The Cython kernels, with `_decode` beside this folder. They see arrays, and never a Doc."""
