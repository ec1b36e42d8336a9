"""Runs in a test pod. It needs only the driver's own library, so it suits every GPU and CUDA version.

compute: adds two vectors on each GPU, and prints `correct N of M on PCI-ADDRESS` for it.
fill MIB: takes memory until it is refused or has more than MIB, and prints `took MIB then ERROR`.
"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p

COUNT = 1 << 16
BLOCK = 256
CHUNK_MIB = 128

# The driver compiles this for whatever GPU it has: a[i] += b[i].
KERNEL = b"""
.version 7.0
.target sm_52
.address_size 64
.visible .entry add_into(.param .u64 a, .param .u64 b)
{
    .reg .b32 %r<4>;
    .reg .b64 %rd<3>;
    .reg .f32 %f<2>;
    mov.u32 %r0, %ctaid.x;
    mov.u32 %r1, %ntid.x;
    mov.u32 %r2, %tid.x;
    mad.lo.u32 %r3, %r0, %r1, %r2;
    mul.wide.u32 %rd2, %r3, 4;
    ld.param.u64 %rd0, [a];
    ld.param.u64 %rd1, [b];
    add.u64 %rd0, %rd0, %rd2;
    add.u64 %rd1, %rd1, %rd2;
    ld.f32 %f0, [%rd0];
    ld.f32 %f1, [%rd1];
    add.f32 %f0, %f0, %f1;
    st.f32 [%rd0], %f0;
    ret;
}
"""

try:
    cuda = ctypes.CDLL("libcuda.so.1")
except OSError as error:
    sys.exit(str(error))


def error_name(status):
    name = c_char_p()
    cuda.cuGetErrorName(status, byref(name))
    return name.value.decode() if name.value else f"error {status}"


# Of the card in use, as the kernel's Xid lines name it.
pci_address = ctypes.create_string_buffer(32)


def call(function, *arguments):
    status = getattr(cuda, function)(*arguments)
    if status != 0:
        sys.exit(f"{pci_address.value.decode()} {function}: {error_name(status)}".strip())


def open_device(ordinal):
    device, context = c_int(), c_void_p()
    pci_address.value = b""
    call("cuDeviceGet", byref(device), ordinal)
    call("cuDeviceGetPCIBusId", pci_address, len(pci_address), device)
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    call("cuCtxSetCurrent", context)


def upload(values):
    array, pointer = (c_float * COUNT)(*values), c_uint64()
    call("cuMemAlloc_v2", byref(pointer), c_size_t(ctypes.sizeof(array)))
    call("cuMemcpyHtoD_v2", pointer, array, c_size_t(ctypes.sizeof(array)))
    return pointer


def compute():
    module, kernel, result = c_void_p(), c_void_p(), (c_float * COUNT)()
    call("cuModuleLoadData", byref(module), KERNEL)
    call("cuModuleGetFunction", byref(kernel), module, b"add_into")
    a, b = upload(range(COUNT)), upload(range(1, 2 * COUNT, 2))
    parameters = (c_void_p * 2)(ctypes.addressof(a), ctypes.addressof(b))
    shape = [c_uint(each) for each in (COUNT // BLOCK, 1, 1, BLOCK, 1, 1, 0)]
    call("cuLaunchKernel", kernel, *shape, None, parameters, None)
    call("cuCtxSynchronize")
    call("cuMemcpyDtoH_v2", result, a, c_size_t(ctypes.sizeof(result)))
    correct = sum(value == 3 * index + 1 for index, value in enumerate(result))
    print("correct", correct, "of", COUNT, "on", pci_address.value.decode())


def fill(limit_mib):
    taken, status = 0, 0
    while status == 0 and taken <= limit_mib:
        status = cuda.cuMemAlloc_v2(byref(c_uint64()), c_size_t(CHUNK_MIB << 20))
        taken += CHUNK_MIB if status == 0 else 0
    print("took", taken, "then", error_name(status))


call("cuInit", 0)
if sys.argv[1] == "compute":
    cards = c_int()
    call("cuDeviceGetCount", byref(cards))
    for card in range(cards.value):
        open_device(card)
        compute()
else:
    open_device(0)
    fill(int(sys.argv[2]))
