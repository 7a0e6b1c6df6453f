// RUN: %errors | filecheck %s

// CHECK: error: la.output: an operand is not defined before this use
la.output "y" %x : tensor<4xf32>
%x = la.input "x" : tensor<4xf32>

// -----

// CHECK: error: la.generic: Operation using value defined out of its IsolatedFromAbove parent
%x = la.input "x" : tensor<4xf32>
%c = la.constant <f32[] [1.0]> : tensor<f32>
%y = la.generic "g" [4] "i"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: f32):
  %b = la.map "neg"(%c) : (tensor<f32>) -> tensor<f32>
  la.yield %a : f32
}

// -----

// CHECK: error: la.input: unknown attribute 'lanes'
%x = la.input "x" {lanes = 8} : tensor<4xf32>

// -----

// CHECK: error: la.input: the name "x" is taken
%x = la.input "x" : tensor<4xf32>
%y = la.input "x" : tensor<4xf32>

// -----

// CHECK: error: la.input: elements must be f32 or i32, not f64
%x = la.input "x" : tensor<4xf64>

// -----

// CHECK: error: la.input: tensor<?xf32> must have a fixed shape
%x = la.input "x" : tensor<?xf32>

// -----

// CHECK: error: la.input: a tensor of shape [0] has no elements
%x = la.input "x" : tensor<0xf32>

// -----

// CHECK: error: la.input: a tensor of shape [65536, 65536] has 4,294,967,296 elements
%x = la.input "x" : tensor<65536x65536xf32>

// -----

// CHECK: error: la.input: tensor<4xf32, "sparse"> must be a plain tensor<4xf32>
%x = la.input "x" : tensor<4xf32, "sparse">

// -----

// CHECK: error: la.input: {{.*}}'port'
%x = "la.input"() : () -> tensor<4xf32>

// -----

// CHECK: error: la.input: 'la.input' expects parent op 'builtin.module'
la.loop 2 carrying 0() : () -> () {
  %x = la.input "x" : tensor<4xf32>
  la.yield
}

// -----

// CHECK: error: builtin.module: this op cannot stand in a program
%x = la.input "x" : tensor<4xf32>
builtin.module {
}

// -----

// CHECK: error: la.output: only an i32 output can be wide
%x = la.input "x" : tensor<4xf32>
la.output "y" wide %x : tensor<4xf32>

// -----

// CHECK: error: expected f32 or i32
%c = la.constant <f64[1] [1.0]> : tensor<1xf32>

// -----

// CHECK: error: shape [3] needs 3 values, not 2
%c = la.constant <f32[3] [1.0, 2.0]> : tensor<3xf32>

// -----

// CHECK: error: bad data: overflow
%c = la.constant <f32[1] [1.0e+39]> : tensor<1xf32>

// -----

// CHECK: error: bad data: non-hexadecimal number
%c = la.constant <f32[1] "0000803g"> : tensor<1xf32>

// -----

// CHECK: error: bad data: {{.*}}out of bounds for int32
%c = la.constant <i32[1] [4294967296]> : tensor<1xi32>

// -----

// CHECK: error: bad data: {{.*}}out of bounds for int32
%c = la.constant <i32[2] 0 + [4294967296]> : tensor<2xi32>

// -----

// CHECK: error: bad data: each axis needs one stride
%c = la.constant <i32[2] 0 + [1, 1]> : tensor<2xi32>

// -----

// CHECK: error: la.constant: the data has shape [1] and type float32, unlike tensor<2xf32>
%c = la.constant <f32[1] [1.0]> : tensor<2xf32>

// -----

// CHECK: error: la.constant: outside la.generic every value is a tensor
%c = la.constant <f32[] [1.0]> : f32

// -----

// CHECK: error: la.param: a param must hold f32
%w = la.param "w" <i32[1] [1]> : tensor<1xi32>

// -----

// CHECK: error: la.state: state "h" needs exactly one la.next, not 0
%x = la.input "x" : tensor<4xf32>
%h = la.state "h" %x : tensor<4xf32> -> tensor<4xf32>

// -----

