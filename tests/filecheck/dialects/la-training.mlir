// RUN: %roundtrip | filecheck %s
// RUN: dfc-opt %s -p dfc-prepare | filecheck %s --check-prefix=PREPARED

// CHECK: la.input "target" role "label" : tensor<2xf32>
// CHECK: %[[TOTAL:.*]] = la.total "dw" : tensor<2xf32>
// CHECK: la.output "h" role "layer"
// CHECK: la.update {
// CHECK:   la.map "mul"(%[[TOTAL]], %
// CHECK:   la.adjust %w by %

// A trained param is never folded, and a total is added up in a nest of its own, though no output needs it.
// PREPARED: %[[W:.*]] = la.param "w"
// PREPARED: %[[SUM:.*]] = la.state "dw"
// PREPARED: la.generic "mul" [2] "i,i,i"(%[[W]], %
// PREPARED: la.generic "add" [2] "i,i"(%[[SUM]], %
// PREPARED: la.adjust %[[W]] by
%x = la.input "x" : tensor<2xf32>
%target = la.input "target" role "label" : tensor<2xf32>
%w = la.param "w" <f32[2] [1.0, 2.0]> : tensor<2xf32>
%total = la.total "dw" : tensor<2xf32>
%sum = la.state "dw" %total : tensor<2xf32> -> tensor<2xf32>
%y = la.map "mul"(%w, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
%error = la.map "sub"(%target, %y) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
%more = la.map "add"(%sum, %error) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
la.next %sum = %more : tensor<2xf32>, tensor<2xf32>
la.output "y" %y : tensor<2xf32>
la.output "h" role "layer" %y : tensor<2xf32>
la.update {
^bb0(%count: tensor<f32>):
  %change = la.map "mul"(%total, %count) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  la.adjust %w by %change : tensor<2xf32>, tensor<2xf32>
  la.yield %count : tensor<f32>
}
