// RUN: %errors | filecheck %s

// CHECK: error: stream.target: unknown target 'gpu'; choose from aie, hls
stream.target {kind = "gpu"}

// -----

// CHECK: error: stream.target: unknown option --lanes
stream.target {kind = "aie", lanes = 8}

// -----

// CHECK: error: stream.target: --clock applies only to --target hls
stream.target {kind = "aie", clock = 100.0}

// -----

// CHECK: error: stream.target: `floor` takes a latency and an interval
stream.target {kind = "aie"} floor [1]

// -----

// CHECK: error: stream.target: a design has only one target
stream.target {kind = "aie"}
stream.target {kind = "hls"}

// -----

// CHECK: error: stream.task: 'stream.task' expects parent op to be one of 'builtin.module'
stream.task "t" {
  stream.task "u" {
  }
}

// -----

// CHECK: error: stream.task: `at` takes a column and a row
stream.target {kind = "aie"}
stream.task "t" at [1] {
}

// -----

// CHECK: error: stream.task: tile (50, 0) is outside the array of 50 columns and 8 rows
stream.target {kind = "aie"}
stream.task "t" at [50, 0] {
}

// -----

// CHECK: error: stream.task: the label "layer 1" must start with a letter
stream.target {kind = "aie"}
stream.task "layer 1" {
}

// -----

// CHECK: error: stream.task: the label "../t" must start with a letter
stream.target {kind = "aie"}
stream.task "../t" {
}

// -----

// CHECK: error: stream.task: the label "int" is a reserved word in the emitted C++
stream.target {kind = "aie"}
stream.task "int" {
}

// -----

// CHECK: error: stream.task: another task or channel has the label "T"
stream.target {kind = "aie"}
stream.task "t" {
}
stream.task "T" {
}

// -----

// CHECK: error: stream.channel: vector<2x4xf32> must have one axis
%c = stream.channel "c" "stream" : !stream.channel<vector<2x4xf32>>

// -----

// CHECK: error: stream.channel: the kind must be one of stream, cascade, buffer
%c = stream.channel "c" "wire" : !stream.channel<vector<8xf32>>

// -----

// CHECK: error: stream.channel: channel "c" needs one writer, not 0
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>

// -----

// CHECK: error: stream.channel: channel "c" needs one writer, not 2
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}

// -----

// CHECK: error: stream.channel: channel "c" needs a reader other than its writer
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>

// -----

// CHECK: error: stream.send: tensor<8xf32> is not made of the channel's beats, vector<8xf32>
%x = la.input "x" : tensor<8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.receive: tensor<1x8xi32> is not made of the channel's beats, vector<8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}
%y = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xi32>

// -----

// CHECK: error: stream.read: this op must stand in a stream.task
stream.target {kind = "aie"}
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}
%v = stream.read %c : !stream.channel<vector<8xf32>> -> vector<8xf32>

// -----

// CHECK: error: stream.send: the host cannot use a channel in a loop
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
la.loop 2 carrying 0() : () -> () {
  stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
  la.yield
}

// -----

// CHECK: error: stream.channel: channel "c" can have only one reader in HLS
stream.target {kind = "hls"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}
stream.task "u" {
  %s = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: the beats of channel "c" differ: the host writes 2 and task "t" reads 1
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: the beats of channel "c" differ: task "w" writes 1 and task "t" reads 3
stream.target {kind = "aie"}
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "t" {
  la.loop 3 carrying 0() : () -> () {
    %y = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
    la.yield
  }
}

// -----

// CHECK: error: stream.channel: the beats of channel "c" differ: task "w" writes 1 and task "t" reads 6
stream.target {kind = "hls"}
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "t" {
  vitis.pipeline "p" [] lead 3 repeats 2 {
  ^bb0(%step: index):
    %due = kernel.within(%step) from [0] to [2]
    kernel.if %due {
      %v = stream.read %c : !stream.channel<vector<8xf32>> -> vector<8xf32>
    }
  }
}

// -----

// CHECK: error: stream.read: a channel can be accessed under a condition only within a vitis.pipeline
stream.target {kind = "hls"}
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "t" {
  %due = kernel.within() from [] to []
  kernel.if %due {
    %v = stream.read %c : !stream.channel<vector<8xf32>> -> vector<8xf32>
  }
}

// -----

// CHECK: error: la.map: a task can get the host's data only through a channel
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
stream.task "t" {
  %y = la.map "neg"(%x) : (tensor<1x8xf32>) -> tensor<1x8xf32>
}

// -----

// CHECK: error: la.map: the host can only reorder and pad the data of a port
stream.target {kind = "aie"}
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}
%y = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
%n = la.map "neg"(%y) : (tensor<1x8xf32>) -> tensor<1x8xf32>

