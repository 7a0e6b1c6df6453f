// RUN: dfc-opt %s -p 'dfc-differentiate{masks=false layers=false}' | dfc-opt | filecheck %s
// RUN: dfc-opt %s -p dfc-differentiate | dfc-opt | filecheck %s --check-prefix CHOICES
// RUN: dfc-opt %s -p 'dfc-differentiate{freeze="u" loss="cross-entropy" masks=false}' | filecheck %s --check-prefix ENTROPY
// RUN: dfc-opt %examples/perceptron/model.onnx -p dfc-differentiate,dfc-prepare | filecheck %s --check-prefix ONNX

%x = la.input "x" : tensor<2xf32>
%u = la.param "u" <f32[2, 2] [1.0, 2.0, 3.0, 4.0]> : tensor<2x2xf32>
%v = la.param "v" <f32[3, 2] [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<3x2xf32>
%b = la.param "b" <f32[3] [1.0, 2.0, 3.0]> frozen : tensor<3xf32>
%z = la.matmul %u, %x : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xf32>
%a = la.map "tanh"(%z) : (tensor<2xf32>) -> tensor<2xf32>
%s = la.matmul %v, %a : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3xf32>
%y = la.map "add"(%s, %b) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
la.output "y" %y : tensor<3xf32>

// CHECK:      %[[T:.*]] = la.input "y" role "label"
// CHECK-NEXT: la.map "sub"(%y, %[[T]])
// CHECK:      la.factor
// CHECK:      %[[LOSS:.*]] = la.total "loss" : tensor<f32>

// The error goes back through a weight before that weight's gradient, an outer product, is added up.
// CHECK:      la.matmul {{.*}} (tensor<2x3xf32>, tensor<3x1xf32>)
// CHECK:      %[[TERM:.*]] = la.map "mul"{{.*}} (tensor<3x1xf32>, tensor<1x2xf32>)
// CHECK-NEXT: %[[DV:.*]] = la.total "d_v" : tensor<3x2xf32>
// CHECK-NEXT: %[[SUM:.*]] = la.state "d_v" %[[DV]]
// CHECK-NEXT: %[[NEXT:.*]] = la.map "add"(%[[SUM]], %[[TERM]])
// CHECK-NEXT: la.next %[[SUM]] = %[[NEXT]]

// The slope of tanh comes from its output, and the input gets no gradient.
// CHECK-NEXT: la.map "mul"(%a, %a)
// CHECK-NOT:  la.matmul
// CHECK:      la.total "d_u"
// CHECK-NOT:  la.matmul
// CHECK:      la.update {
// CHECK:        la.adjust %v by %[[DV]]
// CHECK:        la.adjust %u
// CHECK-NOT:    la.adjust
// CHECK:        la.map "mul"(%[[LOSS]],

// Only the tensor after the mask and the bypass is passed on, to the backward pass too.
// CHOICES:     la.param "mask(x)" <f32[2] [1.0, 1.0]>
// CHOICES-DAG: la.param "mask(layer1)" <f32[2] [1.0, 1.0]>
// CHOICES-DAG: la.param "bypass(layer1)" <f32[1] [0.0]>
// CHOICES:     la.param "mask(y)"
// CHOICES:     la.output "layer1" role "layer" %[[A:.*]] :
// CHOICES:     la.map "mul"(%[[A]], %[[A]])

// ENTROPY:     la.reduce "maximum" %y
// ENTROPY-NOT: la.matmul
// ENTROPY:     la.adjust %v
// ENTROPY-NOT: la.adjust

// ONNX-COUNT-4: la.adjust
