// RUN: dfc-opt %s -p dfc-vectorize | filecheck %s

// One loop reads the stream, updates the state in place and writes the stream. No other array is left.
// CHECK-LABEL: stream.task "integrate" overlapped
// CHECK:         %[[STATE:.*]] = kernel.array "state"
// CHECK-NOT:     kernel.array
// CHECK:         kernel.for 4 pipelined
// CHECK:           stream.read
// CHECK:           kernel.load %[[STATE]]
// CHECK:           %[[SUM:.*]] = adf.fp "add"
// CHECK-NEXT:      kernel.store %[[STATE]][{{.*}}] = %[[SUM]]
// CHECK-NEXT:      stream.write %{{.*}}, %[[SUM]]
// CHECK-NOT:     kernel.for
stream.target {kind = "aie"}
%x = la.input "x" : tensor<4x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<4x8xf32>
stream.task "integrate" overlapped {
  %zeros = la.constant <f32[4, 8] [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]> : tensor<4x8xf32>
  %total = la.state "total" %zeros : tensor<4x8xf32> -> tensor<4x8xf32>
  %rows = stream.receive %in : !stream.channel<vector<8xf32>> -> tensor<4x8xf32>
  %sum = la.generic "add" [4, 8] "ij,ij"(%total, %rows) unroll [1, 8] : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = la.map "add"(%a, %b) : (f32, f32) -> f32
    la.yield %c : f32
  }
  stream.send %out, %sum : !stream.channel<vector<8xf32>>, tensor<4x8xf32>
  la.next %total = %sum : tensor<4x8xf32>, tensor<4x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<4x8xf32>
la.output "y" %y : tensor<4x8xf32>
