"""A decoder for KHR_meshopt_compression and its subset EXT_meshopt_compression.

It follows appendices A and B of the extension's specification:
https://github.com/KhronosGroup/glTF/tree/main/extensions/2.0/Khronos/KHR_meshopt_compression

Streams are untrusted. The kernels are bounds checked, and return how far they read so that the
caller can check the framing. A bad stream raises IndexError or ValueError, which `decoder` words.
"""
