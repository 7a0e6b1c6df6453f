// RUN: dfc-opt %s -t cpp | filecheck %s
// RUN: dfc-opt %s | dfc-opt | filecheck %s --check-prefix=IR

// CHECK-LABEL: // src/top.cpp
// CHECK:       hls::stream<dfc::axis<2, int8_t>>& in_x
// CHECK:       hls::stream<dfc::axis<2, uint8_t>>& out_y
// CHECK:       static const ap_uint<7> table[4][1] = {0, 10, 50, 100};
// CHECK:       ap_int<8> sum0[2];
// CHECK:       sum0[0] = x0[1] + (x0[0] << 3) - x0[0];
// CHECK-NEXT:  sum0[1] = -(x0[1] << 1);
// CHECK-NEXT:  #ifdef DFC_EMULATOR
// CHECK-NEXT:  DFC_WATCH("sums", sum0[l], 0, 3);
// CHECK:       clip0[l] = dfc::clip<ap_uint<2>>(sum0[l], 0, 3);
// CHECK:       table[ap_uint<2>(clip0[l])][0]

// IR: vitis.dot %{{.*}} lanes <i32[2, 2] [0, 1, 0, 1]> weights <i32[2, 2] [7, 1, 0, -2]> range [-64, 65] fabric
// IR: vitis.watch "sums" %{{.*}} range [0, 3]
// IR: vitis.map "clip" range [0, 3]
// IR: vitis.pick
stream.target {kind = "hls"}
%x = la.input "x" format <#la.data<f32[] [0.5]>, #la.data<f32[] [0.0]>, array<i64: -8, 7>, "round"> : tensor<1x2xi32>
%in = stream.channel "in_x" "stream" depths [2] : !stream.channel<vector<2xi32>>
%out = stream.channel "out_y" "stream" depths [2] : !stream.channel<vector<2xi32>>
stream.send %in, %x : !stream.channel<vector<2xi32>>, tensor<1x2xi32>
stream.task "layer" {
  %entries = la.constant <i32[4, 1] [0, 10, 50, 100]> : tensor<4x1xi32>
  %table = kernel.array "table"(%entries : tensor<4x1xi32>) : memref<4x1xi32>
  vitis.pipeline "layer" [] lead 0 repeats 1 {
  ^bb0(%step: index):
    %v = stream.read %in : !stream.channel<vector<2xi32>> -> vector<2xi32>
    %sums = vitis.dot %v lanes <i32[2, 2] [0, 1, 0, 1]> weights <i32[2, 2] [7, 1, 0, -2]> range [-64, 65] fabric : (vector<2xi32>) -> vector<2xi32>
    vitis.watch "sums" %sums range [0, 3] : vector<2xi32>
    %low = kernel.splat <i32[] [0]> : vector<2xi32>
    %high = kernel.splat <i32[] [3]> : vector<2xi32>
    %i = vitis.map "clip" range [0, 3] %sums, %low, %high : (vector<2xi32>, vector<2xi32>, vector<2xi32>) -> vector<2xi32>
    %y = vitis.pick %table[%i] : (memref<4x1xi32>, vector<2xi32>) -> vector<2xi32>
    stream.write %out, %y : !stream.channel<vector<2xi32>>, vector<2xi32>
  }
}
%rows = stream.receive %out : !stream.channel<vector<2xi32>> -> tensor<1x2xi32>
la.output "y" format <#la.data<f32[] [0.01]>, #la.data<f32[] [0.0]>, array<i64: 0, 100>, "round"> %rows : tensor<1x2xi32>
