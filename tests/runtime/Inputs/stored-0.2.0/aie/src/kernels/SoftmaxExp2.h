#pragma once

#include <adf.h>

class SoftmaxExp2 {
public:
    SoftmaxExp2(float (&literals)[112]);

    void run(input_stream<float>* in0, output_stream<float>* out0);

    static void registerKernelClass() {
        REGISTER_FUNCTION(SoftmaxExp2::run);
        REGISTER_PARAMETER(literals_);
    }

private:
    float (&literals_)[112];
};
