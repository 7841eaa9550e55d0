"""Gives up Linux capabilities, and then runs its arguments.

Landlock leaves root free to load a kernel module, for one. The sandbox has set no_new_privs, so
nothing that is run afterwards gets a capability back.
"""

import os
import sys

CAPABILITY_VERSION_3 = 0x20080522


def has_capabilities() -> bool:
    # pathlib would take longer to import than all the rest takes to run.
    with open("/proc/self/status", "rb") as status:  # noqa: PTH123
        return any(line.startswith(b"CapPrm:") and int(line.split()[1], 16) for line in status)


def drop_capabilities() -> None:
    import ctypes

    header, nothing = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, nothing) != 0:
        sys.exit(f"cannot give up capabilities: {os.strerror(ctypes.get_errno())}")


if __name__ == "__main__":
    if sys.platform == "linux" and has_capabilities():
        drop_capabilities()
    os.execv(sys.argv[1], sys.argv[1:])
