"""Files in, files out."""

from .export.folders import find_room_for_compiled_code

find_room_for_compiled_code()  # here, because every analysis loads this before its kernels
