// The C++ classes that XRT's own headers declare, on the emulated board. Memory on the device starts as rubbish.
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <cstring>
#include <stdexcept>

extern "C" {
void board_open(const char* kernel);
void board_start(const char* kernel, const uint64_t* arguments, size_t count);
void board_wait();
}

namespace xrt {

class bo_impl {
public:
    std::vector<char> host, device;
};

class kernel_impl {
public:
    std::string name;
};

class run_impl {
public:
    std::string kernel;
    std::vector<uint64_t> arguments;

    uint64_t& operator[](size_t index) {
        arguments.resize(std::max(arguments.size(), index + 1));
        return arguments[index];
    }
};

device::device(unsigned) {}
device::operator xclDeviceHandle() const { return nullptr; }
uuid device::load_xclbin(const std::string&) { return board_open(nullptr), uuid(); }

bo::bo(xclDeviceHandle, size_t size, flags, memory_group)
    : handle(new bo_impl{std::vector<char>(size, 0x55), std::vector<char>(size, 0x7f)}) {}
void* bo::map() { return handle->host.data(); }

void bo::sync(xclBOSyncDirection direction, size_t size, size_t offset) {
    if (!size || offset + size > handle->host.size()) throw std::runtime_error("bad size for sync");
    char *host = &handle->host[offset], *device = &handle->device[offset];
    direction == XCL_BO_SYNC_BO_TO_DEVICE ? std::memcpy(device, host, size) : std::memcpy(host, device, size);
}

kernel::kernel(const device&, const uuid&, const std::string& name, cu_access_mode) : handle(new kernel_impl{name}) {
    board_open(name.c_str());
}

int kernel::group_id(int) const { return 0; }

run::run(const kernel& of) : handle(new run_impl{of.get_handle()->name, {}}) {}

void run::set_arg_at_index(int index, const void* value, size_t bytes) {
    if (bytes != 4) throw std::runtime_error("a scalar argument is 32 bits");
    (*handle)[index] = *static_cast<const uint32_t*>(value);
}

void run::set_arg_at_index(int index, const bo& buffer) {
    (*handle)[index] = reinterpret_cast<uint64_t>(buffer.get_handle()->device.data());
}

void run::start() { board_start(handle->kernel.c_str(), handle->arguments.data(), handle->arguments.size()); }
ert_cmd_state run::wait(const std::chrono::milliseconds&) const { return board_wait(), ERT_CMD_STATE_COMPLETED; }

}  // namespace xrt
