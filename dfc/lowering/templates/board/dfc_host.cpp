#include "dfc_host.h"

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_graph.h>
#include <xrt/xrt_kernel.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <stdexcept>

namespace dfc {

namespace {

using Words = std::vector<uint32_t>;

constexpr size_t kMostBytes = 2000000000;  // of a mover in one call, whose loops count in an int
constexpr size_t kLargestBatch = 1 << 24, kBeat = 8, kBurst = 16;

template <typename To, typename From>
To same_bits(From value) {
    To result;
    std::memcpy(&result, &value, sizeof result);
    return result;
}

void require(bool holds, const std::string& otherwise) {
    if (!holds) throw std::invalid_argument(otherwise);
}

void check(bool succeeded, const std::string& what) {
    if (!succeeded) throw std::runtime_error("XRT could not " + what);
}

// Calls `body` with a value of the type of this name's words.
template <typename Body>
void with_type(const std::string& name, Body body) {
    if (name == "float32" || name == "complex64") return body(float());
    if (name == "int8") return body(int8_t());
    if (name == "uint8") return body(uint8_t());
    if (name == "int16") return body(int16_t());
    if (name == "uint16") return body(uint16_t());
    if (name == "int64") return body(int64_t());
    body(int32_t());
}

size_t bytes_of(const char* type) {
    size_t bytes = 0;
    with_type(type, [&](auto word) { bytes = sizeof word; });
    return bytes;
}

bool holds_floats(const char* type) { return type[0] == 'f' || type[0] == 'c'; }

using Function = double (*)(const double*);

// Their results are then rounded to float, or wrapped to 32 bits.
Function function_called(const std::string& name, bool integer) {
#define DFC_FUNCTION(name, value) {name, [](const double* x) -> double { return value; }}
    static const std::map<std::string, Function> functions = {
        DFC_FUNCTION("add", x[0] + x[1]),
        DFC_FUNCTION("sub", x[0] - x[1]),
        DFC_FUNCTION("mul", x[0] * x[1]),
        DFC_FUNCTION("wrapping_mul", int32_t(int64_t(x[0]) * int64_t(x[1]))),
        DFC_FUNCTION("div", x[0] / x[1]),
        DFC_FUNCTION("max", std::max(x[0], x[1])),
        DFC_FUNCTION("min", std::min(x[0], x[1])),
        DFC_FUNCTION("neg", -x[0]),
        DFC_FUNCTION("abs", std::fabs(x[0])),
        DFC_FUNCTION("sqrt", std::sqrt(x[0])),
        DFC_FUNCTION("exp", std::exp(x[0])),
        DFC_FUNCTION("log", std::log(x[0])),
        DFC_FUNCTION("tanh", std::tanh(x[0])),
        DFC_FUNCTION("sigmoid", 1 / (1 + std::exp(-x[0]))),
        DFC_FUNCTION("if_less", x[0] < x[1] ? x[2] : x[3]),
        DFC_FUNCTION("round", std::nearbyint(x[0])),
        DFC_FUNCTION("floor", std::floor(x[0])),
        DFC_FUNCTION("ceil", std::ceil(x[0])),
        DFC_FUNCTION("trunc", std::trunc(x[0])),
        DFC_FUNCTION("round_away", std::copysign(std::ceil(std::fabs(x[0])), x[0])),
        DFC_FUNCTION("round_half_away", std::copysign(std::floor(float(std::fabs(x[0]) + 0.5)), x[0])),
        DFC_FUNCTION("round_half_in", std::copysign(std::ceil(float(std::fabs(x[0]) - 0.5)), x[0])),
        DFC_FUNCTION("bipolar", x[0] < 0 ? -1 : 1),
        DFC_FUNCTION("shift_left", int32_t(uint32_t(int32_t(x[0])) << std::clamp(int(x[1]), 0, 31))),
        DFC_FUNCTION("shift_right", int32_t(x[0]) >> std::clamp(int(x[1]), 0, 31)),
        DFC_FUNCTION("bit_and", int32_t(x[0]) & int32_t(x[1])),
        DFC_FUNCTION("clip", std::min(std::max(x[0], x[1]), x[2])),
        DFC_FUNCTION("copy", x[0]),
    };
#undef DFC_FUNCTION
    return functions.at(integer && name == "mul" ? "wrapping_mul" : name);
}

double wrapped(double value) { return std::fabs(value) < 0x1p63 ? int32_t(int64_t(value)) : INT32_MIN; }

void compute(const Step& step, const uint32_t* tables, std::vector<double>& numbers) {
    const bool reads = std::string(step.function) == "at";
    const Function function = function_called(reads ? "copy" : step.function, step.integer);
    size_t size = 1;
    for (size_t extent : step.extents) size *= extent;
    double pair[2] = {}, x[4] = {};
    for (size_t n = 0; n < size; ++n) {
        for (size_t k = 0; k < step.operands.size(); ++k) {
            const Operand& operand = step.operands[k];
            size_t at = 0;
            for (size_t axis = step.extents.size(), rest = n; axis--; rest /= step.extents[axis]) {
                at += rest % step.extents[axis] * operand.strides[axis];
            }
            x[k] = numbers[operand.first + (operand.places.size ? tables[operand.places.first + at] : at)];
        }
        pair[1] = x[0];
        pair[0] = reads ? numbers[size_t(x[0])] : !step.terms ? function(x) : n % step.terms ? function(pair) : x[0];
        if (step.integer) pair[0] = wrapped(pair[0]);
        numbers[step.first + n / std::max<size_t>(step.terms, 1)] = step.integer ? pair[0] : float(pair[0]);
    }
}

// Writes arrays as NumPy's savez does, without compression.
class Npz {
public:
    void add(const std::string& name, const std::string& type, const std::string& shape, const std::string& data) {
        const std::string header = "{'descr': '" + type + "', 'fortran_order': False, 'shape': (" + shape + ")}\n";
        const std::string file = name + ".npy";
        const std::string content = "\x93NUMPY" + number(1, 2) + number(header.size(), 2) + header + data;
        const std::string entry = number(20, 2) + number(0, 6) + number(0x21, 2) + number(crc(content), 4) +
                                  number(content.size(), 4) + number(content.size(), 4) + number(file.size(), 4);
        directory_ += "PK\1\2" + number(20, 2) + entry + number(0, 10) + number(files_.size(), 4) + file;
        files_ += "PK\3\4" + entry + file + content;
        ++count_;
    }

