// RUN: %errors | filecheck %s

// CHECK: error: la.quantise: unknown rounding 'up'
%x = la.input "x" : tensor<f32>
%y = la.quantise "up" %x, %x, %x, %x, %x : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<f32>

// -----

// CHECK: error: la.input: a port with a format must hold i32
%x = la.input "x" format <#la.data<f32[] [1.0]>, #la.data<f32[] [0.0]>, array<i64: 0, 7>, "round"> : tensor<2xf32>

// -----

// CHECK: error: la.input: a format's range is its lowest and its highest i32
%x = la.input "x" format <#la.data<f32[] [1.0]>, #la.data<f32[] [0.0]>, array<i64: 7, 0>, "round"> : tensor<2xi32>

// -----

// CHECK: error: la.input: a format of shape [3] does not fit a tensor of [2]
%x = la.input "x" format <#la.data<f32[3] [1.0, 1.0, 1.0]>, #la.data<f32[] [0.0]>, array<i64: 0, 7>, "round"> : tensor<2xi32>

// -----

// CHECK: error: la.input: a format's scale and zero must be finite, and its scale not zero
%x = la.input "x" format <#la.data<f32[] [0.0]>, #la.data<f32[] [0.0]>, array<i64: 0, 7>, "round"> : tensor<2xi32>

// -----

// CHECK: error: la.input: elements must be f32 or i32, not i64
%x = la.input "x" : tensor<2xi64>

// -----

// CHECK: error: vitis.map: only an integer operator has a range
stream.target {kind = "hls"}
stream.task "t" {
  %n = kernel.splat <i32[] [0]> : vector<2xi32>
  %z = kernel.splat <f32[] [0.0]> : vector<2xf32>
  %v = vitis.map "neg" range [0, 1] %z : (vector<2xf32>) -> vector<2xf32>
}

// -----

// CHECK: error: vitis.map: there is no floor operator
stream.target {kind = "hls"}
stream.task "t" {
  %n = kernel.splat <i32[] [0]> : vector<2xi32>
  %z = kernel.splat <f32[] [0.0]> : vector<2xf32>
  %v = vitis.map "floor" %z : (vector<2xf32>) -> vector<2xf32>
}

// -----

// CHECK: error: vitis.watch: a range is the lowest and the highest value
stream.target {kind = "hls"}
stream.task "t" {
  %n = kernel.splat <i32[] [0]> : vector<2xi32>
  vitis.watch "w" %n range [3, 0] : vector<2xi32>
}

// -----

// CHECK: error: vitis.dot: lane numbers must be from 0 to 1
stream.target {kind = "hls"}
stream.task "t" {
  %n = kernel.splat <i32[] [0]> : vector<2xi32>
  %v = vitis.dot %n lanes <i32[1, 1] [2]> weights <i32[1, 1] [1]> range [0, 1] : (vector<2xi32>) -> vector<1xi32>
}

// -----

// CHECK: error: vitis.dot: lanes and weights must be i32 matrices of one shape
stream.target {kind = "hls"}
stream.task "t" {
  %n = kernel.splat <i32[] [0]> : vector<2xi32>
  %v = vitis.dot %n lanes <i32[1, 1] [0]> weights <i32[1, 2] [1, 1]> range [0, 1] : (vector<2xi32>) -> vector<1xi32>
}

// -----

// CHECK: error: vitis.pick: the table must be constant, with 2^n rows of one
stream.target {kind = "hls"}
stream.task "t" {
  %n = kernel.splat <i32[] [0]> : vector<2xi32>
  %a = kernel.array "a" : memref<3x1xi32>
  %v = vitis.pick %a[%n] : (memref<3x1xi32>, vector<2xi32>) -> vector<2xi32>
}
