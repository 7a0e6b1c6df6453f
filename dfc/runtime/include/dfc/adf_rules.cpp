// The rules of the VC1902's array (AMD AM009, UG1079), written apart from the placer so that they check it.
#include "adf_model.h"

namespace dfc::emu {

namespace {

constexpr int kColumns = 50, kRows = 8, kFirstPortColumn = 6, kLastPortColumn = 44;
constexpr int kMemoryBytes = 32768, kSyncBytes = 32, kLocks = 16, kDmaChannels = 2, kCoreStreams = 2;
constexpr int kSwitchFifoWords = 32;

struct Region {
    int start, end;
    const char* owner;
};

struct TileUse {
    const Node* kernel;
    List<Region> regions;
    int locks, dmas[2];
};

TileUse tiles[kColumns][kRows];
int plio_channels[kColumns][2], wide_inputs[kColumns];

TileUse& tile_at(const Location& at, const char* owner) {
    if (at.column < 0 || at.column >= kColumns || at.row < 0 || at.row >= kRows) {
        fail("%s lies at (%d, %d), outside the array", owner, at.column, at.row);
    }
    return tiles[at.column][at.row];
}

int east_on_even_rows(const Location& at) { return at.row % 2 ? -1 : 1; }

bool reaches(const Location& core, const Location& memory) {
    const int east = memory.column - core.column, north = memory.row - core.row;
    return north ? east == 0 && north * north == 1 : east == 0 || east == -east_on_even_rows(core);
}

void occupy(const Location& at, int bytes, const char* owner) {
    TileUse& tile = tile_at(at, owner);
    if (at.offset % 16) fail("%s has data at 0x%x, which is not aligned to 16 bytes", owner, at.offset);
    if (at.offset < 0 || at.offset + bytes > kMemoryBytes) {
        fail("the memory of tile (%d, %d) is overfull: %s needs bytes %d to %d of its %d", at.column, at.row, owner,
             at.offset, at.offset + bytes, kMemoryBytes);
    }
    for (const Region& other : tile.regions) {
        if (at.offset < other.end && other.start < at.offset + bytes) {
            fail("data of %s and of %s overlap at 0x%x in tile (%d, %d)", owner, other.owner, at.offset, at.column, at.row);
        }
    }
    tile.regions.push_back({at.offset, at.offset + bytes, owner});
}

void place(const Node* kernel, const Locations& locations, size_t copies, int bytes, bool occupies = true) {
    if (locations.at.size() != copies) fail("%s has data without its %zu location(s)", kernel->name, copies);
    for (const Location& at : locations.at) {
        if (!reaches(kernel->tile.at[0], at)) fail("%s cannot reach the memory of tile (%d, %d)", kernel->name, at.column, at.row);
        if (occupies) occupy(at, bytes, kernel->name);
    }
}

void use(const Location& at, const char* owner, int locks, int dmas_in, int dmas_out) {
    TileUse& tile = tile_at(at, owner);
    if ((tile.locks += locks) > kLocks) fail("tile (%d, %d) needs more than its %d locks", at.column, at.row, kLocks);
    if ((tile.dmas[0] += dmas_in) > kDmaChannels || (tile.dmas[1] += dmas_out) > kDmaChannels) {
        fail("tile (%d, %d) needs more than its %d DMA channels in one direction", at.column, at.row, kDmaChannels);
    }
}

void check_buffer(const Port* port) {
    const Node* kernel = port->node;
    if (!port->words || port->words % 4) fail("a buffer of %s needs dimensions of a multiple of 16 bytes", kernel->name);
    const bool shared = shares_buffer(*port->nets[0]), counted = !shared || port->writes;
    place(kernel, port->locations, 2, 4 * port->words, counted);
    const Location &ping = port->locations.at[0], &pong = port->locations.at[1];
    if (ping.column != pong.column || ping.row != pong.row) fail("a buffer of %s spans two tiles", kernel->name);
    use(ping, kernel->name, 2 * counted, !shared && !port->writes, !shared && port->writes);
}

void check_kernel(const Node* kernel) {
    if (!kernel->source || kernel->ratio <= 0) fail("%s needs a source and a runtime ratio", kernel->name);
    TileUse& tile = tile_at(kernel->tile.at[0], kernel->name);
    if (tile.kernel) fail("%s and %s are on one core", kernel->name, tile.kernel->name);
    tile.kernel = kernel;
    place(kernel, kernel->stack, 1, kernel->stack_bytes + kernel->heap_bytes + kSyncBytes);
    for (size_t n = 0; n < kernel->param.size(); ++n) place(kernel, kernel->param[n]->locations, 1, 4 * kernel->param[n]->words);
    int streams[2] = {}, cascades[2] = {};
    for (const Port* port : kernel->arguments) {
        if (port->kind == Kind::kStream && ++streams[port->writes] > kCoreStreams) {
            fail("%s has more than %d streams in one direction", kernel->name, kCoreStreams);
        }
        if (port->kind == Kind::kCascade && (++cascades[port->writes] > 1 || port->nets.size() > 1)) {
            fail("%s has more than one cascade in one direction", kernel->name);
        }
        if (port->kind == Kind::kBuffer) check_buffer(port);
        if (port->kind == Kind::kParameter) {
            if (!port->async) fail("a run-time parameter of %s must be async", kernel->name);
            place(kernel, port->locations, 2 - port->single, 4 * port->words + 4);
            use(port->locations.at[0], kernel->name, 2 - port->single, 0, 0);
        }
    }
}

void check_plio(const Node* plio) {
    const int column = plio->tile.at[0].column, inward = plio->in.empty();
    if (column < kFirstPortColumn || column > kLastPortColumn) fail("column %d, of %s, has no PL interface", column, plio->name);
    // Of 64-bit channels, a column has six out, and six in that have registers, among which are two aligned pairs.
    const bool wide = plio->plio_bits > 64;
    if ((plio_channels[column][inward] += 1 + wide) > 6 || (wide_inputs[column] += wide && inward) > 2) {
        fail("column %d has too many ports in one direction", column);
    }
    for (const Net* net : plio->arguments[0]->nets) {
        if (net->to->kind != plio->arguments[0]->nets[0]->to->kind) fail("%s feeds both streams and buffers", plio->name);
    }
}

void check_net(const Net* net) {
    if ((net->from->kind == Kind::kCascade) != (net->to->kind == Kind::kCascade)) fail("%s joins a cascade to another kind", net->name);
    if (net->from->kind == Kind::kCascade) {
        const Location &a = net->from->node->tile.at[0], &b = net->to->node->tile.at[0];
        if (b.row != a.row || b.column != a.column + east_on_even_rows(a)) {
            fail("%s is an illegal cascade: from (%d, %d) it can only go to (%d, %d), not to (%d, %d)", net->name, a.column,
                 a.row, a.column + east_on_even_rows(a), a.row, b.column, b.row);
        }
    }
    if (net->fifo_depth > kSwitchFifoWords) {
        if (net->to->node->role == Node::kPlio) fail("%s needs a DMA FIFO, which drops TLAST", net->name);
        if (net->fifo.at.empty() || net->fifo.at[0].words < net->fifo_depth) fail("%s needs a place for its FIFO", net->name);
        occupy(net->fifo.at[0], 4 * net->fifo.at[0].words, net->name);
        use(net->fifo.at[0], net->name, 0, 1, 1);
    }
}

}  // namespace

bool shares_buffer(const Net& net) {
    const auto &a = net.from->locations.at, &b = net.to->locations.at;
    return net.from->kind == Kind::kBuffer && net.to->kind == Kind::kBuffer && !a.empty() && !b.empty() &&
           a[0].column == b[0].column && a[0].row == b[0].row && a[0].offset == b[0].offset;
}

void check_rules() {
    for (const Node* node : model().nodes) {
        if (node->role != Node::kGraphPort && node->tile.at.empty()) fail("%s has no location", node->name);
        for (const Port* port : node->arguments) {
            if (port->nets.empty()) fail("a port of %s is not connected", node->name);
            if (!port->writes && port->nets.size() > 1) fail("an input of %s has several sources", node->name);
        }
    }
    for (const Net* net : model().nets) check_net(net);
    for (const Node* node : model().nodes) {
        if (node->role == Node::kKernel) check_kernel(node);
        if (node->role == Node::kPlio) check_plio(node);
    }
}

}  // namespace dfc::emu