    void save(const std::string& path) const {
        require(files_.size() < kMostBytes, "there are too many stamps for one file");
        std::ofstream file(path, std::ios::binary);
        file << files_ << directory_ << "PK\5\6" << number(0, 4) << number(count_, 2) << number(count_, 2)
             << number(directory_.size(), 4) << number(files_.size(), 6);
        file.close();
        if (!file) throw std::runtime_error("cannot write " + path);
    }

    static std::string number(uint64_t value, int bytes) {
        std::string text;
        for (; bytes--; value >>= 8) text += char(value);
        return text;
    }

private:
    std::string files_, directory_;
    int count_ = 0;

    static uint32_t crc(const std::string& content) {
        uint32_t sum = ~0u;
        for (unsigned char byte : content) {
            sum ^= byte;
            for (int bit = 0; bit < 8; ++bit) sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
        }
        return ~sum;
    }
};

// Memory for one argument of a kernel. It is kept between calls, and grows.
struct Buffer {
    int group = 0;
    xrt::bo bo;
    char* data = nullptr;
    size_t room = 0, bytes = 0;

    void resize(xrt::device& device, size_t size) {
        require(size <= kMostBytes, "a call moves at most 2 GB through each mover; split it");
        bytes = size;
        if (data && size <= room) return;
        const size_t pages = size / 4096 + 1;
        bo = xrt::bo(device, pages * 4096, group);
        data = bo.map<char*>();
        room = pages * 4096;
    }

    void send() {
        if (bytes) bo.sync(XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    }

    void fetch() {
        if (bytes) bo.sync(XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0);
    }
};

}  // namespace

struct Host::Board {
    const Description& design;
    const uint32_t* tables;
    const std::chrono::milliseconds& timeout;
    xrt::device device;
    xrt::run movers, core;
    std::unique_ptr<void, decltype(&xrtDeviceClose)> handle{nullptr, xrtDeviceClose};
    std::unique_ptr<void, decltype(&xrtGraphClose)> graph{nullptr, xrtGraphClose};
    std::vector<Buffer> memory, times;
    Buffer image;
    std::vector<size_t> records;
    std::vector<double> numbers;
    // A kernel restarts a state when its version changes, so an earlier program's must not come again.
    uint32_t version = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1) % (1 << 30);
    int burst = 0, period = 0;
    bool stuck = false;

