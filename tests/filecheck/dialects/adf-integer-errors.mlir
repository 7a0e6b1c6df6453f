// RUN: %errors | filecheck %s

// CHECK: error: adf.int: unknown instruction 'neg'; choose from mul,
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  %v = adf.int "neg" %z : (vector<8xi32>) -> vector<8xi32>
}

// -----

// CHECK: error: adf.int: the operands must be (!adf.accumulator, vector<8xi32>, vector<8xi32>)
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  %v = adf.int "mac" %z, %z, %z : (vector<8xi32>, vector<8xi32>, vector<8xi32>) -> !adf.accumulator
}

// -----

// CHECK: error: adf.int: the result must be (!adf.accumulator)
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  %v = adf.int "mul" %z, %z : (vector<8xi32>, vector<8xi32>) -> vector<8xi32>
}

// -----

// CHECK: error: adf.upshift: a shift is by 0 to 31 places
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  %v = adf.upshift %z by 32
}

// -----

// CHECK: error: adf.downshift: a shift is by 0 to 31 places
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  %a = adf.upshift %z by 0
  %v = adf.downshift %a by -1
}

// -----

// CHECK: error: adf.select_int: give a mask or bits, and not both
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  %v = adf.select_int %z, %z
}

// -----

// CHECK: error: kernel.for: a loop with a `count` cannot be pipelined
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  kernel.for 4 count %z pipelined () : () -> () {
  ^bb0(%i: index):
    kernel.yield
  }
}

// -----

// CHECK: error: kernel.for: the counter of a loop with a `count` has no bound
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  kernel.for 4 count %z () : () -> () {
  ^bb0(%i: index):
    %j = kernel.index 1 + [1](%i)
    kernel.yield
  }
}

// -----

// CHECK: error: kernel.for: run-time lengths are for the aie target
stream.target {kind = "hls"}
stream.task "t" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  kernel.for 4 count %z () : () -> () {
  ^bb0(%i: index):
    kernel.yield
  }
}
