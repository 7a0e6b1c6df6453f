#pragma once

#include <adf.h>

class Matmul0 {
public:
    Matmul0(float (&state)[8], float (&literals)[80]);

    void run(input_stream<float>* in0, output_stream<float>* out0, const float (&weights_)[32]);

    static void registerKernelClass() {
        REGISTER_FUNCTION(Matmul0::run);
        REGISTER_PARAMETER(state_);
        REGISTER_PARAMETER(literals_);
    }

private:
    float (&state_)[8];
    float (&literals_)[80];
};
