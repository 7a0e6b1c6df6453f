// RUN: %errors -p dfc-vectorize | filecheck %s

// The beats go from port to port inside one loop, and are never stored.
// CHECK:      stream.task "t" {
// CHECK-NOT:    kernel.array
// CHECK:        kernel.for 256
// CHECK-NEXT:   ^bb
// CHECK-NEXT:     %[[X:.*]] = stream.read
// CHECK-NEXT:     %[[Y:.*]] = adf.fp "neg" %[[X]]
// CHECK-NEXT:     stream.write %{{.*}}, %[[Y]]
stream.target {kind = "aie"}
%x = la.input "x" : tensor<256x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<256x8xf32>
stream.task "t" {
  %rows = stream.receive direct %in : !stream.channel<vector<8xf32>> -> tensor<256x8xf32>
  %made = la.generic "negate" [256, 8] "ij"(%rows) unroll [1, 8] : (tensor<256x8xf32>) -> tensor<256x8xf32> {
  ^bb0(%a: f32):
    %n = la.map "neg"(%a) : (f32) -> f32
    la.yield %n : f32
  }
  stream.send direct %out, %made : !stream.channel<vector<8xf32>>, tensor<256x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<256x8xf32>
la.output "y" %y : tensor<256x8xf32>

// -----

// CHECK: error: the direct beats of channel in_x must be this nest's alone, in its order
stream.target {kind = "aie"}
%x = la.input "x" : tensor<8x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<8x8xf32>
stream.task "t" {
  %rows = stream.receive direct %in : !stream.channel<vector<8xf32>> -> tensor<8x8xf32>
  %turned = la.reindex %rows by <i32[8, 8] 0 + [1, 8]> : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %made = la.generic "turn" [8, 8] "ij"(%turned) unroll [1, 8] : (tensor<8x8xf32>) -> tensor<8x8xf32> {
  ^bb0(%a: f32):
    la.yield %a : f32
  }
  stream.send %out, %made : !stream.channel<vector<8xf32>>, tensor<8x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<8x8xf32>
la.output "y" %y : tensor<8x8xf32>

// -----

// CHECK: error: a direct receive must precede its nest
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %rows = stream.receive direct %in : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  stream.send %out, %rows : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: stream.send: only a task on an AI Engine can move beats directly
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send direct %in, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %rows = stream.receive %in : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  stream.send %out, %rows : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>
