#pragma once

#include <adf.h>

class A {
public:
    A(int32 (&carried)[8], int32 (&constants)[8]);

    void run(input_window<int32>* in0, output_stream<int32>* out0);

    static void registerKernelClass() {
        REGISTER_FUNCTION(A::run);
        REGISTER_PARAMETER(carried_);
        REGISTER_PARAMETER(constants_);
    }

private:
    int32 (&carried_)[8];
    int32 (&constants_)[8];
};
