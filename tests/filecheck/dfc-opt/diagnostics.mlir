// RUN: %errors | filecheck %s

// A syntax error points at its token.
// CHECK: diagnostics.mlir:[[# @LINE + 1]]:19: error: Expected ':'
%x = la.input "x" tensor<4xf32>

// -----

// A verifier points at its op, and lines count from the top of the file.
%x = la.input "x" : tensor<4xf32>
la.loop 2 carrying 0() : () -> () {
  // CHECK: diagnostics.mlir:[[# @LINE + 1]]:3: error: la.map: add takes 2 operands, not 1
  %y = la.map "add"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  la.yield
}

// -----

// A location that the text gives comes first.
// CHECK: model.dfc:7:3: error: la.input: elements must be f32 or i32
%x = la.input "x" : tensor<4xf64> loc("model.dfc":7:3)

// -----

// CHECK: diagnostics.mlir:[[# @LINE + 1]]:1: error: Operation la.sort is not registered
%y = la.sort

// -----

// CHECK: diagnostics.mlir:[[# @LINE + 1]]:1: error: %missing is not defined
la.output "y" %missing : tensor<4xf32>
