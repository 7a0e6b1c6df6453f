// RUN: %errors | filecheck %s

// CHECK: error: stream.task: no task "b" has code of its own
stream.target {kind = "aie"}
%i = la.input "x" : tensor<1x8xf32>
%x = stream.channel "x" "stream" : !stream.channel<vector<8xf32>>
%z = stream.channel "z" "stream" : !stream.channel<vector<8xf32>>
%w = stream.channel "w" "stream" : !stream.channel<vector<8xf32>>
stream.send %x, %i : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "a" {
  %t = kernel.array "t" : memref<1x8xf32>
  %v = stream.read %x : !stream.channel<vector<8xf32>> -> vector<8xf32>
  kernel.store %t[0] = %v : memref<1x8xf32>, vector<8xf32>
  stream.write %z, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "b" like "b" {
  %t = kernel.array "t" stored : memref<1x8xf32>
  stream.bind %z : !stream.channel<vector<8xf32>>
  stream.bind writing %w : !stream.channel<vector<8xf32>>
}
%y = stream.receive %w : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: stream.bind: this op must stand in a task that is like another
stream.target {kind = "aie"}
%i = la.input "x" : tensor<1x8xf32>
%x = stream.channel "x" "stream" : !stream.channel<vector<8xf32>>
%z = stream.channel "z" "stream" : !stream.channel<vector<8xf32>>
%w = stream.channel "w" "stream" : !stream.channel<vector<8xf32>>
stream.send %x, %i : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "a" {
  %t = kernel.array "t" : memref<1x8xf32>
  %v = stream.read %x : !stream.channel<vector<8xf32>> -> vector<8xf32>
  kernel.store %t[0] = %v : memref<1x8xf32>, vector<8xf32>
  stream.write %z, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "b" {
  %t = kernel.array "t" stored : memref<1x8xf32>
  stream.bind %z : !stream.channel<vector<8xf32>>
  stream.bind writing %w : !stream.channel<vector<8xf32>>
}
%y = stream.receive %w : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: stream.task: a task that is like another cannot hold adf.separator
stream.target {kind = "aie"}
%i = la.input "x" : tensor<1x8xf32>
%x = stream.channel "x" "stream" : !stream.channel<vector<8xf32>>
%z = stream.channel "z" "stream" : !stream.channel<vector<8xf32>>
%w = stream.channel "w" "stream" : !stream.channel<vector<8xf32>>
stream.send %x, %i : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "a" {
  %t = kernel.array "t" : memref<1x8xf32>
  %v = stream.read %x : !stream.channel<vector<8xf32>> -> vector<8xf32>
  kernel.store %t[0] = %v : memref<1x8xf32>, vector<8xf32>
  stream.write %z, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "b" like "a" {
  adf.separator
  stream.bind %z : !stream.channel<vector<8xf32>>
  stream.bind writing %w : !stream.channel<vector<8xf32>>
}
%y = stream.receive %w : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: stream.task: the arrays differ from those of task "a"
stream.target {kind = "aie"}
%i = la.input "x" : tensor<1x8xf32>
%x = stream.channel "x" "stream" : !stream.channel<vector<8xf32>>
%z = stream.channel "z" "stream" : !stream.channel<vector<8xf32>>
%w = stream.channel "w" "stream" : !stream.channel<vector<8xf32>>
stream.send %x, %i : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "a" {
  %t = kernel.array "t" : memref<1x8xf32>
  %v = stream.read %x : !stream.channel<vector<8xf32>> -> vector<8xf32>
  kernel.store %t[0] = %v : memref<1x8xf32>, vector<8xf32>
  stream.write %z, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "b" like "a" {
  %t = kernel.array "t" : memref<1x8xf32>
  stream.bind %z : !stream.channel<vector<8xf32>>
  stream.bind writing %w : !stream.channel<vector<8xf32>>
}
%y = stream.receive %w : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// Only the second writes to the host, which needs TLAST.
// CHECK: error: stream.task: the channels differ from those of task "a"
stream.target {kind = "aie"}
%i = la.input "x" : tensor<1x8xf32>
%x = stream.channel "x" "stream" : !stream.channel<vector<8xf32>>
%z = stream.channel "z" "stream" : !stream.channel<vector<8xf32>>
%w = stream.channel "w" "stream" : !stream.channel<vector<8xf32>>
stream.send %x, %i : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "a" {
  %t = kernel.array "t" : memref<1x8xf32>
  %v = stream.read %x : !stream.channel<vector<8xf32>> -> vector<8xf32>
  kernel.store %t[0] = %v : memref<1x8xf32>, vector<8xf32>
  stream.write %z, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "b" like "a" {
  %t = kernel.array "t" stored : memref<1x8xf32>
  stream.bind %z : !stream.channel<vector<8xf32>>
  stream.bind writing %w : !stream.channel<vector<8xf32>>
}
%y = stream.receive %w : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

// -----

// CHECK: error: kernel.array: `stored` is for a task that is like another
stream.target {kind = "aie"}
%i = la.input "x" : tensor<1x8xf32>
%x = stream.channel "x" "stream" : !stream.channel<vector<8xf32>>
%z = stream.channel "z" "stream" : !stream.channel<vector<8xf32>>
%w = stream.channel "w" "stream" : !stream.channel<vector<8xf32>>
stream.send %x, %i : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "a" {
  %t = kernel.array "t" stored : memref<1x8xf32>
  %v = stream.read %x : !stream.channel<vector<8xf32>> -> vector<8xf32>
  kernel.store %t[0] = %v : memref<1x8xf32>, vector<8xf32>
  stream.write %z, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "b" like "a" {
  %t = kernel.array "t" stored : memref<1x8xf32>
  stream.bind %z : !stream.channel<vector<8xf32>>
  stream.bind writing %w : !stream.channel<vector<8xf32>>
}
%y = stream.receive %w : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>


// -----

// CHECK: error: stream.channel: only a port can be narrow
stream.target {kind = "aie"}
%i = la.input "x" : tensor<1x8xf32>
%x = stream.channel "x" "stream" : !stream.channel<vector<8xf32>>
%z = stream.channel "z" "stream" narrow : !stream.channel<vector<8xf32>>
%w = stream.channel "w" "stream" : !stream.channel<vector<8xf32>>
stream.send %x, %i : !stream.channel<vector<8xf32>>, tensor<1x8xf32>
stream.task "a" {
  %t = kernel.array "t" : memref<1x8xf32>
  %v = stream.read %x : !stream.channel<vector<8xf32>> -> vector<8xf32>
  kernel.store %t[0] = %v : memref<1x8xf32>, vector<8xf32>
  stream.write %z, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
}
stream.task "b" like "a" {
  %t = kernel.array "t" stored : memref<1x8xf32>
  stream.bind %z : !stream.channel<vector<8xf32>>
  stream.bind writing %w : !stream.channel<vector<8xf32>>
}
%y = stream.receive %w : !stream.channel<vector<8xf32>> -> tensor<1x8xf32>
la.output "y" %y : tensor<1x8xf32>

