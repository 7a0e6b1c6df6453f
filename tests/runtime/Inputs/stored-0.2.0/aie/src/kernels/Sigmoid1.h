#pragma once

#include <adf.h>

class Sigmoid1 {
public:
    Sigmoid1(float (&literals)[88], float (&literals_2)[8]);

    void run(input_stream<float>* in0, output_stream<float>* out0);

    static void registerKernelClass() {
        REGISTER_FUNCTION(Sigmoid1::run);
        REGISTER_PARAMETER(literals_);
        REGISTER_PARAMETER(literals_2_);
    }

private:
    float (&literals_)[88];
    float (&literals_2_)[8];
};
