#pragma once

#include <adf.h>

class S {
public:
    S(int32 (&result)[8], int32 (&constants)[8]);

    void run(input_window<int32>* in0, output_window<int32>* out0);

    static void registerKernelClass() {
        REGISTER_FUNCTION(S::run);
        REGISTER_PARAMETER(result_);
        REGISTER_PARAMETER(constants_);
    }

private:
    int32 (&result_)[8];
    int32 (&constants_)[8];
};