    struct {
        size_t count = 0;
        int burst = 0, period = 0;
        std::vector<size_t> records;
    } stamped;

    Board(const Description& description, const uint32_t* words, const std::chrono::milliseconds& limit,
          const std::string& xclbin, unsigned index)
        : design(description), tables(words), timeout(limit), device(index) {
        const xrt::uuid id = device.load_xclbin(xclbin);
        const xrt::kernel kernel(device, id, "dfc_movers:{movers}");
        movers = xrt::run(kernel);
        memory.resize(design.movers.size());
        records.resize(design.movers.size());
        times.resize(design.tick ? design.data_movers : 0);
        for (size_t m = 0; m < memory.size(); ++m) memory[m].group = kernel.group_id(2 * m);
        for (size_t m = 0; m < times.size(); ++m) times[m].group = kernel.group_id(2 * memory.size() + m);
        if (*design.kernel) {
            const xrt::kernel top(device, id, std::string(design.kernel) + ":{core}");
            core = xrt::run(top);
            if (design.trains) image.group = top.group_id(design.first_argument);
        }
        if (*design.graph) {
            // xrt::graph takes a run-time parameter's size from its type, so this uses the C calls.
            handle.reset(xrtDeviceOpenFromXcl(device));
            graph.reset(handle ? xrtGraphOpen(handle.get(), id.get(), design.graph) : nullptr);
            check(bool(graph), "open the graph");
        }
        numbers.resize(design.numbers);
        for (const Constant& constant : design.constants) {
            for (size_t n = 0; n < constant.values.size; ++n) {
                const uint32_t word = tables[constant.values.first + n];
                numbers[constant.first + n] = constant.integer ? double(int32_t(word)) : same_bits<float>(word);
            }
        }
        load(std::vector<bool>(design.slots.size(), true));
    }

    // Runs `count` invocations, on what the movers' memories hold.
    void launch(int mode, size_t count, float rate) {
        if (stuck) throw std::runtime_error("an earlier call did not finish; program the device again");
        int argument = 0;
        for (size_t m = 0; m < memory.size(); ++m) {
            if (design.movers[m].inward) memory[m].send();
            movers.set_arg(argument++, memory[m].bo);
            movers.set_arg(argument++, int(records[m]));
        }
        for (size_t m = 0; m < times.size(); ++m) {
            if (count || !times[m].data) times[m].resize(device, 16 * records[m] * design.movers[m].ports.size());
            movers.set_arg(argument++, times[m].bo);
        }
        if (design.tick) {
            movers.set_arg(argument, burst);
            movers.set_arg(argument + 1, period);
        }
        stuck = true;
        if (core) {
            argument = design.first_argument;
            if (design.trains) core.set_arg(argument++, image.bo);
            if (!design.slots.empty()) core.set_arg(argument++, mode);
            if (design.trains) core.set_arg(argument++, same_bits<int>(rate));
            core.set_arg(argument, int(count));
            core.start();
        }
        if (graph) check(!xrtGraphRun(graph.get(), design.trains ? 1 : count), "run the graph");
        movers.start();
        check(movers.wait(timeout) == ERT_CMD_STATE_COMPLETED, "finish the movers in time");
        if (core) check(core.wait(timeout) == ERT_CMD_STATE_COMPLETED, "finish the design in time");
        if (graph) check(!xrtGraphWait(graph.get(), 0), "wait for the graph");
        stuck = false;
        for (size_t m = 0; m < memory.size(); ++m) {
            if (!design.movers[m].inward) memory[m].fetch();
        }
        if (count && design.tick) {
            for (Buffer& buffer : times) buffer.fetch();
            stamped = {count, burst, period, records};
        }
    }

    char* reserve(size_t m, size_t count) {
        records[m] = count;
        memory[m].resize(device, count * design.movers[m].cells * bytes_of(design.movers[m].type));
        return memory[m].data;
    }

