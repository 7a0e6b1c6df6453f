// RUN: %errors | filecheck %s

// CHECK: error: vitis.pipeline: this op is for the hls target, not for aie
stream.target {kind = "aie"}
stream.task "t" {
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
  }
}

// -----

// CHECK: error: vitis.pipeline: extents must be positive
stream.target {kind = "hls"}
stream.task "t" {
  vitis.pipeline "p" [0] lead 0 {
  }
}

// -----

// CHECK: error: vitis.pipeline: a pipeline has at most 134,217,728 steps
stream.target {kind = "hls"}
stream.task "t" {
  vitis.pipeline "p" [65536, 65536] lead 0 {
  }
}

// -----

// CHECK: error: vitis.pipeline: `repeats` must be positive
stream.target {kind = "hls"}
stream.task "t" {
  vitis.pipeline "p" [] lead 0 repeats 0 {
  }
}

// -----

// CHECK: error: vitis.pipeline: the body's arguments must be (index, index), not (index)
stream.target {kind = "hls"}
stream.task "t" {
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index):
  }
}

// -----

// CHECK: error: vitis.pipeline: a pipeline cannot hold a loop
stream.target {kind = "hls"}
stream.task "t" {
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    kernel.for 2 () : () -> () {
    ^bb0(%j: index):
      kernel.yield
    }
  }
}

// -----

// CHECK: error: vitis.pipeline: a pipeline can access a channel only once in a step
stream.target {kind = "hls"}
%x = la.input "x" : tensor<4x8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<4x8xf32>
stream.task "t" {
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    %u = stream.read %c : !stream.channel<vector<8xf32>> -> vector<8xf32>
    %v = stream.read %c : !stream.channel<vector<8xf32>> -> vector<8xf32>
  }
}

// -----

// CHECK: error: vitis.pipeline: a pipeline that repeats must be its task
stream.target {kind = "hls"}
stream.task "t" {
  vitis.pipeline "q" [] lead 0 repeats 1 {
  ^bb0(%first: index):
  }
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
  }
}

// -----

// CHECK: error: stream.read: a condition in a pipeline must depend on its counters alone
stream.target {kind = "hls"}
%x = la.input "x" : tensor<4x8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<4x8xf32>
stream.task "t" {
  %always = kernel.within() from [] to []
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    kernel.if %always {
      %v = stream.read %c : !stream.channel<vector<8xf32>> -> vector<8xf32>
    }
  }
}

// -----

// CHECK: error: vitis.pace: 'vitis.pace' expects parent op 'vitis.pipeline'
stream.target {kind = "hls"}
stream.task "t" {
  %due, %beat = vitis.pace 1 burst 1 period 1
}

// -----

// CHECK: error: vitis.pace: `per` must be from 1 to the period
stream.target {kind = "hls"}
stream.task "t" {
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    %due, %beat = vitis.pace 1 burst 1 period 2 per 3
  }
}

// -----

// CHECK: error: vitis.pace: all three numbers must be positive
stream.target {kind = "hls"}
stream.task "t" {
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    %due, %beat = vitis.pace 1 burst 1 period 0
  }
}

// -----

// CHECK: error: vitis.pace: the last beat comes too late
stream.target {kind = "hls"}
stream.task "t" {
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    %due, %beat = vitis.pace 2 burst 1 period 4
  }
}

// -----

// CHECK: error: vitis.map: there is no tanh operator
stream.target {kind = "hls"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = vitis.map "tanh" %z : (vector<8xf32>) -> vector<8xf32>
}

// -----

// CHECK: error: vitis.map: only add and sub can be built in fabric
stream.target {kind = "hls"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = vitis.map "mul" fabric %z, %z : (vector<8xf32>, vector<8xf32>) -> vector<8xf32>
}

// -----

// CHECK: error: vitis.map: the vectors differ in width
stream.target {kind = "hls"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = vitis.map "neg" %z : (vector<8xf32>) -> vector<4xf32>
}

