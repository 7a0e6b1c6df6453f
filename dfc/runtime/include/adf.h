// The part of ADF that dfc emits. Constructing a graph records it; dfc/adf_graph.cpp checks and runs it.
#pragma once

#include <string.h>

#include <type_traits>
#include <utility>

#include "dfc/adf_model.h"
#include "dfc/integer_intrinsics.h"

#define DFC_ENTRY_POINT dfc::emu::Uncounted uncounted

#define DFC_PORT_TYPE(type, port_kind, direction)                          \
    template <typename T>                                                  \
    struct type {                                                          \
        static constexpr dfc::emu::Kind kind = dfc::emu::Kind::port_kind;  \
        static constexpr bool writes = direction;                          \
        using Element = T;                                                 \
        dfc::emu::Port* port;                                              \
        void acquire() { port->acquire(); }                                \
        void release() { port->release(); }                                \
        T* data() { return reinterpret_cast<T*>(port->data); }             \
    }

DFC_PORT_TYPE(input_stream, kStream, false);
DFC_PORT_TYPE(output_stream, kStream, true);
DFC_PORT_TYPE(input_cascade, kCascade, false);
DFC_PORT_TYPE(output_cascade, kCascade, true);

inline v8float readincr_v8(input_cascade<float>* in) {
    v8float v;
    in->port->read(&v, 8);
    return v;
}

inline void writeincr(output_cascade<float>* out, v8float v) { out->port->write(&v, 8, false); }

#include "dfc/adf_2022.h"

namespace dfc::emu {

// How each kind of argument of a kernel's function becomes a port, and is passed.
template <typename T>
struct Argument {
    using Handle = std::remove_pointer_t<std::remove_reference_t<T>>;
    Handle handle;

    Argument(Port* port) { handle.port = port; }
    static void declare(Node* node) {
        add_port(node, Handle::kind, Handle::writes, 0, std::is_integral_v<typename Handle::Element>);
    }
    operator Handle*() { return &handle; }
    operator Handle&() { return handle; }
};

template <size_t N>
struct Argument<const float (&)[N]> {
    using Array = const float[N];
    Port* port;

    static void declare(Node* node) { add_port(node, Kind::kParameter, false, N); }
    operator Array&() { return *reinterpret_cast<Array*>(port->data); }
};

template <>
struct Argument<int32> {
    Port* port;

    static void declare(Node* node) { add_port(node, Kind::kParameter, false, 1); }
    operator int32() { return *port->data; }
};

inline Node* registering;

template <typename... Parameters, typename Class>
std::index_sequence_for<Parameters...> positions(void (Class::*)(Parameters...));

template <auto FUNCTION, typename = decltype(positions(FUNCTION))>
struct Function;

template <typename Class, typename... Parameters, void (Class::*FUNCTION)(Parameters...), size_t... N>
struct Function<FUNCTION, std::index_sequence<N...>> {
    static void call(void* object, Port** ports) { (static_cast<Class*>(object)->*FUNCTION)(Argument<Parameters>{ports[N]}...); }

    static void declare(const char* name) {
        (Argument<Parameters>::declare(registering), ...);
        registering->name = name;
        registering->call = call;
    }
};

// A constructor's array argument, which must be given exactly its number of values.
template <typename T>
struct Initialiser {
    Port* port;

    template <size_t N>
    using Array = T[N];

    template <size_t N>
    operator Array<N>&() const {
        if (N != port->words) fail("%s gets %zu values for an array of %zu", port->node->name, port->words, N);
        return *reinterpret_cast<Array<N>*>(port->data);
    }
};

template <typename Vector>
Initialiser<typename Vector::value_type> initialiser(Node* node, size_t index, const Vector& values) {
    Port* port = &declared(node->param.first[index]);
    memcpy(port->data, values.data(), 4 * (values.size() < port->words ? values.size() : port->words));
    port->words = values.size();
    return {port};
}

// Plain pointers, since each call in the constructor of a large graph adds to the time to compile it.
struct Handle {
    Node* node = nullptr;
    Port *in = nullptr, *out = nullptr, *param = nullptr;

    void bind(Node* to) { *this = {to, to->in.first, to->out.first, to->param.first}; }
};

}  // namespace dfc::emu

#define REGISTER_FUNCTION(function) dfc::emu::Function<&function>::declare(#function)
#define REGISTER_PARAMETER(member) \
    dfc::emu::add_port(dfc::emu::registering, dfc::emu::Kind::kArray, false, sizeof(member) / 4)

