// RUN: %errors -p dfc-vectorize | filecheck %s

// CHECK: error: the program names no target; run dfc-tile first
%x = la.input "x" : tensor<4xf32>
%y = la.map "neg"(%x) : (tensor<4xf32>) -> tensor<4xf32>
la.output "y" %y : tensor<4xf32>

// -----

// CHECK: error: a design with tasks needs a stream.target
%x = la.input "x" : tensor<1x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %v = stream.read %in : !stream.channel<vector<8xf32>> -> vector<8xf32>
  stream.write %out, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: la.generic needs `unroll` inside a task
stream.target {kind = "hls"}
%x = la.input "x" : tensor<1x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %rows = stream.receive %in : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  %result = la.generic "neg" [1, 8] "ij"(%rows) : (tensor<1x8xf32>) -> tensor<1x8xf32> {
  ^bb0(%a: f32):
    %b = la.map "neg"(%a) : (f32) -> f32
    la.yield %b : f32
  }
  stream.send %out, %result : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: an AI Engine needs an unroll of 8
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %rows = stream.receive %in : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  %result = la.generic "neg" [1, 8] "ij"(%rows) unroll [1, 4] : (tensor<1x8xf32>) -> tensor<1x8xf32> {
  ^bb0(%a: f32):
    %b = la.map "neg"(%a) : (f32) -> f32
    la.yield %b : f32
  }
  stream.send %out, %result : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: reduction_outer and fabric apply only to HLS
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %rows = stream.receive %in : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  %result = la.generic "neg" [1, 8] "ij"(%rows) unroll [1, 8] fabric : (tensor<1x8xf32>) -> tensor<1x8xf32> {
  ^bb0(%a: f32):
    %b = la.map "neg"(%a) : (f32) -> f32
    la.yield %b : f32
  }
  stream.send %out, %result : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: unexpected la.map: run dfc-decompose first
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %rows = stream.receive %in : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
  %n = la.map "neg"(%rows) : (tensor<1x8xf32>) -> tensor<1x8xf32>
  stream.send %out, %n : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: an overlapped task cannot have a loop
stream.target {kind = "aie"}
%x = la.input "x" : tensor<2x8xf32>
%in = stream.channel "in_x" "stream" : !stream.channel<vector<8xf32>>
%out = stream.channel "out_y" "stream" : !stream.channel<vector<8xf32>>
stream.send %in, %x : !stream.channel<vector<8xf32>>, tensor<2x8xf32>
stream.task "t" overlapped {
  la.loop 2 carrying 0() : () -> () {
    %row = stream.receive %in : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
    stream.send %out, %row : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
    la.yield
  }
}
%y = stream.receive %out : !stream.channel<vector<8xf32>> -> tensor<2x8xf32>
la.output "y" %y : tensor<2x8xf32>
