// RUN: dfc-opt %s --split-input-file --print-op-generic | dfc-opt --split-input-file | filecheck %s

// CHECK:      entry.point "update" {
// CHECK-NEXT:   stream.task "t" {
// CHECK-NEXT:     %rate = entry.argument "rate" : vector<1xf32>
// CHECK-NEXT:     %count = entry.argument "count" : vector<1xi32>
// CHECK-NEXT:     entry.report %rate
stream.target {kind = "hls"}
entry.point "update" {
  stream.task "t" {
    %rate = entry.argument "rate" : vector<1xf32>
    %count = entry.argument "count" : vector<1xi32>
    entry.report %rate
  }
}

// -----

// CHECK:      entry.point "command" {
// CHECK:        entry.command %beat
stream.target {kind = "aie"}
stream.task "t" {
  entry.point "command" {
    %beat = kernel.splat <f32[] [0.0]> : vector<8xf32>
    entry.command %beat
  }
}