namespace adf {

using dfc::emu::Location;
using dfc::emu::Locations;
using dfc::emu::Port;

DFC_PORT_TYPE(input_async_buffer, kBuffer, false);
DFC_PORT_TYPE(output_async_buffer, kBuffer, true);

struct stream { static constexpr int kind = int(dfc::emu::Kind::kStream); };
struct cascade { static constexpr int kind = int(dfc::emu::Kind::kCascade); };
struct parameter { static constexpr int kind = int(dfc::emu::Kind::kParameter); };
struct inferred { static constexpr int kind = -1; };
template <unsigned BYTES>
struct window;
struct buffer;
struct stack;
struct fifo;
struct ratio;
struct PLIO;

enum plio_type { plio_32_bits = 32, plio_64_bits = 64, plio_128_bits = 128 };
enum tile_type { aie_tile };
enum return_code { ok };

struct kernel : dfc::emu::Handle {
    template <typename Class, typename... Values>
    static kernel create_object(const Values&... values) {
        kernel result;
        result.bind(dfc::emu::registering = dfc::emu::add_node(dfc::emu::Node::kKernel, ""));
        Class::registerKernelClass();
        size_t index = 0;
        result.node->object = new Class{dfc::emu::initialiser(result.node, index++, values)...};
        return result;
    }
};

template <bool INWARD>
struct plio : dfc::emu::Handle {
    static plio create(const char* name, plio_type bits, const char* file) {
        plio result;
        result.bind(dfc::emu::add_node(dfc::emu::Node::kPlio, name));
        result.node->source = file;
        result.node->plio_bits = bits;
        dfc::emu::add_port(result.node, dfc::emu::Kind::kStream, INWARD, 0);
        return result;
    }
};

using input_plio = plio<true>;
using output_plio = plio<false>;

struct input_port {
    Port* port = add_port(add_node(dfc::emu::Node::kGraphPort, "the host"), dfc::emu::Kind::kParameter, true, 0);
    operator Port&() const { return *port; }
};

template <typename Type = inferred>
struct connect {
    dfc::emu::Net* net;
    connect(Port& from, Port& to) : net(dfc::emu::add_net(&from, &to, Type::kind)) {}
};

template <unsigned BYTES>
struct connect<window<BYTES>> : connect<> {
    connect(Port& from, Port& to) : connect<>(from, to) {
        from.dimensions = {BYTES / 4};
        to.dimensions = {BYTES / 4};
    }
};

inline Location tile(int column, int row) { return {column, row}; }
inline Location shim(int column) { return {column, -1}; }
inline Location address(int column, int row, int offset) { return {column, row, offset}; }
inline Location dma_fifo(tile_type, int column, int row, int offset, int words) { return {column, row, offset, words}; }

template <typename What>
Locations& location(const dfc::emu::Handle& handle) {
    return std::is_same_v<What, stack> ? handle.node->stack : handle.node->tile;
}

template <typename What>
Locations& location(Port& port) { return declared(port).locations; }

template <typename What>
Locations& location(connect<stream>& net) { return net.net->fifo; }

template <typename What>
double& runtime(kernel& k) { return k.node->ratio; }

// The graph's members name its kernels in messages and statistics.
inline const char*& named_source(kernel& k, const char* name) {
    k.node->name = name;
    return k.node->source;
}
#define source(k) named_source(k, #k)

inline int& stack_size(kernel& k) { return k.node->stack_bytes; }
inline int& heap_size(kernel& k) { return k.node->heap_bytes; }
inline int& fifo_depth(connect<stream>& net) { return net.net->fifo_depth; }
inline dfc::emu::List<unsigned>& dimensions(Port& port) { return declared(port).dimensions; }
inline void single_buffer(Port& port) { port.single = true; }
inline Port& async(Port& port) { return port.async = true, port; }

class graph {
public:
    return_code init() { return dfc::emu::start_graph(), ok; }
    return_code update(input_port& to, const float* values, size_t count) { return set_parameter(to.port, values, count), ok; }
    return_code update(input_port& to, int32 value) { return set_parameter(to.port, &value, 1), ok; }
    // As x86simulator does: from the PLIO data files, to files under x86simulator_output/.
    return_code run(int iterations);
    return_code wait() { return ok; }
    return_code end() { return ok; }
};

}  // namespace adf
