#pragma once

#include <adf.h>

class SoftmaxSum3 {
public:
    SoftmaxSum3(float (&literals)[16]);

    void run(input_stream<float>* in0, output_stream<float>* out0);

    static void registerKernelClass() {
        REGISTER_FUNCTION(SoftmaxSum3::run);
        REGISTER_PARAMETER(literals_);
    }

private:
    float (&literals_)[16];
};
