// RUN: %errors | filecheck %s

// CHECK: error: la.total: a total needs an la.update
%total = la.total "dw" : tensor<2xf32>

// -----

// CHECK: error: la.input: only a program with la.update can give a port a role
%x = la.input "x" role "label" : tensor<2xf32>

// -----

// CHECK: error: la.input: the only role of such a port is "label"
%x = la.input "x" role "layer" : tensor<2xf32>

// -----

// CHECK: error: la.update: only totals can be read from outside la.update
%x = la.input "x" : tensor<f32>
la.update {
^bb0(%rate: tensor<f32>, %count: tensor<f32>):
  la.yield %x : tensor<f32>
}

// -----

// CHECK: error: la.update: the rate and the count must be
la.update {
^bb0(%rate: tensor<f32>):
  la.yield %rate : tensor<f32>
}

// -----

// CHECK: error: la.adjust: the change must be (tensor<2xf32>), not (tensor<f32>)
%w = la.param "w" <f32[2] [1.0, 2.0]> : tensor<2xf32>
la.update {
^bb0(%rate: tensor<f32>, %count: tensor<f32>):
  la.adjust %w by %rate : tensor<2xf32>, tensor<f32>
  la.yield %rate : tensor<f32>
}

// -----

// CHECK: error: la.adjust: param "w" is adjusted twice
%w = la.param "w" <f32[] [1.0]> : tensor<f32>
la.update {
^bb0(%rate: tensor<f32>, %count: tensor<f32>):
  la.adjust %w by %rate : tensor<f32>, tensor<f32>
  la.adjust %w by %count : tensor<f32>, tensor<f32>
  la.yield %rate : tensor<f32>
}
