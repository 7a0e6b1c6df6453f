// RUN: dfc-opt %s --split-input-file -p dfc-prepare,dfc-quantise | filecheck %s

// The host quantises the input. The scales leave the weights, and the requantiser is a shift and a clip.
// CHECK:      la.input "x" format <{{.*}}[0.25]{{.*}}-8, 7{{.*}}"round"> : tensor<2xi32>
// CHECK:      la.constant <i32[2, 2] [1, -2, 3, 0]>
// CHECK:        la.map "bounded"
// CHECK:        la.accumulate "sum" {{.*}} -> i32
// CHECK:        la.map "shift_right"
// CHECK:        la.map "clip"
// CHECK-NOT:  f32>
// CHECK:      la.output "shifted" format
%x = la.input "x" : tensor<2xf32>
%quarter = la.constant <f32[] [0.25]> : tensor<f32>
%zero = la.constant <f32[] [0.0]> : tensor<f32>
%low = la.constant <f32[] [-8.0]> : tensor<f32>
%high = la.constant <f32[] [7.0]> : tensor<f32>
%q = la.quantise "round" %x, %quarter, %zero, %low, %high : (tensor<2xf32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
%w = la.constant <f32[2, 2] [0.125, -0.25, 0.375, 0.0]> : tensor<2x2xf32>
%sum = la.matmul %w, %q : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xf32>
%y = la.quantise "floor" %sum, %quarter, %zero, %low, %high : (tensor<2xf32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
la.output "shifted" %y : tensor<2xf32>

// -----

// A scale for each channel, one of them negative, becomes a threshold.
// CHECK:      la.constant <i32[2] [2, 1]>
// CHECK:        la.map "if_less"
// CHECK-NOT:    "mul"
// CHECK:      la.output "signs" format
%x = la.input "x" : tensor<2xf32>
%one = la.constant <f32[] [1.0]> : tensor<f32>
%zero = la.constant <f32[] [0.0]> : tensor<f32>
%low = la.constant <f32[] [-8.0]> : tensor<f32>
%high = la.constant <f32[] [7.0]> : tensor<f32>
%q = la.quantise "round" %x, %one, %zero, %low, %high : (tensor<2xf32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
%scale = la.constant <f32[2] [0.3, -0.7]> : tensor<2xf32>
%shift = la.constant <f32[2] [-5.0, 1.0]> : tensor<2xf32>
%y = la.quantise "bipolar" %q, %scale, %shift, %low, %high : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
la.output "signs" %y : tensor<2xf32>

// -----

// What is rounded with no limits stays in float, and dfc-fuse leaves the scale after the sum.
// CHECK:      la.input "x" : tensor<2xf32>
// CHECK:        %[[S:.*]] = la.accumulate "sum"
// CHECK:        la.map "mul"(%[[S]]
// CHECK:        la.map "floor"
// CHECK:      la.output "unbounded" %
%x = la.input "x" : tensor<2xf32>
%w = la.constant <f32[2, 2] [1.0, 2.0, 3.0, 4.0]> : tensor<2x2xf32>
%sum = la.matmul %w, %x : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xf32>
%scale = la.constant <f32[2] [0.1, 0.3]> : tensor<2xf32>
%scaled = la.map "mul"(%sum, %scale) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
%y = la.map "floor"(%scaled) : (tensor<2xf32>) -> tensor<2xf32>
la.output "unbounded" %y : tensor<2xf32>
