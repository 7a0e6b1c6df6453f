// RUN: %roundtrip | filecheck %s

stream.target {kind = "aie"}
stream.task "t" {
  %sums = kernel.array "sums" : memref<1x8xi32>
  %v = kernel.load %sums[0] : memref<1x8xi32> -> vector<8xi32>
  // CHECK: kernel.for 128 count %v () : () -> () {
  kernel.for 128 count %v () : () -> () {
  ^bb0(%i: index):
    %lane = kernel.shuffle %v by <i32[8] 3 + [0]> : (vector<8xi32>) -> vector<8xi32>
    // CHECK: %wide = adf.upshift %v by 8
    %wide = adf.upshift %v by 8
    // CHECK: %sum = adf.int "mac" %wide, %v, %lane : (!adf.accumulator, vector<8xi32>, vector<8xi32>) -> !adf.accumulator
    %sum = adf.int "mac" %wide, %v, %lane : (!adf.accumulator, vector<8xi32>, vector<8xi32>) -> !adf.accumulator
    // CHECK: %word = adf.downshift %sum by 0
    %word = adf.downshift %sum by 0
    // CHECK: %mask = adf.int "lt" %word, %v : (vector<8xi32>, vector<8xi32>) -> i32
    %mask = adf.int "lt" %word, %v : (vector<8xi32>, vector<8xi32>) -> i32
    // CHECK: %least = adf.select_int %word, %v by %mask
    %least = adf.select_int %word, %v by %mask
    kernel.store %sums[0] = %least : memref<1x8xi32>, vector<8xi32>
    kernel.yield
  }
}