// CHECK: error: la.state: the initial and next values must be (tensor<4xf32>, tensor<4xf32>), not (tensor<4xf32>, tensor<2xf32>)
%x = la.input "x" : tensor<4xf32>
%z = la.input "z" : tensor<2xf32>
%h = la.state "h" %x : tensor<4xf32> -> tensor<4xf32>
la.next %h = %z : tensor<4xf32>, tensor<2xf32>

// -----

// CHECK: error: la.state: la.state cannot stand in a loop
%x = la.input "x" : tensor<4xf32>
la.loop 2 carrying 0() : () -> () {
  %h = la.state "h" %x : tensor<4xf32> -> tensor<4xf32>
  la.yield
}

// -----

// CHECK: error: la.next: an operand must come from la.state
%x = la.input "x" : tensor<4xf32>
la.next %x = %x : tensor<4xf32>, tensor<4xf32>

// -----

// CHECK: error: la.next: la.next must stand in the block of its state
%x = la.input "x" : tensor<4xf32>
%h = la.state "h" %x : tensor<4xf32> -> tensor<4xf32>
la.loop 2 carrying 0() : () -> () {
  la.next %h = %x : tensor<4xf32>, tensor<4xf32>
  la.yield
}

// -----

// CHECK: error: la.map: unknown function 'erf'; choose from add,
%x = la.input "x" : tensor<4xf32>
%y = la.map "erf"(%x) : (tensor<4xf32>) -> tensor<4xf32>

// -----

// CHECK: error: la.map: add takes 2 operands, not 1
%x = la.input "x" : tensor<4xf32>
%y = la.map "add"(%x) : (tensor<4xf32>) -> tensor<4xf32>

// -----

// CHECK: error: la.map: exp takes f32
%x = la.input "x" : tensor<4xi32>
%y = la.map "exp"(%x) : (tensor<4xi32>) -> tensor<4xi32>

// -----

// CHECK: error: la.map: shapes [4] and [2] do not broadcast
%x = la.input "x" : tensor<4xf32>
%z = la.input "z" : tensor<2xf32>
%y = la.map "add"(%x, %z) : (tensor<4xf32>, tensor<2xf32>) -> tensor<4xf32>

// -----

// CHECK: error: la.map: the result must be (tensor<4xi32>), not (tensor<4xf32>)
%x = la.input "x" : tensor<4xf32>
%y = la.map "to_int"(%x) : (tensor<4xf32>) -> tensor<4xf32>

// -----

// CHECK: error: la.matmul: shapes [4] and [2] cannot be multiplied
%x = la.input "x" : tensor<4xf32>
%z = la.input "z" : tensor<2xf32>
%y = la.matmul %x, %z : (tensor<4xf32>, tensor<2xf32>) -> tensor<f32>

// -----

// CHECK: error: la.matmul: the operands must hold f32
%x = la.input "x" : tensor<4xi32>
%y = la.matmul %x, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<i32>

// -----

// CHECK: error: la.reduce: unknown reduction 'mean'; choose from sum,
%x = la.input "x" : tensor<4xf32>
%y = la.reduce "mean" %x over [0] : (tensor<4xf32>) -> tensor<f32>

// -----

// CHECK: error: la.reduce: [0, 0] are not distinct axes of shape [4]
%x = la.input "x" : tensor<4xf32>
%y = la.reduce "sum" %x over [0, 0] : (tensor<4xf32>) -> tensor<f32>

// -----

// CHECK: error: la.softmax: [-1] are not distinct axes of shape [4]
%x = la.input "x" : tensor<4xf32>
%y = la.softmax %x along -1 : (tensor<4xf32>) -> tensor<4xf32>

// -----

// CHECK: error: la.argmax: the operands must hold f32
%x = la.input "x" : tensor<4xi32>
%y = la.argmax %x along 0 : (tensor<4xi32>) -> tensor<f32>

// -----

// CHECK: error: la.lookup: the table needs at least one axis
%x = la.input "x" : tensor<f32>
%y = la.lookup %x[%x] : (tensor<f32>, tensor<f32>) -> tensor<f32>

// -----

