#include "graph.h"

Design design;

#if defined(__AIESIM__) || defined(__X86SIM__)
int main() {
    design.init();
    design.run(2);
    design.end();
    return 0;
}
#endif
