// RUN: dfc-opt %s -p dfc-vectorize | dfc-opt | filecheck %s
// RUN: dfc-opt %s -p dfc-vectorize | dfc-opt -p dfc-place,dfc-size-fifos -t cpp | filecheck %s --check-prefix CPP

// The second task differs from the first in its constant alone. The third adds, so it gets code of its own.
// CHECK:      stream.task "a" {
// CHECK-NEXT:   la.constant <f32[1, 8] [1.0,
// CHECK:        adf.fp "mul"
// CHECK:      stream.task "b" like "a" {
// CHECK-NEXT:   %[[SCALES:.*]] = la.constant <f32[1, 8] [2.0,
// CHECK-NEXT:   kernel.array "constants"(%[[SCALES]] :
// CHECK-NEXT:   stream.bind %ab
// CHECK-NEXT:   adf.acquire writing %bc
// CHECK-NEXT: }
// CHECK:      stream.task "c" {
// CHECK:        adf.fp "add"

// CPP: dfc::create<A>(a, tables::a_constants);
// CPP: dfc::create<A>(b, tables::b_constants);
// CPP: dfc::create<C>(c
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%z = la.input "z" : tensor<1x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%ab = stream.channel "in_z" "stream" : !stream.channel<vector<8xf32>>
%ac = stream.channel "ac" "buffer" : !stream.channel<vector<8xf32>>
%bc = stream.channel "bc" "buffer" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.send %ab, %z : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "a" {
  %u = stream.receive %in : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  %v = la.constant <f32[1, 8] [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]> : tensor<1x8xf32>
  %w = la.generic "a" [1, 8] "ij,ij"(%u, %v) unroll [1, 8] : (tensor<1x8xf32>, tensor<1x8xf32>) -> tensor<1x8xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = la.map "mul"(%p, %q) : (f32, f32) -> f32
    la.yield %r : f32
  }
  stream.send %ac, %w : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
}
stream.task "b" {
  %u = stream.receive %ab : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  %v = la.constant <f32[1, 8] [2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]> : tensor<1x8xf32>
  %w = la.generic "b" [1, 8] "ij,ij"(%u, %v) unroll [1, 8] : (tensor<1x8xf32>, tensor<1x8xf32>) -> tensor<1x8xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = la.map "mul"(%p, %q) : (f32, f32) -> f32
    la.yield %r : f32
  }
  stream.send %bc, %w : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
}
stream.task "c" {
  %u = stream.receive %ac : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  %v = stream.receive %bc : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  %w = la.generic "c" [1, 8] "ij,ij"(%u, %v) unroll [1, 8] : (tensor<1x8xf32>, tensor<1x8xf32>) -> tensor<1x8xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = la.map "add"(%p, %q) : (f32, f32) -> f32
    la.yield %r : f32
  }
  stream.send %out, %w : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>