// -----

// CHECK: error: la.output: an output must come from a channel, not straight from an input
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
stream.task "t" {
}
la.output "y" %x : tensor<1x8xf32>

// -----

// CHECK: error: la.output: an operand holds padding
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}
%y = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
%p = la.reindex %y by <i32[2] [0, -1]> : (tensor<1x8xf32>) -> tensor<2xf32>
la.output "y" %p : tensor<2xf32>

// -----

// CHECK: error: la.state: in a tiled design, state belongs to a task
stream.target {kind = "aie"}
%z = la.constant <f32[1] [0.0]> : tensor<1xf32>
%h = la.state "h" %z : tensor<1xf32> -> tensor<1xf32>
la.next %h = %z : tensor<1xf32>, tensor<1xf32>
stream.task "t" {
}

// -----

// CHECK: error: stream.send: the host cannot send what it has received
stream.target {kind = "aie"}
%c = stream.channel "c" "stream" : !stream.channel<vector<8xf32>>
%d = stream.channel "d" "stream" : !stream.channel<vector<8xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}
%y = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
stream.send %d, %y : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %d : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: cascade "c" must join exactly two tasks
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "cascade" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: `depths` needs one depth for each reader
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" depths [2, 2] : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: the label "a\22b" must start with a letter
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "a\"b" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: the label "count" is a reserved word in the emitted C++
stream.target {kind = "hls"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "count" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: a depth cannot be negative
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" depths [-1] : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: `fifos` takes a column, a row and an offset for each FIFO
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" fifos [0, 0] : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: the column must be from 0 to 49
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" column 50 : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: an AI Engine channel has 8 lanes
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x4xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<4xf32>>
stream.send %c, %x : !stream.channel<vector<4xf32>>, tensor<1x4xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<4xf32>> -> tensor<1x4xf32>
}

// -----

// CHECK: error: stream.channel: a cascade carries f32
stream.target {kind = "aie"}
%c = stream.channel "c" "cascade" : !stream.channel<vector<8xi32>>
stream.task "w" {
  %z = kernel.splat <i32[] [0]> : vector<8xi32>
  stream.write %c, %z : !stream.channel<vector<8xi32>>, vector<8xi32>
}
stream.task "t" {
  %r = stream.read %c : !stream.channel<vector<8xi32>> -> vector<8xi32>
}

// -----

// CHECK: error: stream.write: a buffer is acquired whole, not beat by beat
stream.target {kind = "aie"}
%c = stream.channel "c" "buffer" : !stream.channel<vector<8xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
  stream.write %c, %z : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "t" {
  %r = stream.read %c : !stream.channel<vector<8xf32>> -> vector<8xf32>
}

// -----

// CHECK: error: stream.task: another task or channel has the label "t"
stream.target {kind = "aie"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "t" "stream" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: channel "c" must be a stream in HLS
stream.target {kind = "hls"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "buffer" : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: a depth must be at least 1 in HLS
stream.target {kind = "hls"}
%x = la.input "x" : tensor<1x8xf32>
%c = stream.channel "c" "stream" depths [0] : !stream.channel<vector<8xf32>>
stream.send %c, %x : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
}

// -----

// CHECK: error: stream.channel: channel "c" is wider than 512 bits
stream.target {kind = "hls"}
%x = la.input "x" : tensor<1x32xf32>
%c = stream.channel "c" "stream" : !stream.channel<vector<32xf32>>
stream.send %c, %x : !stream.channel<vector<32xf32>>, tensor<1x32xf32>
stream.task "t" {
  %r = stream.receive %c : !stream.channel<vector<32xf32>> -> tensor<1x32xf32>
}

// -----

// CHECK: error: stream.channel: channel "c" is wider than 4096 bits
stream.target {kind = "hls"}
%c = stream.channel "c" "stream" : !stream.channel<vector<129xf32>>
stream.task "w" {
  %z = kernel.splat <f32[] [0.0]> : vector<129xf32>
  stream.write %c, %z : !stream.channel<vector<129xf32>>, vector<129xf32>
}
stream.task "t" {
  %r = stream.read %c : !stream.channel<vector<129xf32>> -> vector<129xf32>
}
