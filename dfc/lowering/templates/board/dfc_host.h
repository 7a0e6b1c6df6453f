// The part of the host library that all designs share. design.h has the calls.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace dfc {

// Words of design.bin.
struct Table {
    size_t first, size;
};

// An integer q from `low` to `high` stands for (q - zero) * scale. Each table has one float, or one for each word.
struct Format {
    const char* rounding;  // empty if the port carries the values themselves
    int32_t low, high;
    Table scale, zero;
};

// It is `extent` rows of `columns` words, of which a record holds `rows`.
struct Tensor {
    const char *name, *type;
    std::vector<int> shape;
    int length;  // if not -1: which run-time length gives its extent, up to `extent`
    size_t extent, columns, rows;
    Format format;
};

// Each run is a first cell of the record, a first word of the tensor, and a count.
struct Piece {
    int tensor;
    Table runs;
};

struct Mover {
    bool inward;
    const char* type;  // of a cell
    size_t cells;      // in a record
    int modes;         // if not 0, it works only in these
    Table header;      // if a record with the length goes first: the cells of its two words
    std::vector<const char*> ports;
    std::vector<Piece> pieces;
};

// The slots are computed in one array of numbers. These give some of them their first values.
struct Constant {
    size_t first;
    bool integer;
    Table values;
};

// At an index of its step's extents, its place is first + places[index . strides]; without places, the sum.
struct Operand {
    size_t first;
    Table places;
    std::vector<size_t> strides;
};

struct Step {
    const char* function;
    bool integer;
    size_t first;  // of its results
    std::vector<size_t> extents;
    size_t terms;  // if not 0, the function folds each run of this many values
    std::vector<Operand> operands;
};

struct Param {
    const char *name, *type;
    std::vector<int> shape;
    size_t first, words;
    bool trained;
};

// An array on the device: the place of each of its words among the numbers, and the params that it depends on.
struct Slot {
    Table places;
    std::vector<int> params;
    bool weights;                // in a design that trains; otherwise it holds settings
    const char *port, *version;  // of a graph
};

struct Description {
    const char *graph, *kernel;  // what the host starts besides the movers; either may be empty
    int first_argument;          // of that kernel, after its streams
    bool trains;
    int tick;  // with --instrument: cycles of the design in one of the movers'
    const char* metadata;
    int inputs, labels, outputs;  // the tensors are in this order, and then come the layers
    std::vector<Tensor> tensors;
    std::vector<Mover> movers;
    size_t data_movers;  // any others carry params, or commands and replies
    size_t numbers;
    std::vector<Constant> constants;
    std::vector<Step> steps;
    std::vector<Param> params;
    std::vector<Slot> slots;
};

enum Mode { LOAD_SETTINGS = 1, LOAD_WEIGHTS = 2, LAYERS = 4, TRAIN = 8, SAVE_WEIGHTS = 16 };

// Bad arguments throw std::invalid_argument, and a device that fails or times out std::runtime_error.
class Host {
public:
    std::chrono::milliseconds timeout{60000};

    Host(const Host&) = delete;
    ~Host();

protected:
    Host(const Description& design, const uint32_t* tables, const std::string& xclbin, unsigned device);

    // `given` has the inputs and then any labels, and `taken` the outputs and then any layers. It returns the loss.
    float call(const std::vector<const void*>& given, const std::vector<void*>& taken, size_t count,
               const std::vector<size_t>& lengths = {}, int mode = 0, float rate = 0);
    // One pointer for each param; a null one is passed over.
    void set_params(const std::vector<const void*>& values);
    void get_params(const std::vector<void*>& values);

    // From now on the source gives `burst` values every `period` cycles of the design. A burst of 0 is full rate.
    void pace(int burst, int period);
    // Those of the last call that had data, for `dfc report`.
    void save_stamps(const std::string& path) const;

private:
    struct Board;
    std::unique_ptr<Board> board_;
};

}  // namespace dfc
