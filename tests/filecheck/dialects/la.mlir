// RUN: %roundtrip | filecheck %s

%x = la.input "x" : tensor<2x3xf32>
%w = la.param "w" <f32[3] [0.5, -1.0, 2.0]> origin "model/w" : tensor<3xf32>
%zero = la.constant <f32[2] [0.0, 0.0]> : tensor<2xf32>
%h = la.state "h" %zero : tensor<2xf32> -> tensor<2xf32>
%product = la.matmul %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
%sum = la.map "add"(%product, %h) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
la.next %h = %sum : tensor<2xf32>, tensor<2xf32>
%peak = la.reduce "maximum" %x over [1] : (tensor<2x3xf32>) -> tensor<2xf32>
%soft = la.softmax %x along 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
%logs = la.softmax log %x along 0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
%first = la.argmax %x along 1 : (tensor<2x3xf32>) -> tensor<2xf32>
%final = la.argmax last %x along 1 : (tensor<2x3xf32>) -> tensor<2xf32>
%picked = la.lookup %w[%first] : (tensor<3xf32>, tensor<2xf32>) -> tensor<2xf32>
%flat = la.reshape %x to [6] : (tensor<2x3xf32>) -> tensor<6xf32>
%turned = la.transpose %x to [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
%odd = la.slice %flat [1, 6, 2] along 0 : (tensor<6xf32>) -> tensor<3xf32>
%joined = la.concat %sum, %odd along 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
%padded = la.reindex %x, %w by <i32[3] [8, 0, -1]> : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<3xf32>
%unpadded = la.reindex %padded by <i32[5, 2] 0 + [0, 1]> : (tensor<3xf32>) -> tensor<5x2xf32>
%nest = la.generic "dense" [2, 3] "ij,j,i"(%x, %w, %h) unroll [2, 1] reduction_outer fabric : (tensor<2x3xf32>, tensor<3xf32>, tensor<2xf32>) -> tensor<2xf32> {
^bb0(%a: f32, %b: f32, %bias: f32):
  %p = la.map "mul"(%a, %b) : (f32, f32) -> f32
  %s = la.accumulate "sum" %p from %bias : (f32, f32) -> f32
  %floor = la.constant <f32[] [0.0]> : f32
  %r = la.map "max"(%s, %floor) : (f32, f32) -> f32
  la.yield %r : f32
}
%total, %running = la.loop 3 carrying 1(%zero, %turned) : (tensor<2xf32>, tensor<3x2xf32>) -> (tensor<2xf32>, tensor<3x2xf32>) {
^bb0(%carried: tensor<2xf32>, %item: tensor<2xf32>):
  %t = la.map "add"(%carried, %item) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  la.yield %t, %t : tensor<2xf32>, tensor<2xf32>
}
%label = la.map "to_int"(%final) : (tensor<2xf32>) -> tensor<2xi32>
la.output "label" wide %label : tensor<2xi32>
%iq = la.input "iq" host "complex64" : tensor<4x2xf32>
la.output "short" host "int16" %label : tensor<2xi32>
la.output "y" %unpadded : tensor<5x2xf32>

// CHECK:      builtin.module {
// CHECK-NEXT: %x = la.input "x" : tensor<2x3xf32>
// CHECK-NEXT: %w = la.param "w" <f32[3] [0.5, -1.0, 2.0]> origin "model/w" : tensor<3xf32>
// CHECK-NEXT: %zero = la.constant <f32[2] [0.0, 0.0]> : tensor<2xf32>
// CHECK-NEXT: %h = la.state "h" %zero : tensor<2xf32> -> tensor<2xf32>
// CHECK-NEXT: %product = la.matmul %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
// CHECK-NEXT: %sum = la.map "add"(%product, %h) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: la.next %h = %sum : tensor<2xf32>, tensor<2xf32>
// CHECK-NEXT: %peak = la.reduce "maximum" %x over [1] : (tensor<2x3xf32>) -> tensor<2xf32>
// CHECK-NEXT: %soft = la.softmax %x along 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: %logs = la.softmax log %x along 0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: %first = la.argmax %x along 1 : (tensor<2x3xf32>) -> tensor<2xf32>
// CHECK-NEXT: %final = la.argmax last %x along 1 : (tensor<2x3xf32>) -> tensor<2xf32>
// CHECK-NEXT: %picked = la.lookup %w[%first] : (tensor<3xf32>, tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: %flat = la.reshape %x to [6] : (tensor<2x3xf32>) -> tensor<6xf32>
// CHECK-NEXT: %turned = la.transpose %x to [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
// CHECK-NEXT: %odd = la.slice %flat [1, 6, 2] along 0 : (tensor<6xf32>) -> tensor<3xf32>
// CHECK-NEXT: %joined = la.concat %sum, %odd along 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
// CHECK-NEXT: %padded = la.reindex %x, %w by <i32[3] [8, 0, -1]> : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: %unpadded = la.reindex %padded by <i32[5, 2] 0 + [0, 1]> : (tensor<3xf32>) -> tensor<5x2xf32>
// CHECK-NEXT: %nest = la.generic "dense" [2, 3] "ij,j,i"(%x, %w, %h) unroll [2, 1] reduction_outer fabric : (tensor<2x3xf32>, tensor<3xf32>, tensor<2xf32>) -> tensor<2xf32> {
// CHECK-NEXT: ^bb0(%a: f32, %b: f32, %bias: f32):
// CHECK-NEXT: %p = la.map "mul"(%a, %b) : (f32, f32) -> f32
// CHECK-NEXT: %s = la.accumulate "sum" %p from %bias : (f32, f32) -> f32
// CHECK-NEXT: %floor = la.constant <f32[] [0.0]> : f32
// CHECK-NEXT: %r = la.map "max"(%s, %floor) : (f32, f32) -> f32
// CHECK-NEXT: la.yield %r : f32
// CHECK-NEXT: }
// CHECK-NEXT: %total, %running = la.loop 3 carrying 1(%zero, %turned) : (tensor<2xf32>, tensor<3x2xf32>) -> (tensor<2xf32>, tensor<3x2xf32>) {
// CHECK-NEXT: ^bb0(%carried: tensor<2xf32>, %item: tensor<2xf32>):
// CHECK-NEXT: %t = la.map "add"(%carried, %item) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: la.yield %t, %t : tensor<2xf32>, tensor<2xf32>
// CHECK-NEXT: }
// CHECK-NEXT: %label = la.map "to_int"(%final) : (tensor<2xf32>) -> tensor<2xi32>
// CHECK-NEXT: la.output "label" wide %label : tensor<2xi32>
// CHECK-NEXT: %iq = la.input "iq" host "complex64" : tensor<4x2xf32>
// CHECK-NEXT: la.output "short" host "int16" %label : tensor<2xi32>
// CHECK-NEXT: la.output "y" %unpadded : tensor<5x2xf32>
