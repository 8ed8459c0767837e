"""Writes out Metal 4's tensor functions, whose bodies Metal supplies when it builds a pipeline.

| module | job |
|---|---|
| `run` | the pass: finds each call, and puts its code in its place |
| `calls` | reads a call's operands, and refuses forms that are not known |
| `descriptors` | finds the constant bytes of the descriptor that a call points to |
| `elements` | the element types, and conversions between them |
| `views` | tensors in memory: views that the shader builds, and tensors that the host binds |
| `layouts` | which thread holds which cells of a cooperative tensor |
| `cooperative` | the storage of a cooperative tensor, and its loads and stores |
| `product` | the loop of multiplications, and factors that lie in memory |
| `registers` | factors that lie in other lanes' registers |
| `matmul`, `convolution` | the functions of the two operations |
"""
