#include "graph.h"

Design design;

#if defined(__AIESIM__) || defined(__X86SIM__) || defined(DFC_EMULATOR)
// The kernels do not start until each run-time parameter has a value.
static void load_default_params() {
    static const float slot0[32] = {
#include "weights/params0.inc"
    };
    design.update(design.params[0], slot0, 32);
}
#endif

#if defined(__AIESIM__) || defined(__X86SIM__)
int main() {
    design.init();
    load_default_params();
    design.run(4);
    design.end();
    return 0;
}
#endif
