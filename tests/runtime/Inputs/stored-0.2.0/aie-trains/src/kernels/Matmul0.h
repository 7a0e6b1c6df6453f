#pragma once

#include <adf.h>

class Matmul0 {
public:
    Matmul0(float (&result)[8], float (&result_2)[8], float (&total_loss)[8], float (&total_d_w)[32], float (&param_mask_x)[8], float (&param_mask_y)[8], float (&param_w)[32], float (&factor)[8], float (&command)[8], float (&literals)[16], float (&literals_2)[8]);

    void run(input_stream<float>* in0, adf::input_async_buffer<float>& in1, input_stream<float>* in2, output_stream<float>* out0, output_stream<float>* out1);

    static void registerKernelClass() {
        REGISTER_FUNCTION(Matmul0::run);
        REGISTER_PARAMETER(result_);
        REGISTER_PARAMETER(result_2_);
        REGISTER_PARAMETER(total_loss_);
        REGISTER_PARAMETER(total_d_w_);
        REGISTER_PARAMETER(param_mask_x_);
        REGISTER_PARAMETER(param_mask_y_);
        REGISTER_PARAMETER(param_w_);
        REGISTER_PARAMETER(factor_);
        REGISTER_PARAMETER(command_);
        REGISTER_PARAMETER(literals_);
        REGISTER_PARAMETER(literals_2_);
    }

private:
    float (&result_)[8];
    float (&result_2_)[8];
    float (&total_loss_)[8];
    float (&total_d_w_)[32];
    float (&param_mask_x_)[8];
    float (&param_mask_y_)[8];
    float (&param_w_)[32];
    float (&factor_)[8];
    float (&command_)[8];
    float (&literals_)[16];
    float (&literals_2_)[8];
};
