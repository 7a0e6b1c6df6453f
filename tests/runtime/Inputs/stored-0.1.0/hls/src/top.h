#ifndef DFC_TOP_H
#define DFC_TOP_H

#include "dfc_hls.h"

// Runs `count` invocations.
// If `load` is not 0, it first reads `params`: for each slot in dfc.json, either a 0, or a 1 and the slot's words.
void dfc_top(
    hls::stream<dfc::axis<1>>& in_x,  // 4 x 1 float32 in each invocation
    hls::stream<dfc::axis<1>>& out_y,  // 2 x 1 float32 in each invocation
    hls::stream<dfc::axis<1>>& params,
    int load,
    int count);

#endif
