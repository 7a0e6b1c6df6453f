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
^bb0(%count: tensor<f32>):
  la.yield %x : tensor<f32>
}

// -----

// CHECK: error: la.update: the count must be
la.update {
^bb0(%a: tensor<f32>, %b: tensor<f32>):
  la.yield %a : tensor<f32>
}

// -----

// CHECK: error: la.adjust: the change must be (tensor<2xf32>), not (tensor<f32>)
%w = la.param "w" <f32[2] [1.0, 2.0]> : tensor<2xf32>
la.update {
^bb0(%count: tensor<f32>):
  la.adjust %w by %count : tensor<2xf32>, tensor<f32>
  la.yield %count : tensor<f32>
}

// -----

// CHECK: error: la.adjust: param "w" is adjusted twice
%w = la.param "w" <f32[] [1.0]> : tensor<f32>
la.update {
^bb0(%count: tensor<f32>):
  la.adjust %w by %count : tensor<f32>, tensor<f32>
  la.adjust %w by %count : tensor<f32>, tensor<f32>
  la.yield %count : tensor<f32>
}

// -----

// CHECK: error: la.factor: a factor needs an la.update
%factor = la.factor : tensor<f32>