// CHECK: error: la.reshape: cannot apply to [4]:
%x = la.input "x" : tensor<4xf32>
%y = la.reshape %x to [3] : (tensor<4xf32>) -> tensor<3xf32>

// -----

// CHECK: error: la.transpose: cannot apply to [4]:
%x = la.input "x" : tensor<4xf32>
%y = la.transpose %x to [1, 0] : (tensor<4xf32>) -> tensor<4xf32>

// -----

// CHECK: error: la.slice: cannot apply to [4]: range(2, 6) is empty or leaves the axis
%x = la.input "x" : tensor<4xf32>
%y = la.slice %x [2, 6, 1] along 0 : (tensor<4xf32>) -> tensor<4xf32>

// -----

// CHECK: error: la.concat: the operands must have one element type
%x = la.input "x" : tensor<4xf32>
%z = la.input "z" : tensor<4xi32>
%y = la.concat %x, %z along 0 : (tensor<4xf32>, tensor<4xi32>) -> tensor<8xf32>

// -----

// CHECK: error: la.reindex: the operands must have one element type
%x = la.input "x" : tensor<4xf32>
%z = la.input "z" : tensor<4xi32>
%y = la.reindex %x, %z by <i32[1] [0]> : (tensor<4xf32>, tensor<4xi32>) -> tensor<1xf32>

// -----

// CHECK: error: la.reindex: the table must hold whole numbers from -1 to 3
%x = la.input "x" : tensor<4xf32>
%y = la.reindex %x by <i32[1] [4]> : (tensor<4xf32>) -> tensor<1xf32>

// -----

// CHECK: error: la.output: an operand holds padding
%x = la.input "x" : tensor<4xf32>
%p = la.reindex %x by <i32[2] [0, -1]> : (tensor<4xf32>) -> tensor<2xf32>
%y = la.reshape %p to [1, 2] : (tensor<2xf32>) -> tensor<1x2xf32>
la.output "y" %y : tensor<1x2xf32>

// -----

// CHECK: error: la.reduce: an operand holds padding
%x = la.input "x" : tensor<4xf32>
%p = la.reindex %x by <i32[2] [0, -1]> : (tensor<4xf32>) -> tensor<2xf32>
%y = la.reduce "sum" %p over [0] : (tensor<2xf32>) -> tensor<f32>

// -----

// CHECK: error: la.yield: 'la.yield' must be the last operation in its parent block
la.loop 2 carrying 0() : () -> () {
  la.yield
  la.yield
}

// -----

// CHECK: error: la.yield: this op must end a la.generic or a loop
%x = la.input "x" : tensor<4xf32>
la.yield %x : tensor<4xf32>

// -----

// CHECK: error: la.accumulate: la.accumulate must stand in la.generic
%x = la.input "x" : tensor<4xf32>
%y = la.accumulate "sum" %x : (tensor<4xf32>) -> tensor<4xf32>

// -----

// CHECK: error: la.generic: la.generic needs a result
la.generic "g" [4] ""() : () -> () {
  la.yield
}

// -----

// CHECK: error: la.generic: extents must be positive
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4, 0] "i"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: f32):
  la.yield %a : f32
}

// -----

// CHECK: error: la.generic: a nest has at most 26 loops
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1] "i"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: f32):
  la.yield %a : f32
}

// -----

// CHECK: error: la.generic: the indices must name the loops of each operand
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4] "i,i"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: f32):
  la.yield %a : f32
}

// -----

// CHECK: error: la.generic: an operand's indices must be among 'i', in that order
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4] "j"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: f32):
  la.yield %a : f32
}

// -----

// CHECK: error: la.generic: tensor<4xf32> does not span its loops
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [8] "i"(%x) : (tensor<4xf32>) -> tensor<8xf32> {
^bb0(%a: f32):
  la.yield %a : f32
}

// -----

// CHECK: error: la.generic: the body's arguments must be (i32), not (f32)
%x = la.input "x" : tensor<4xi32>
%y = la.generic "g" [4] "i"(%x) : (tensor<4xi32>) -> tensor<4xf32> {
^bb0(%a: f32):
  la.yield %a : f32
}

// -----

