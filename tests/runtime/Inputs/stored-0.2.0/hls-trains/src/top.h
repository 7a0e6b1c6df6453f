#ifndef DFC_TOP_H
#define DFC_TOP_H

#include "dfc_training.h"

// Runs `count` invocations.
// `mode` is 0 to infer, or any dfc::Mode flags. With TRAIN they are one batch, which ends in an update by `rate` and
// gives its mean `loss`. `memory` holds the params to load or save, as the `image` in dfc.json lays them out.
void dfc_top(
    hls::stream<dfc::axis<1>>& in_x,  // 4 x 1 float32 in each invocation
    hls::stream<dfc::axis<1>>& in_y,  // 2 x 1 float32 in each invocation, in mode TRAIN
    hls::stream<dfc::axis<1>>& out_y,  // 2 x 1 float32 in each invocation
    dfc::burst* memory,
    int mode,
    float rate,
    float* loss,
    int count);

#endif