    void rest() {
        for (size_t m = 0; m < memory.size(); ++m) reserve(m, 0);
    }

    void put(size_t m, const Words& words) {
        std::memcpy(reserve(m, words.size() / design.movers[m].cells), words.data(), 4 * words.size());
    }

    size_t image_words(bool weights) const {
        size_t words = 0;
        for (const Slot& slot : design.slots) words += slot.weights == weights ? slot.places.size : 0;
        return words;
    }

    // One call of a design that trains. It gives the loss or the weights, if the mode has either.
    const float* command(int mode, size_t count, float rate, const Words& loaded = {}) {
        const size_t settings = image_words(false), weights = image_words(true), m = design.data_movers;
        if (core) {
            image.resize(device, 4 * (settings + weights + kBurst));
            if (!loaded.empty()) {
                std::memcpy(image.data + (mode & LOAD_SETTINGS ? 0 : 4 * settings), loaded.data(), 4 * loaded.size());
                image.send();
            }
            launch(mode, count, rate);
            if (mode & SAVE_WEIGHTS) image.fetch();
            if (mode & TRAIN) image.bo.sync(XCL_BO_SYNC_BO_FROM_DEVICE, 4 * kBurst, 4 * (settings + weights));
            return reinterpret_cast<float*>(image.data) + settings + (mode & TRAIN ? weights : 0);
        }
        Words words{same_bits<uint32_t>(float(mode)), same_bits<uint32_t>(float(count)), same_bits<uint32_t>(rate)};
        words.resize(kBeat);
        words.insert(words.end(), loaded.begin(), loaded.end());
        put(m, words);
        const char* reply = reserve(m + 1, 1 + bool(mode & TRAIN) + (mode & SAVE_WEIGHTS ? weights / kBeat : 0));
        launch(mode, count, rate);
        return reinterpret_cast<const float*>(reply);
    }

    void append(Words& words, const Slot& slot) const {
        for (size_t n = 0; n < slot.places.size; ++n) {
            words.push_back(same_bits<uint32_t>(float(numbers[tables[slot.places.first + n]])));
        }
    }

    void update(const char* port, const Words& words) {
        const char* bytes = reinterpret_cast<const char*>(words.data());
        check(!xrtGraphUpdateRTP(graph.get(), port, bytes, 4 * words.size()), std::string("update ") + port);
    }

    bool changes(const std::vector<bool>& changed, bool weights) const {
        for (size_t n = 0; n < changed.size(); ++n) {
            if (changed[n] && design.slots[n].weights == weights) return true;
        }
        return false;
    }

    // Computes the slots, and sends these.
    void load(const std::vector<bool>& changed) {
        for (const Step& step : design.steps) compute(step, tables, numbers);
        for (bool weights : {false, true}) {
            if (!changes(changed, weights)) continue;
            rest();
            Words words;
            for (size_t n = 0; n < changed.size(); ++n) {
                const Slot& slot = design.slots[n];
                if (design.trains) {
                    if (slot.weights == weights) append(words, slot);
                } else if (core) {
                    words.push_back(changed[n]);
                    if (changed[n]) append(words, slot);
                } else if (changed[n]) {
                    words.clear();
                    append(words, slot);
                    update(slot.port, words);
                    if (*slot.version) update(slot.version, {++version});
                }
            }
            if (design.trains) {
                command(weights ? LOAD_WEIGHTS : LOAD_SETTINGS, 0, 0, words);
            } else if (core) {
                put(design.data_movers, words);
                launch(1, 0, 0);
            }
        }
    }

    // A trained param is only ever moved, so the places of its words are its own.
    void read_back() {
        std::vector<bool> trained(numbers.size());
        for (const Param& param : design.params) std::fill_n(trained.begin() + param.first, param.words, param.trained);
        rest();
        const float* word = command(SAVE_WEIGHTS, 0, 0);
        for (const Slot& slot : design.slots) {
            for (size_t n = 0; slot.weights && n < slot.places.size; ++n, ++word) {
                const size_t place = tables[slot.places.first + n];
                if (trained[place]) numbers[place] = *word;
            }
        }
    }