// CHECK: error: la.generic: the results must be (tensor<4xf32>), not (tensor<4xi32>)
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4] "i"(%x) : (tensor<4xf32>) -> tensor<4xi32> {
^bb0(%a: f32):
  la.yield %a : f32
}

// -----

// CHECK: error: la.generic: the body must end in la.yield
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4] "i"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: f32):
}

// -----

// CHECK: error: la.generic: unroll needs a positive factor for each loop
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4] "i"(%x) unroll [0] : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: f32):
  la.yield %a : f32
}

// -----

// CHECK: error: la.generic: the body needs one la.accumulate, not 0
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4] "i"(%x) : (tensor<4xf32>) -> tensor<f32> {
^bb0(%a: f32):
  la.yield %a : f32
}

// -----

// CHECK: error: la.generic: la.constant on these types cannot stand in la.generic
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4] "i"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: f32):
  %c = la.constant <f32[1] [1.0]> : tensor<1xf32>
  la.yield %a : f32
}

// -----

// CHECK: error: la.pick: the table must have one axis
%y = la.generic "g" [4] ""() : () -> tensor<4xf32> {
  %c = la.constant <i32[] [1]> : i32
  %p = la.pick %c from <f32[1, 2] [1.0, 2.0]> : (i32) -> f32
  la.yield %p : f32
}

// -----

// CHECK: error: la.map: the operands of add must have one element type
%x = la.input "x" : tensor<4xi32>
%z = la.input "z" : tensor<4xf32>
%y = la.map "add"(%x, %z) : (tensor<4xi32>, tensor<4xf32>) -> tensor<4xi32>

// -----

// CHECK: error: la.loop: a counted loop must stand in a task
%n = la.input "n" : tensor<i32>
la.loop 4 counted carrying 0(%n) : (tensor<i32>) -> () {
  la.yield
}

// -----

// CHECK: error: la.generic: a value that varies with a reduction loop must be accumulated
%x = la.input "x" : tensor<4xf32>
%y = la.generic "g" [4] "i"(%x) : (tensor<4xf32>) -> tensor<f32> {
^bb0(%a: f32):
  %s = la.accumulate "sum" %a : (f32) -> f32
  la.yield %a : f32
}

// -----

// CHECK: error: la.loop: loops do not nest
la.loop 2 carrying 0() : () -> () {
  la.loop 2 carrying 0() : () -> () {
    la.yield
  }
  la.yield
}

// -----

// CHECK: error: la.loop: a loop needs trips, and a start for what it carries
la.loop 2 carrying 1() : () -> () {
  la.yield
}

// -----

// CHECK: error: la.loop: each sequence must have 2 items
%x = la.input "x" : tensor<4xf32>
la.loop 2 carrying 0(%x) : (tensor<4xf32>) -> () {
^bb0(%a: tensor<f32>):
  la.yield
}

// -----

// CHECK: error: la.loop: the body's arguments must be (tensor<f32>), not ()
%x = la.input "x" : tensor<4xf32>
la.loop 4 carrying 0(%x) : (tensor<4xf32>) -> () {
  la.yield
}

// -----

// CHECK: error: la.loop: the carried values must be (tensor<4xf32>), not ()
%x = la.input "x" : tensor<4xf32>
%y = la.loop 2 carrying 1(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: tensor<4xf32>):
  la.yield
}

// -----

// CHECK: error: la.loop: the results must be (tensor<2x4xf32>), not (tensor<4xf32>)
%x = la.input "x" : tensor<4xf32>
%y = la.loop 2 carrying 0() : () -> tensor<4xf32> {
  la.yield %x : tensor<4xf32>
}

// -----

// CHECK: error: la.input: the host type "complex64" needs a tensor of f32 with a last axis of 2, not tensor<4xf32>
%x = la.input "x" host "complex64" : tensor<4xf32>

// -----

// CHECK: error: la.input: unknown host type "float16"; choose from complex64, int8,
%x = la.input "x" host "float16" : tensor<4xf32>

// -----

// CHECK: error: la.output: the host type "uint8" needs a tensor of i32, not tensor<4xf32>
%x = la.input "x" : tensor<4xf32>
la.output "y" host "uint8" %x : tensor<4xf32>
