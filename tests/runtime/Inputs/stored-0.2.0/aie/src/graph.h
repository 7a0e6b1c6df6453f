#pragma once

#include <adf.h>

#include <cmath>
#include <vector>

#include "kernels/Matmul0.h"
#include "kernels/Sigmoid1.h"
#include "kernels/SoftmaxExp2.h"
#include "kernels/SoftmaxSum3.h"

class Design : public adf::graph {
public:
    adf::input_plio in_x;
    adf::output_plio out_y;
    adf::output_plio out_z;
    adf::input_port params[1];  // the slots in dfc.json

    Design() {
        using namespace adf;

        // line 4
        const std::vector<float> matmul0_literals{
#include "weights/matmul0_literals.inc"
        };
        matmul0 = kernel::create_object<Matmul0>(std::vector<float>(8), matmul0_literals);
        source(matmul0) = "kernels/Matmul0.cc";
        runtime<ratio>(matmul0) = 1.0;
        stack_size(matmul0) = 1024;
        heap_size(matmul0) = 1024;
        location<kernel>(matmul0) = tile(25, 0);
        location<stack>(matmul0) = address(25, 0, 0x0000);
        location<parameter>(matmul0.param[0]) = address(25, 0, 0x6000);
        location<parameter>(matmul0.param[1]) = address(25, 0, 0x2000);
        connect<parameter>(params[0], async(matmul0.in[1]));
        single_buffer(matmul0.in[1]);
        location<buffer>(matmul0.in[1]) = address(25, 0, 0x4000);

        // line 6
        const std::vector<float> sigmoid1_literals{
#include "weights/sigmoid1_literals.inc"
        };
        const std::vector<float> sigmoid1_literals_2{
#include "weights/sigmoid1_literals_2.inc"
        };
        sigmoid1 = kernel::create_object<Sigmoid1>(sigmoid1_literals, sigmoid1_literals_2);
        source(sigmoid1) = "kernels/Sigmoid1.cc";
        runtime<ratio>(sigmoid1) = 1.0;
        stack_size(sigmoid1) = 1024;
        heap_size(sigmoid1) = 1024;
        location<kernel>(sigmoid1) = tile(24, 0);
        location<stack>(sigmoid1) = address(24, 0, 0x0000);
        location<parameter>(sigmoid1.param[0]) = address(24, 0, 0x2000);
        location<parameter>(sigmoid1.param[1]) = address(24, 0, 0x4000);

        // line 6
        const std::vector<float> softmax_exp2_literals{
#include "weights/softmax_exp2_literals.inc"
        };
        softmax_exp2 = kernel::create_object<SoftmaxExp2>(softmax_exp2_literals);
        source(softmax_exp2) = "kernels/SoftmaxExp2.cc";
        runtime<ratio>(softmax_exp2) = 1.0;
        stack_size(softmax_exp2) = 1024;
        heap_size(softmax_exp2) = 1024;
        location<kernel>(softmax_exp2) = tile(23, 0);
        location<stack>(softmax_exp2) = address(23, 0, 0x0000);
        location<parameter>(softmax_exp2.param[0]) = address(23, 0, 0x2000);

        // line 6
        const std::vector<float> softmax_sum3_literals{
#include "weights/softmax_sum3_literals.inc"
        };
        softmax_sum3 = kernel::create_object<SoftmaxSum3>(softmax_sum3_literals);
        source(softmax_sum3) = "kernels/SoftmaxSum3.cc";
        runtime<ratio>(softmax_sum3) = 1.0;
        stack_size(softmax_sum3) = 1024;
        heap_size(softmax_sum3) = 1024;
        location<kernel>(softmax_sum3) = tile(22, 0);
        location<stack>(softmax_sum3) = address(22, 0, 0x0000);
        location<parameter>(softmax_sum3.param[0]) = address(22, 0, 0x2000);

        in_x = input_plio::create("in_x", plio_128_bits, "data/in_x.txt");
        location<PLIO>(in_x) = shim(24);
        connect<stream>(in_x.out[0], matmul0.in[0]);
        connect<stream>(in_x.out[0], sigmoid1.in[0]);
        out_y = output_plio::create("out_y", plio_128_bits, "data/out_y.txt");
        location<PLIO>(out_y) = shim(25);
        connect<stream>(matmul0.out[0], out_y.in[0]);
        connect<stream>(sigmoid1.out[0], softmax_exp2.in[0]);
        connect<stream>(softmax_exp2.out[0], softmax_sum3.in[0]);
        out_z = output_plio::create("out_z", plio_128_bits, "data/out_z.txt");
        location<PLIO>(out_z) = shim(22);
        connect<stream>(softmax_sum3.out[0], out_z.in[0]);
    }

private:
    adf::kernel matmul0;
    adf::kernel sigmoid1;
    adf::kernel softmax_exp2;
    adf::kernel softmax_sum3;
};
