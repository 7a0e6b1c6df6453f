// RUN: %errors -p dfc-vectorize | filecheck %s

// CHECK: error: host.feed: a port cannot hold int64
stream.target {kind = "aie"}
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "int64" [8] rows 8 by <i32[8] 0 + [1]> : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 2048 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %r = la.map "abs"(%w) : (i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}

// -----

// CHECK: error: host.feed: extents must be positive
stream.target {kind = "aie"}
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "int32" [-1] rows 8 by <i32[8] 0 + [1]> : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 2048 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %r = la.map "abs"(%w) : (i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}

// -----

// CHECK: error: host.feed: the layout must name each element of a block once
stream.target {kind = "aie"}
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "int32" [8] rows 8 by <i32[8] 0 + [0]> : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 2048 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %r = la.map "abs"(%w) : (i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}

// -----

// CHECK: error: host.feed: a block of 8 words of float32 is not made of the channel's beats
stream.target {kind = "aie"}
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "float32" [8] rows 8 by <i32[8] 0 + [1]> : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 2048 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %r = la.map "abs"(%w) : (i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}

// -----

// CHECK: error: host.drain: no input has the length "m"
stream.target {kind = "aie"}
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> header : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "m" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 2048 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %r = la.map "abs"(%w) : (i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}

// -----

// CHECK: error: la.input: a design with host.feed or host.drain can have no other ports
stream.target {kind = "aie"}
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> header : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
%z = la.input "z" : tensor<8xf32>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 2048 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %r = la.map "abs"(%w) : (i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}

// -----

// CHECK: error: stream.channel: the beats of channel "x" differ: the host writes 2049 and task "t" reads 8
stream.target {kind = "aie"}
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> header : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 7 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %r = la.map "abs"(%w) : (i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}

// -----

// CHECK: error: on an AI Engine, shift_left takes one constant as its second operand
stream.target {kind = "aie"}
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> header : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 2048 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %r = la.map "shift_left"(%w, %w) : (i32, i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}

// -----

// CHECK: error: on an AI Engine, bit_and can only keep the lowest bits
stream.target {kind = "aie"}
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> header : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 2048 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %m = la.constant <i32[] [6]> : i32
      %r = la.map "bit_and"(%w, %m) : (i32, i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}
