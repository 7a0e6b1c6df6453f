"""The calls of pyxrt that the host uses, on the emulated board. Memory on the device starts as rubbish."""

import ctypes
from enum import Enum

import numpy as np

_board = ctypes.CDLL("libxrt_coreutil.so.2")
xclBOSyncDirection = Enum("xclBOSyncDirection", "XCL_BO_SYNC_BO_TO_DEVICE XCL_BO_SYNC_BO_FROM_DEVICE")
ert_cmd_state = Enum("ert_cmd_state", "ERT_CMD_STATE_COMPLETED")


class device:
    def __init__(self, index):
        assert index == 0

    def load_xclbin(self, path):
        assert isinstance(path, str)
        _board.board_open(None)


class bo:
    normal = 0

    def __init__(self, device, size, flags, group):
        assert type(size) is int
        self.host, self.device = np.full(size, 0x55, np.int8), np.full(size, 0x7F, np.int8)

    def write(self, array, start):
        assert array.flags.c_contiguous
        self.host[start : start + array.nbytes] = np.frombuffer(array, np.int8)

    def read(self, size, start):
        return self.host[start : start + size].copy()

    def sync(self, direction, size, start):
        assert size > 0
        assert start + size <= self.host.size
        to, source = (self.device, self.host) if direction.name.endswith("TO_DEVICE") else (self.host, self.device)
        to[start : start + size] = source[start : start + size]


class run:
    def wait(self, milliseconds):
        _board.board_wait()
        return ert_cmd_state.ERT_CMD_STATE_COMPLETED


class kernel:
    def __init__(self, device, uuid, name):
        self.name = name.encode()
        _board.board_open(self.name)

    def group_id(self, argument):
        return 0

    def __call__(self, *arguments):
        # pyxrt silently passes over anything but a buffer or an int32.
        assert all(a is None or isinstance(a, bo) or (type(a) is int and abs(a) < 1 << 31) for a in arguments)
        words = [a.device.ctypes.data if isinstance(a, bo) else a or 0 for a in arguments]
        _board.board_start(self.name, (ctypes.c_int64 * len(words))(*words), ctypes.c_size_t(len(words)))
        return run()