    float real(Table table, size_t word) const { return same_bits<float>(tables[table.first + word % table.size]); }

    // Between a tensor and a mover's records. Each invocation has `blocks` of them, after any header.
    template <typename Value, typename Cell>
    void copy(const Mover& mover, const Piece& piece, Value* values, Cell* cells, size_t count, size_t extent) const {
        const Tensor& tensor = design.tensors[piece.tensor];
        const Format& format = tensor.format;
        const Function round = *format.rounding ? function_called(format.rounding, false) : nullptr;
        const size_t words = extent * tensor.columns, block = tensor.rows * tensor.columns;
        for (size_t n = 0; n < count; ++n, values += words) {
            cells += mover.header.size ? mover.cells : 0;
            for (size_t start = 0; start < words; start += block, cells += mover.cells) {
                const uint32_t* run = tables + piece.runs.first;
                for (const uint32_t* end = run + piece.runs.size; run != end; run += 3) {
                    const size_t first = start + run[1];
                    if (first >= words) continue;
                    const size_t size = std::min<size_t>(run[2], words - first);
                    Value* value = values + first;
                    Cell* cell = cells + run[0];
                    if (round) {
                        for (size_t k = 0; k < size; ++k) {
                            const float scale = real(format.scale, first + k), zero = real(format.zero, first + k);
                            if (!mover.inward) {
                                value[k] = (double(cell[k]) - zero) * scale;
                                continue;
                            }
                            const double level = float(float(value[k] / scale) + zero);
                            if (std::isnan(level)) require(false, std::string(tensor.name) + " holds NaN, which the design's integers cannot");
                            cell[k] = std::clamp<double>(round(&level), format.low, format.high);
                        }
                    } else if (std::is_same_v<Value, float>) {
                        mover.inward ? std::memcpy(cell, value, 4 * size) : std::memcpy(value, cell, 4 * size);
                    } else if (mover.inward) {
                        std::copy_n(value, size, cell);
                    } else {
                        std::copy_n(cell, size, value);
                    }
                }
            }
        }
    }

    void copy(size_t m, const std::vector<void*>& data, size_t count, const std::vector<size_t>& extents) const {
        const Mover& mover = design.movers[m];
        for (const Piece& piece : mover.pieces) {
            if (!data[piece.tensor] || !records[m]) continue;
            with_type(design.tensors[piece.tensor].type, [&](auto value) {
                with_type(mover.type, [&](auto cell) {
                    copy(mover, piece, static_cast<decltype(value)*>(data[piece.tensor]),
                         reinterpret_cast<decltype(cell)*>(memory[m].data), count, extents[piece.tensor]);
                });
            });
        }
    }

