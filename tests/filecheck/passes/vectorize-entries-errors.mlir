// RUN: %errors -p 'dfc-hls{goal=area}' | filecheck %s

// CHECK: error: la.adjust must take an element-wise function of one total, which nothing else reads
%x = la.input "x" : tensor<f32>
%w = la.param "w" <f32[] [1.0]> : tensor<f32>
%y = la.map "mul"(%x, %w) : (tensor<f32>, tensor<f32>) -> tensor<f32>
la.output "y" %y : tensor<f32>
la.update {
^bb0(%count: tensor<f32>):
  la.adjust %w by %count : tensor<f32>, tensor<f32>
  la.yield %count : tensor<f32>
}

// -----

// CHECK: error: the loss comes from a total that no state adds to
%x = la.input "x" : tensor<f32>
%y = la.map "neg"(%x) : (tensor<f32>) -> tensor<f32>
%loss = la.total "loss" : tensor<f32>
la.output "y" %y : tensor<f32>
la.update {
^bb0(%count: tensor<f32>):
  la.yield %loss : tensor<f32>
}
