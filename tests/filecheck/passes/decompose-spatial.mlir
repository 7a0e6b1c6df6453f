// RUN: dfc-opt %s --split-input-file -p dfc-decompose | filecheck %s
// RUN: dfc-opt %s --split-input-file -p dfc-prepare | filecheck %s --check-prefix=FUSED

// Padding is one constant element, which the table of windows names. The channels are the innermost loops.
// CHECK-LABEL: la.input "padded"
// CHECK:       %[[ZERO:.*]] = la.constant <f32[1] [0.0]>
// CHECK-NEXT:  %[[WINDOWS:.*]] = la.reindex %{{.*}}, %[[ZERO]] by <i32[2, 3, 2] [8, 8, 0, 4, 1, 5, 1, 5, 2, 6, 3, 7]>
// CHECK:       la.generic "conv" [2, 5, 3, 2] "ikl,jkl"(%[[WINDOWS]],
%x = la.input "padded" : tensor<1x2x4xf32>
%w = la.input "w" : tensor<5x2x3xf32>
%y = la.conv %x, %w groups 1 strides [2] dilations [1] pads [1, 1] : (tensor<1x2x4xf32>, tensor<5x2x3xf32>) -> tensor<1x5x2xf32>
la.output "y" %y : tensor<1x5x2xf32>

// -----

// The bias joins the convolution, and the position that the pooling drops is never computed.
// FUSED-LABEL: la.input "depthwise"
// FUSED:       la.generic "conv" [4, 2, 3] "ijk,jk,j"
// FUSED:       la.generic "pool" [2, 2, 2] "ijk"
// FUSED:       la.accumulate "maximum"
%x = la.input "depthwise" : tensor<1x2x9xf32>
%w = la.constant <f32[2, 1, 3] [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<2x1x3xf32>
%b = la.constant <f32[2, 1] [1.0, 2.0]> : tensor<2x1xf32>
%c = la.conv %x, %w groups 2 strides [1] dilations [2] pads [0, 0] : (tensor<1x2x9xf32>, tensor<2x1x3xf32>) -> tensor<1x2x5xf32>
%s = la.map "add"(%c, %b) : (tensor<1x2x5xf32>, tensor<2x1xf32>) -> tensor<1x2x5xf32>
%y = la.pool "maximum" %s kernel [2] strides [2] dilations [1] pads [0, 0] : (tensor<1x2x5xf32>) -> tensor<1x2x2xf32>
la.output "y" %y : tensor<1x2x2xf32>

// -----

// CHECK-LABEL: la.input "reflected"
// CHECK-NEXT:  la.reindex %{{.*}} by <i32[6] [2, 1, 0, 1, 2, 1]>
%x = la.input "reflected" : tensor<3xf32>
%zero = la.constant <f32[] [0.0]> : tensor<f32>
%y = la.pad "reflect" %x, %zero by [2, 1] : (tensor<3xf32>, tensor<f32>) -> tensor<6xf32>
la.output "y" %y : tensor<6xf32>
