#pragma once

#include <adf.h>

#include <cmath>
#include <vector>

#include "kernels/Matmul0.h"

class Design : public adf::graph {
public:
    adf::input_plio in_x;
    adf::input_plio in_y;
    adf::output_plio out_y;
    adf::input_plio commands;  // one for each iteration, and any params that it loads
    adf::output_plio replies;  // the loss, any weights that it saves, and the command again

    Design() {
        using namespace adf;

        // line 3
        const std::vector<float> matmul0_param_mask_x{
#include "weights/matmul0_param_mask_x.inc"
        };
        const std::vector<float> matmul0_param_mask_y{
#include "weights/matmul0_param_mask_y.inc"
        };
        const std::vector<float> matmul0_param_w{
#include "weights/matmul0_param_w.inc"
        };
        const std::vector<float> matmul0_literals{
#include "weights/matmul0_literals.inc"
        };
        const std::vector<float> matmul0_literals_2{
#include "weights/matmul0_literals_2.inc"
        };
        matmul0 = kernel::create_object<Matmul0>(std::vector<float>(8), std::vector<float>(8), std::vector<float>(8), std::vector<float>(32), matmul0_param_mask_x, matmul0_param_mask_y, matmul0_param_w, std::vector<float>(8), std::vector<float>(8), matmul0_literals, matmul0_literals_2);
        source(matmul0) = "kernels/Matmul0.cc";
        runtime<ratio>(matmul0) = 1.0;
        stack_size(matmul0) = 1024;
        heap_size(matmul0) = 1024;
        location<kernel>(matmul0) = tile(25, 0);
        location<stack>(matmul0) = address(25, 0, 0x0000);
        location<parameter>(matmul0.param[0]) = address(25, 0, 0x6040);
        location<parameter>(matmul0.param[1]) = address(25, 0, 0x2080);
        location<parameter>(matmul0.param[2]) = address(25, 0, 0x4080);
        location<parameter>(matmul0.param[3]) = address(25, 0, 0x2000);
        location<parameter>(matmul0.param[4]) = address(25, 0, 0x6060);
        location<parameter>(matmul0.param[5]) = address(25, 0, 0x20a0);
        location<parameter>(matmul0.param[6]) = address(25, 0, 0x4000);
        location<parameter>(matmul0.param[7]) = address(25, 0, 0x40a0);
        location<parameter>(matmul0.param[8]) = address(25, 0, 0x0860);
        location<parameter>(matmul0.param[9]) = address(25, 0, 0x6000);
        location<parameter>(matmul0.param[10]) = address(25, 0, 0x6080);

        in_x = input_plio::create("in_x", plio_128_bits, "data/in_x.txt");
        location<PLIO>(in_x) = shim(25);
        connect<>(in_x.out[0], matmul0.in[1]);
        dimensions(matmul0.in[1]) = {8};
        location<buffer>(matmul0.in[1]) = {address(25, 0, 0x0820), address(25, 0, 0x0840)};
        in_y = input_plio::create("in_y", plio_128_bits, "data/in_y.txt");
        location<PLIO>(in_y) = shim(25);
        connect<stream>(in_y.out[0], matmul0.in[2]);
        out_y = output_plio::create("out_y", plio_128_bits, "data/out_y.txt");
        location<PLIO>(out_y) = shim(25);
        connect<stream>(matmul0.out[0], out_y.in[0]);
        commands = input_plio::create("commands", plio_128_bits, "data/commands.txt");
        location<PLIO>(commands) = shim(24);
        connect<stream>(commands.out[0], matmul0.in[0]);
        replies = output_plio::create("replies", plio_128_bits, "data/replies.txt");
        location<PLIO>(replies) = shim(25);
        connect<stream>(matmul0.out[1], replies.in[0]);
    }

private:
    adf::kernel matmul0;
};
