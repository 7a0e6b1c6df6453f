#ifndef DFC_TOP_H
#define DFC_TOP_H

#include "dfc_hls.h"

// Runs `count` invocations.
// An integer q on a port stands for (q - zero) * scale. dfc.json has the format of each tensor.
void dfc_top(
    hls::stream<dfc::axis<1, int8_t>>& in_x,  // 4 x 1 int8 in each invocation
    hls::stream<dfc::axis<1, int8_t>>& out_y,  // 2 x 1 int8 in each invocation
    int count);

#endif
