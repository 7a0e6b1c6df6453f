// RUN: %errors | filecheck %s

// CHECK: error: adf.separator: this op is for the aie target, not for hls
stream.target {kind = "hls"}
stream.task "t" {
  adf.separator
}

// -----

// CHECK: error: adf.fp: unknown instruction 'div'; choose from mul,
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = adf.fp "div" %z, %z : vector<8xf32>
}

// -----

// CHECK: error: adf.fp: mac takes 3 operands
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = adf.fp "mac" %z, %z : vector<8xf32>
}

// -----

// CHECK: error: adf.fp: the result must be (i32), not (vector<8xf32>)
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = adf.fp "lt" %z, %z : vector<8xf32>
}

// -----

// CHECK: error: adf.fp: operand a of add cannot select these lanes
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %s = kernel.shuffle %z by <i32[8] 3 + [0]> : (vector<8xf32>) -> vector<8xf32>
  %v = adf.fp "add" %s, %z : vector<8xf32>
}

// -----

// CHECK: error: kernel.shuffle: an AI Engine vector has 8 lanes
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<4xf32>
  %s = kernel.shuffle %z by <i32[8] 0 + [0]> : (vector<4xf32>) -> vector<8xf32>
  %v = adf.fp "neg" %s : vector<8xf32>
}

// -----

// CHECK: error: kernel.shuffle: on an AI Engine only adf.fp and adf.int can use a shuffle
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %s = kernel.shuffle %z by <i32[8] 3 + [0]> : (vector<8xf32>) -> vector<8xf32>
  %v = adf.select %s, %z bits 1
}

// -----

// CHECK: error: adf.select: give a mask or bits, and not both
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = adf.select %z, %z
}

// -----

// CHECK: error: adf.select: the mask has 8 bits
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = adf.select %z, %z bits 256
}

// -----

// CHECK: error: adf.lanewise: the function must be one of inv,
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = adf.lanewise "exp" %z : vector<8xf32> -> vector<8xf32>
}

// -----

// CHECK: error: adf.lanewise: the operand and the result must be (vector<8xf32>, vector<8xi32>), not (vector<8xf32>, vector<8xf32>)
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = adf.lanewise "to_int" %z : vector<8xf32> -> vector<8xf32>
}

// -----

// CHECK: error: adf.bitcast: casts between f32 and i32 only
stream.target {kind = "aie"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = adf.bitcast %z : vector<8xf32> -> vector<8xf32>
}

// -----

// CHECK: error: adf.acquire: only a buffer can be acquired
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %b = adf.acquire %c : !stream.channel<vector<8xf32>> -> memref<1x8xf32>
}

// -----

// CHECK: error: adf.acquire: a buffer must be released exactly once
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "buffer" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %b = adf.acquire %c : !stream.channel<vector<8xf32>> -> memref<1x8xf32>
}

// -----

// CHECK: error: adf.acquire: a buffer that is stored to must be acquired for `writing`
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "buffer" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %b = adf.acquire %c : !stream.channel<vector<8xf32>> -> memref<1x8xf32>
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  kernel.store %b[0] = %z : memref<1x8xf32>, vector<8xf32>
  adf.release %b : memref<1x8xf32>
}

// -----

// CHECK: error: adf.acquire: `at` takes a column, a row and two offsets
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "buffer" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %b = adf.acquire %c at [0, 0, 0] : !stream.channel<vector<8xf32>> -> memref<1x8xf32>
  adf.release %b : memref<1x8xf32>
}

// -----

// CHECK: error: adf.release: an operand must come from adf.acquire
stream.target {kind = "aie"}
stream.task "t" {
  %a = kernel.array "a" : memref<2x8xf32>
  adf.release %a : memref<2x8xf32>
}

// -----

// CHECK: error: adf.release: a buffer must be released in the block that acquired it
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "buffer" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %b = adf.acquire %c : !stream.channel<vector<8xf32>> -> memref<1x8xf32>
  kernel.for 2 () : () -> () {
  ^bb0(%i: index):
    adf.release %b : memref<1x8xf32>
    kernel.yield
  }
}

// -----

// CHECK: error: adf.release: the buffer is used after its release
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "buffer" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %b = adf.acquire %c : !stream.channel<vector<8xf32>> -> memref<1x8xf32>
  adf.release %b : memref<1x8xf32>
  %v = kernel.load %b[0] : memref<1x8xf32> -> vector<8xf32>
}

// -----

// CHECK: error: adf.stack: the stack must be positive, the heap at least 0
stream.target {kind = "aie"}
stream.task "t" {
  adf.stack 0 heap 0 at [0, 0, 0]
}

// -----

// CHECK: error: adf.stack: `at` takes a column, a row and an offset
stream.target {kind = "aie"}
stream.task "t" {
  adf.stack 1024 heap 1024 at [0, 0]
}

// -----

// CHECK: error: kernel.array: an offset must be a multiple of 32, from 0 to 32736
stream.target {kind = "aie"}
stream.task "t" {
  %a = kernel.array "a" at [0, 0, 4] : memref<2x8xf32>
}

// -----

// CHECK: error: kernel.array: the 64 bytes from offset 32 of tile (0, 0) are not free
stream.target {kind = "aie"}
stream.task "t" {
  %a = kernel.array "a" at [0, 0, 0] : memref<2x8xf32>
  %b = kernel.array "b" at [0, 0, 32] : memref<2x8xf32>
}

// -----

// CHECK: error: adf.stack: the 2,080 bytes from offset 32000 of tile (0, 0) are not free
stream.target {kind = "aie"}
stream.task "t" {
  adf.stack 1024 heap 1024 at [0, 0, 32000]
}

// -----

// CHECK: error: kernel.array: an AI Engine array has rows of 8
stream.target {kind = "aie"}
stream.task "t" {
  %a = kernel.array "a" : memref<2x4xf32>
}
