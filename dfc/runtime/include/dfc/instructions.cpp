// The instructions that the kernels of a quick build call.
#include "intrinsics.h"

namespace dfc::emu::called {

v8float operand_x(LowHalf x, int start, unsigned offsets) { return emu::operand_x(x, start, offsets); }
v8float operand_x(const v16float& x, int start, unsigned offsets) { return emu::operand_x(x, start, offsets); }

v8float product(LowHalf x, int xstart, unsigned xoffs, v8float z, int zstart, unsigned zoffs) {
    return operand_x(x, xstart, xoffs) * select<8>(z, z, 8, zstart, zoffs);
}

v8float product(const v16float& x, int xstart, unsigned xoffs, v8float z, int zstart, unsigned zoffs) {
    return operand_x(x, xstart, xoffs) * select<8>(z, z, 8, zstart, zoffs);
}

v8float larger(v8float acc, v8float x) { return emu::larger(acc, x); }
v8float smaller(v8float acc, v8float x) { return emu::smaller(acc, x); }

}  // namespace dfc::emu::called
