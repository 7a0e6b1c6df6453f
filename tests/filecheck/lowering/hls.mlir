// RUN: dfc-opt %s -t cpp | filecheck %s
// RUN: dfc-opt %s -t report | filecheck %s --check-prefix=REPORT

// CHECK-LABEL: // src/top.cpp
// CHECK:       static void accumulate(
// CHECK:       static float sums[16][8] = {};
// CHECK:       #pragma HLS BIND_STORAGE variable=sums type=ram_s2p impl=bram
// CHECK:       #pragma HLS PIPELINE II=1 style=flp
// CHECK:       #pragma HLS DEPENDENCE variable=sums type=inter direction=RAW distance=16 dependent=true
// CHECK:       in_x.read()
// CHECK:       #pragma HLS UNROLL
// CHECK-NEXT:  add0[l] = sums[i][l] + beat0.lane[l];
// CHECK:       static void emit(
// CHECK:       int64_t out_y_left = 16 * int64_t(count);
// CHECK:       out_y.write(dfc::pack({{.*}}, --out_y_left == 0));
// CHECK:       void dfc_top(
// CHECK:       #pragma HLS INTERFACE mode=axis port=in_x
// CHECK-NEXT:  #pragma HLS INTERFACE mode=axis port=out_y
// CHECK:       #pragma HLS DATAFLOW
// CHECK-NEXT:  hls::stream<dfc::beat<float, 8>, 5> totals("totals");
// CHECK:       DFC_PROCESS(accumulate, in_x, totals, count);
// CHECK-NEXT:  DFC_PROCESS(emit, totals, out_y, count);

// REPORT-DAG: "target": "hls"
// REPORT-DAG: "basis": "model"
// REPORT-DAG: "interval_cycles": {{[0-9]+}}
stream.target {kind = "hls"}
%x = la.input "x" : tensor<16x8xf32>
%in = stream.channel "in_x" "stream" depths [2] : !stream.channel<vector<8xf32>>
%totals = stream.channel "totals" "stream" depths [5] : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" depths [2] : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<16x8xf32>
stream.task "accumulate" {
  %sums = kernel.array "sums" in "bram" : memref<16x8xf32>
  vitis.pipeline "sum" [16] lead 0 repeats 1 {
  ^bb0(%step: index, %i: index):
    vitis.dependence %sums distance 16 : memref<16x8xf32>
    %v = stream.read %in : !stream.channel<vector<8xf32>> -> vector<8xf32>
    %old = kernel.load %sums[%i + 0] : memref<16x8xf32> -> vector<8xf32>
    %sum = vitis.map "add" %old, %v : (vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    kernel.store %sums[%i + 0] = %sum : memref<16x8xf32>, vector<8xf32>
    stream.write %totals, %sum : !stream.channel<vector<8xf32>>, vector<8xf32>
  }
}
stream.task "emit" {
  vitis.pipeline "copy" [] lead 0 repeats 16 {
  ^bb0(%step: index):
    %v = stream.read %totals : !stream.channel<vector<8xf32>> -> vector<8xf32>
    stream.write %out, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
  }
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<16x8xf32>
la.output "y" %y : tensor<16x8xf32>
