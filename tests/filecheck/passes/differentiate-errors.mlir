// RUN: %errors -p dfc-differentiate | filecheck %s

// CHECK: error: there is nothing to train: it has no params
%x = la.input "x" : tensor<1xf32>
la.output "y" %x : tensor<1xf32>

// -----

// CHECK: error: there is nothing to train: every weight is frozen
%w = la.param "w" <f32[1] [1.0]> frozen : tensor<1xf32>
la.output "y" %w : tensor<1xf32>

// -----

// CHECK: errors.mlir:17:1: error: cannot be trained: this is a step function, so no gradient reaches 'w'
%w = la.param "w" <f32[1] [1.0]> : tensor<1xf32>
%y = la.map "floor"(%w) : (tensor<1xf32>) -> tensor<1xf32>
la.output "y" %y : tensor<1xf32>

// -----

// CHECK: error: cannot be trained: output "y" has no slope in any weight
%w = la.param "w" <f32[1] [1.0]> : tensor<1xf32>
%x = la.input "x" : tensor<1xf32>
la.output "y" %x : tensor<1xf32>

// -----

// CHECK: error: cannot be trained: state "h" depends on a weight, and no gradient passes between invocations
%w = la.param "w" <f32[1] [1.0]> : tensor<1xf32>
%zero = la.constant <f32[1] [0.0]> : tensor<1xf32>
%h = la.state "h" %zero : tensor<1xf32> -> tensor<1xf32>
%y = la.map "add"(%h, %w) : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
la.next %h = %y : tensor<1xf32>, tensor<1xf32>
la.output "y" %y : tensor<1xf32>

// -----

// CHECK: error: cannot be trained: it runs for 33 steps, and a gradient passes through at most 32
%w = la.param "w" <f32[1] [1.0]> : tensor<1xf32>
%y = la.loop 33 carrying 1(%w) : (tensor<1xf32>) -> tensor<1xf32> {
^bb0(%h: tensor<1xf32>):
  %t = la.map "tanh"(%h) : (tensor<1xf32>) -> tensor<1xf32>
  la.yield %t : tensor<1xf32>
}
la.output "y" %y : tensor<1xf32>

// -----

// CHECK: error: cannot be trained: the labels of output "x" need its name, which an input has
%w = la.param "w" <f32[1] [1.0]> : tensor<1xf32>
%x = la.input "x" : tensor<1xf32>
la.output "x" %w : tensor<1xf32>

// -----

// CHECK: error: cannot be trained: the name 'mask(y)' is needed for a mask; rename this
%w = la.param "mask(y)" <f32[1] [1.0]> : tensor<1xf32>
la.output "y" %w : tensor<1xf32>

// -----

// CHECK: error: this IR is already differentiated
la.update {
^bb0(%count: tensor<f32>):
  la.yield %count : tensor<f32>
}
