// RUN: %errors | filecheck %s

// CHECK: error: la.conv: filters of shape [4, 2, 3] take 2 channels, not 3
%x = la.input "x" : tensor<1x3x8xf32>
%w = la.input "w" : tensor<4x2x3xf32>
%y = la.conv %x, %w groups 1 strides [1] dilations [1] pads [0, 0] : (tensor<1x3x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>

// -----

// CHECK: error: la.conv: 4 filters do not divide into 3 groups
%x = la.input "x" : tensor<1x3x8xf32>
%w = la.input "w" : tensor<4x1x3xf32>
%y = la.conv %x, %w groups 3 strides [1] dilations [1] pads [0, 0] : (tensor<1x3x8xf32>, tensor<4x1x3xf32>) -> tensor<1x4x6xf32>

// -----

// CHECK: error: la.conv: a window that spans [9] does not fit a padded input of [8]
%x = la.input "x" : tensor<1x3x8xf32>
%w = la.input "w" : tensor<4x3x3xf32>
%y = la.conv %x, %w groups 1 strides [1] dilations [4] pads [0, 0] : (tensor<1x3x8xf32>, tensor<4x3x3xf32>) -> tensor<1x4x1xf32>

// -----

// CHECK: error: la.pool: expected 1 positive strides, not [0]
%x = la.input "x" : tensor<1x3x8xf32>
%y = la.pool "sum" %x kernel [2] strides [0] dilations [1] pads [0, 0] : (tensor<1x3x8xf32>) -> tensor<1x3x4xf32>

// -----

// CHECK: error: la.pool: a window of [2, 2] needs 4 axes, not shape [1, 3, 8]
%x = la.input "x" : tensor<1x3x8xf32>
%y = la.pool "sum" %x kernel [2, 2] strides [2, 2] dilations [1, 1] pads [0, 0, 0, 0] : (tensor<1x3x8xf32>) -> tensor<1x1x4xf32>

// -----

// CHECK: error: la.pool: a window lies wholly in the padding
%x = la.input "x" : tensor<1x3x8xf32>
%y = la.pool "maximum" %x kernel [2] strides [2] dilations [1] pads [2, 0] : (tensor<1x3x8xf32>) -> tensor<1x3x5xf32>

// -----

// CHECK: error: la.pad: unknown mode 'mirror'; choose from constant, edge, reflect, wrap
%x = la.input "x" : tensor<4xf32>
%f = la.input "f" : tensor<f32>
%y = la.pad "mirror" %x, %f by [1, 1] : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>

// -----

// CHECK: error: la.pad: expected 2 pads, none negative, not [-1, 1]
%x = la.input "x" : tensor<4xf32>
%f = la.input "f" : tensor<f32>
%y = la.pad "edge" %x, %f by [-1, 1] : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