    // Sizes a mover's memory. For an input it clears the padding, and writes any headers.
    void lay_out(size_t m, size_t count, const std::vector<size_t>& extents) {
        const Mover& mover = design.movers[m];
        const int lead = mover.pieces.empty() ? -1 : mover.pieces[0].tensor;
        const size_t extent = lead < 0 ? 1 : extents[lead], rows = lead < 0 ? 1 : design.tensors[lead].rows;
        const size_t blocks = (extent + rows - 1) / rows, each = blocks + bool(mover.header.size);
        char* data = reserve(m, count * each);
        if (!mover.inward) return;
        std::memset(data, 0, memory[m].bytes);
        if (!mover.header.size) return;
        uint32_t header[2] = {uint32_t(blocks), uint32_t((extent + rows - 1) % rows + 1)};
        for (uint32_t& word : header) word = holds_floats(design.tensors[lead].type) ? same_bits<uint32_t>(float(word)) : word;
        const size_t bytes = bytes_of(mover.type);
        for (size_t n = 0; n < count; ++n, data += each * mover.cells * bytes) {
            for (size_t k = 0; k < mover.header.size; ++k) {
                std::memcpy(data + tables[mover.header.first + k] * bytes, reinterpret_cast<char*>(header) + k * bytes, bytes);
            }
        }
    }
};

Host::Host(const Description& design, const uint32_t* tables, const std::string& xclbin, unsigned device)
    : board_(new Board(design, tables, timeout, xclbin, device)) {}

Host::~Host() = default;

float Host::call(const std::vector<const void*>& given, const std::vector<void*>& taken, size_t count,
                 const std::vector<size_t>& lengths, int mode, float rate) {
    Board& board = *board_;
    const Description& design = board.design;
    require(count <= (design.trains ? kLargestBatch : kMostBytes), "there are too many invocations for one call");
    require(count || !(mode & TRAIN), "there are no samples to train on");
    require(std::isfinite(rate), "the learning rate must be finite");
    if (!count) return 0;
    std::vector<void*> data(design.tensors.size());
    std::vector<size_t> extents;
    for (size_t n = 0; n < given.size(); ++n) data[n] = const_cast<void*>(given[n]);
    std::copy(taken.begin(), taken.end(), data.begin() + design.inputs + design.labels);
    for (const Tensor& tensor : design.tensors) {
        const size_t n = extents.size(), extent = tensor.length < 0 ? tensor.extent : lengths[tensor.length];
        require(extent <= tensor.extent, std::string(tensor.name) + " is longer than the design allows");
        require(n >= given.size() || data[n] || !extent, std::string(tensor.name) + " is null");
        extents.push_back(extent);
    }
    board.rest();
    for (size_t m = 0; m < design.data_movers; ++m) {
        const Mover& mover = design.movers[m];
        board.lay_out(m, !mover.modes || mover.modes & mode ? count : 0, extents);
        if (mover.inward) board.copy(m, data, count, extents);
    }
    const float* reply = design.trains ? board.command(mode, count, rate) : (board.launch(0, count, 0), nullptr);
    for (size_t m = 0; m < design.data_movers; ++m) {
        if (!design.movers[m].inward) board.copy(m, data, count, extents);
    }
    return mode & TRAIN ? *reply : 0;
}

void Host::set_params(const std::vector<const void*>& values) {
    Board& board = *board_;
    std::vector<bool> changed;
    for (const Slot& slot : board.design.slots) {
        changed.push_back(std::any_of(slot.params.begin(), slot.params.end(), [&](int n) { return values[n]; }));
    }
    if (board.changes(changed, true)) board.read_back();  // the other weights stay as they have been trained
    for (size_t n = 0; n < values.size(); ++n) {
        const Param& param = board.design.params[n];
        with_type(param.type, [&](auto word) {
            if (values[n]) std::copy_n(static_cast<const decltype(word)*>(values[n]), param.words, &board.numbers[param.first]);
        });
    }
    board.load(changed);
}

void Host::get_params(const std::vector<void*>& values) {
    Board& board = *board_;
    board.read_back();
    for (size_t n = 0; n < values.size(); ++n) {
        const Param& param = board.design.params[n];
        if (values[n]) std::copy_n(&board.numbers[param.first], param.words, static_cast<float*>(values[n]));
    }
}

void Host::pace(int burst, int period) {
    const int tick = board_->design.tick;
    require(burst >= 0 && (!burst || period >= tick), "a burst cannot be negative, nor a period below " + std::to_string(tick) + " cycles");
    board_->burst = burst;
    board_->period = burst ? period : 0;
}

void Host::save_stamps(const std::string& path) const {
    const Board& board = *board_;
    const size_t count = board.stamped.count;
    require(count, "there are no stamps before the first call");
    Npz file;
    const std::string metadata = board.design.metadata;
    file.add("metadata", "|S" + std::to_string(metadata.size()), "", metadata);
    file.add("pace", "<i8", "2,", Npz::number(board.stamped.burst, 8) + Npz::number(board.stamped.period, 8));
    for (size_t m = 0; m < board.times.size(); ++m) {
        const Mover& mover = board.design.movers[m];
        const size_t each = board.stamped.records[m] / count, ports = mover.ports.size();
        for (size_t p = 0; each && p < ports; ++p) {
            std::string stamps;
            for (size_t n = 0; n < count; ++n) {
                stamps.append(board.times[m].data + 16 * (n * each * ports + p), 8);
                stamps.append(board.times[m].data + 16 * ((n * each + each - 1) * ports + p) + 8, 8);
            }
            file.add(std::string(mover.inward ? "in/" : "out/") + mover.ports[p], "<i8", std::to_string(count) + ", 2", stamps);
        }
    }
    file.save(path);
}

}  // namespace dfc
