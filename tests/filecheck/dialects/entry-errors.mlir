// RUN: %errors | filecheck %s

// CHECK: error: entry.point: an entry point is one of command, load_settings
stream.target {kind = "hls"}
entry.point "reset" {
  stream.task "t" {
    %z = kernel.splat <f32[] [0.0]> : vector<1xf32>
  }
}

// -----

// CHECK: error: entry.point: outside a task, only "start" and "update" stand, and hold tasks
stream.target {kind = "hls"}
entry.point "reply" {
  stream.task "t" {
    %z = kernel.splat <f32[] [0.0]> : vector<1xf32>
  }
}

// -----

// CHECK: error: entry.point: an entry point must stand directly in a task
stream.target {kind = "aie"}
stream.task "t" {
  entry.point "start" {
    entry.point "update" {
      %z = kernel.splat <f32[] [0.0]> : vector<8xf32>
    }
  }
}

// -----

// CHECK: error: entry.argument: an argument is rate or count
stream.target {kind = "hls"}
entry.point "start" {
  stream.task "t" {
    %m = entry.argument "momentum" : vector<1xf32>
  }
}

// -----

// CHECK: error: entry.argument: this op must stand in an entry point
stream.target {kind = "hls"}
stream.task "t" {
  %rate = entry.argument "rate" : vector<1xf32>
}

// -----

// CHECK: error: entry.argument: the result
stream.target {kind = "hls"}
entry.point "start" {
  stream.task "t" {
    %count = entry.argument "count" : vector<1xf32>
  }
}

// -----

// CHECK: error: entry.report: this op must stand in the update
stream.target {kind = "hls"}
entry.point "start" {
  stream.task "t" {
    %rate = entry.argument "rate" : vector<1xf32>
    entry.report %rate
  }
}

// -----

// CHECK: error: entry.command: this op must stand in the entry point "command"
stream.target {kind = "aie"}
stream.task "t" {
  %beat = kernel.splat <f32[] [0.0]> : vector<8xf32>
  entry.command %beat
}