// -----

// CHECK: error: vitis.map: to_int gives i32
stream.target {kind = "hls"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = vitis.map "to_int" %z : (vector<8xf32>) -> vector<8xf32>
}

// -----

// CHECK: error: vitis.map: an integer operator is one of add,
stream.target {kind = "hls"}
stream.task "t" {
  %n = kernel.splat <i32[] [0]> : vector<8xi32>
  %v = vitis.map "exp" bits 8 %n : (vector<8xi32>) -> vector<8xi32>
}

// -----

// CHECK: error: vitis.map: an integer operator has from 1 to 32 bits
stream.target {kind = "hls"}
stream.task "t" {
  %n = kernel.splat <i32[] [0]> : vector<8xi32>
  %v = vitis.map "neg" bits 33 %n : (vector<8xi32>) -> vector<8xi32>
}

// -----

// CHECK: error: vitis.map: the operands must be (vector<8xi32>, vector<8xi32>), not (vector<8xi32>)
stream.target {kind = "hls"}
stream.task "t" {
  %n = kernel.splat <i32[] [0]> : vector<8xi32>
  %v = vitis.map "add" bits 8 %n : (vector<8xi32>) -> vector<8xi32>
}

// -----

// CHECK: error: vitis.map: an integer operator takes i32
stream.target {kind = "hls"}
stream.task "t" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  %v = vitis.map "neg" bits 8 %z : (vector<8xf32>) -> vector<8xf32>
}

// -----

// CHECK: error: vitis.shift: a row must be (vector<8xf32>), not (vector<8xi32>)
stream.target {kind = "hls"}
stream.task "t" {
  %a = kernel.array "a" : memref<2x8xf32>
  %n = kernel.splat <i32[] [0]> : vector<8xi32>
  vitis.shift %a, %n : memref<2x8xf32>, vector<8xi32>
}

// -----

// CHECK: error: vitis.shift: only registers can shift
stream.target {kind = "hls"}
stream.task "t" {
  %a = kernel.array "a" in "bram" : memref<2x8xf32>
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  vitis.shift %a, %z : memref<2x8xf32>, vector<8xf32>
}

// -----

// CHECK: error: vitis.dependence: the distance must be positive
stream.target {kind = "hls"}
stream.task "t" {
  %a = kernel.array "a" : memref<2x8xf32>
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    vitis.dependence %a distance 0 : memref<2x8xf32>
  }
}

// -----

// CHECK: error: vitis.dependence: a row is read 2 steps after it is written
stream.target {kind = "hls"}
stream.task "t" {
  %a = kernel.array "a" : memref<2x8xf32>
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    vitis.dependence %a distance 3 : memref<2x8xf32>
    %row = kernel.index 0 + [1](%k) mod 2
    %v = kernel.load %a[%row + 0] : memref<2x8xf32> -> vector<8xf32>
    kernel.store %a[%row + 0] = %v : memref<2x8xf32>, vector<8xf32>
  }
}

// -----

// CHECK: error: vitis.dependence: the promise cannot be proved for this address
stream.target {kind = "hls"}
stream.task "t" {
  %a = kernel.array "a" : memref<2x8xf32>
  %i = kernel.index 0 + []()
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    vitis.dependence %a distance 2 : memref<2x8xf32>
    %v = kernel.load %a[%i + 0] : memref<2x8xf32> -> vector<8xf32>
  }
}

// -----

// CHECK: error: kernel.index: each index needs one stride
stream.target {kind = "hls"}
stream.task "t" {
  %a = kernel.array "a" : memref<2x8xf32>
  vitis.pipeline "p" [4] lead 0 {
  ^bb0(%step: index, %k: index):
    vitis.dependence %a distance 2 : memref<2x8xf32>
    %row = kernel.index 0 + [1, 1](%k)
  }
}
