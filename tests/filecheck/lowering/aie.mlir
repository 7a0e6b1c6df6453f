// RUN: dfc-opt %s -t cpp > %t
// RUN: filecheck %s --check-prefix=GRAPH < %t
// RUN: filecheck %s --check-prefix=KERNEL < %t

// GRAPH-LABEL: // src/graph.h
// GRAPH:       adf::input_plio in_x;
// GRAPH:       adf::output_plio out_y;
// GRAPH:       dfc::create<Scale>(scale, tables::scale_gains);
// GRAPH:       source(scale) = "kernels/Scale.cc";
// GRAPH:       location<PLIO>(in_x) = shim(23);
// GRAPH:       fifo_depth(net{{[0-9]+}}) = 8;
// GRAPH:       } cores[] = {
// GRAPH-NEXT:    {&Design::scale, 24, 0, 1024, 1024, {24, 0, 0x0000}},
// GRAPH:         location<kernel>(task) = tile(core.column, core.row);
// GRAPH:       } arrays[] = {
// GRAPH-NEXT:    {&Design::scale, 0, {24, 0, 0x1000}},
// GRAPH:       } input_buffers[] = {
// GRAPH-NEXT:    {&Design::scale, 0, 16, {24, 0, 0x2000, 0x4000}},
// GRAPH:         dimensions(buffer_port) = {each.words};
// GRAPH-NOT:   output_buffers
// GRAPH:       private:

// KERNEL-LABEL: // src/kernels/Scale.cc
// KERNEL:       void Scale::run(adf::input_async_buffer<float>& in0, output_stream<float>* out0)
// KERNEL:       in0.acquire();
// KERNEL:       for (int i = 0; i < 2; ++i) chess_prepare_for_pipelining chess_loop_range(2,)
// KERNEL:         = fpmul({{.*}}, 3, 0);
// KERNEL-NEXT:    dfc::write(out0, {{.*}}, i == 1);
// KERNEL:       in0.release();
// KERNEL:       REGISTER_PARAMETER(gains_);
stream.target {kind = "aie"}
%x = la.input "x" : tensor<2x8xf32>
%in = stream.channel "in_x" "buffer" depths [0] column 23 : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" depths [1] column 24 : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<2x8xf32>
stream.task "scale" at [24, 0] {
  %values = la.constant <f32[1, 8] [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]> : tensor<1x8xf32>
  %gains = kernel.array "gains"(%values : tensor<1x8xf32>) at [24, 0, 4096] : memref<1x8xf32>
  %rows = adf.acquire %in at [24, 0, 8192, 16384] : !stream.channel<vector<8xf32>> -> memref<2x8xf32>
  kernel.for 2 pipelined () : () -> () {
  ^bb0(%i: index):
    %v = kernel.load %rows[%i + 0] : memref<2x8xf32> -> vector<8xf32>
    %all = kernel.load %gains[0] : memref<1x8xf32> -> vector<8xf32>
    %gain = kernel.shuffle %all by <i32[8] 3 + [0]> : (vector<8xf32>) -> vector<8xf32>
    %scaled = adf.fp "mul" %v, %gain : vector<8xf32>
    stream.write %out, %scaled : !stream.channel<vector<8xf32>>, vector<8xf32>
    kernel.yield
  }
  adf.release %rows : memref<2x8xf32>
  adf.stack 1024 heap 1024 at [24, 0, 0]
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<2x8xf32>
la.output "y" %y : tensor<2x8xf32>
