#pragma once

#include <adf.h>

#include <cmath>
#include <vector>

#include "kernels/Matmul0.h"

class Design : public adf::graph {
public:
    adf::input_plio in_x;
    adf::output_plio out_y;
    adf::input_port params[1];  // the slots in dfc.json

    Design() {
        using namespace adf;

        // line 4
        matmul0 = kernel::create_object<Matmul0>(
            std::vector<float>(8),
            std::vector<float>{
#include "weights/matmul0_literals.inc"
            });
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

        in_x = input_plio::create("in_x", plio_128_bits, "data/in_x.txt");
        location<PLIO>(in_x) = shim(25);
        connect<stream>(in_x.out[0], matmul0.in[0]);
        out_y = output_plio::create("out_y", plio_128_bits, "data/out_y.txt");
        location<PLIO>(out_y) = shim(25);
        connect<stream>(matmul0.out[0], out_y.in[0]);
    }

private:
    adf::kernel matmul0;
};
