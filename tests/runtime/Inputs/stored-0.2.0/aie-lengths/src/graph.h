#pragma once

#include <adf.h>

#include <vector>

#include "kernels/S.h"
#include "kernels/A.h"

class Design : public adf::graph {
public:
    adf::input_plio s_x;
    adf::output_plio a_out;

    Design() {
        using namespace adf;

        // s
        const std::vector<int32> s_constants{
#include "weights/s_constants.inc"
        };
        s = kernel::create_object<S>(std::vector<int32>(8), s_constants);
        source(s) = "kernels/S.cc";
        runtime<ratio>(s) = 1.0;
        stack_size(s) = 1024;
        heap_size(s) = 1024;
        location<kernel>(s) = tile(25, 0);
        location<stack>(s) = address(25, 0, 0x0000);
        location<parameter>(s.param[0]) = address(25, 0, 0x6000);
        location<parameter>(s.param[1]) = address(25, 0, 0x6020);

        // a
        a = kernel::create_object<A>(std::vector<int32>(8), std::vector<int32>(8));
        source(a) = "kernels/A.cc";
        runtime<ratio>(a) = 1.0;
        stack_size(a) = 1024;
        heap_size(a) = 1024;
        location<kernel>(a) = tile(24, 0);
        location<stack>(a) = address(24, 0, 0x0000);
        location<parameter>(a.param[0]) = address(24, 0, 0x6000);
        location<parameter>(a.param[1]) = address(24, 0, 0x0820);

        s_x = input_plio::create("s_x", plio_128_bits, "data/s_x.txt");
        location<PLIO>(s_x) = shim(25);
        connect<window<2048>>(s_x.out[0], async(s.in[0]));
        location<buffer>(s.in[0]) = {address(25, 0, 0x2000), address(25, 0, 0x4000)};
        a_out = output_plio::create("a_out", plio_128_bits, "data/a_out.txt");
        location<PLIO>(a_out) = shim(24);
        connect<stream>(a.out[0], a_out.in[0]);
        connect<window<2048>>(async(s.out[0]), async(a.in[0]));
        location<buffer>(s.out[0]) = {address(24, 0, 0x2000), address(24, 0, 0x4000)};
        location<buffer>(a.in[0]) = {address(24, 0, 0x2000), address(24, 0, 0x4000)};
    }

private:
    adf::kernel s;
    adf::kernel a;
};
