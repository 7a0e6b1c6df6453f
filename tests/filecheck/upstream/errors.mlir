// RUN: %errors | filecheck %s

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: math.sin: this op is not supported
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = math.sin %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: Operation scf.if is not registered
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = scf.if %x -> tensor<4xf32> {}
  return %y : tensor<4xf32>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: arith.extf: this op is not supported
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %d = arith.extf %x : tensor<4xf32> to tensor<4xf64>
  %y = arith.truncf %d : tensor<4xf64> to tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: math.exp: tensor<4xf64> is not supported
func.func @f(%x: tensor<4xf64>) -> tensor<4xf64> {
  %y = math.exp %x : tensor<4xf64>
  return %y : tensor<4xf64>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: math.exp: tensor<?xf32> must have a fixed shape
func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = math.exp %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: math.exp: unknown attribute 'accuracy'
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = math.exp %x {accuracy = 3} : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: arith.cmpf: the predicate uno is not supported
func.func @f(%x: f32) -> f32 {
  %c = arith.cmpf uno, %x, %x : f32
  %y = arith.select %c, %x, %x : f32
  return %y : f32
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: func.call: calls are recursive
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = func.call @f(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: tensor.extract_slice: the slice leaves a tensor of shape [4]
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = tensor.extract_slice %x[1] [4] [1] : tensor<4xf32> to tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: linalg.generic: inferred input/output operand #0
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: linalg.generic: a reduction must yield the sum, product, maximum or minimum
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK: :[[# @LINE + 5]]:{{[0-9]+}}: error: linalg.index: this op is not supported
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    %i = linalg.index 0 : index
    linalg.yield %a : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK: :[[# @LINE + 2]]:{{[0-9]+}}: error: la.map: this op is not supported
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = la.map "neg"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

%x = la.input "x" : tensor<4xf32>
// CHECK: :[[# @LINE + 1]]:1: error: math.exp: a program is either a func.func of upstream ops
%y = math.exp %x : tensor<4xf32>

// -----

// CHECK: error: a program needs one public function, or one called @main; this has 2
func.func @f() {
  return
}
func.func @g() {
  return
}
