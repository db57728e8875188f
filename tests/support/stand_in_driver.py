"""Takes the place of NVIDIA's driver library, and of an environment whose torch is for CUDA."""

import subprocess

# The signatures and constants are those of cuda.h.
SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
static int setting(int place) {
    int s[6];
    sscanf(getenv("STAND_IN_DRIVER"), "%d %d %d %d %d %d", s, s + 1, s + 2, s + 3, s + 4, s + 5);
    return s[place];
}
int cuInit(unsigned flags) { return setting(5) ? setting(5) : setting(0) ? 0 : 100; }
int cuDeviceGetCount(int *count) { *count = setting(0); return 0; }
int cuDriverGetVersion(int *version) { *version = setting(1); return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int length, int device) { snprintf(name, length, "Toy"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = setting(2) * 1000000000UL; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = setting(attribute == 75 ? 3 : 4);
    return attribute != 75 && attribute != 76;
}
"""


def build(folder):
    library = folder / "libcuda.so.1"
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    return library


def describe(count=1, cuda=13000, gigabytes=80, capability=(9, 0), status=0):
    """The value of STAND_IN_DRIVER."""
    return " ".join(map(str, (count, cuda, gigabytes, *capability, status)))


def cuda_environment(folder):
    """Returns the folder for its programs."""
    torch = folder / "lib/python3.11/site-packages/torch"
    torch.mkdir(parents=True)
    (torch / "version.py").write_text("debug = False\ncuda: Optional[str] = '13.0'\n")
    (folder / "bin").mkdir()
    return folder / "bin"
