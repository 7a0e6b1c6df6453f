// RUN: dfc-opt %s -p 'dfc-differentiate{masks=false},dfc-hls{goal=area}' -o %t.hls.mlir
// RUN: dfc-opt %t.hls.mlir --print-op-generic | dfc-opt | filecheck %s --check-prefix HLS
// RUN: dfc-opt %t.hls.mlir -t cpp | filecheck %s --check-prefix TOP
// RUN: dfc-opt %s -p 'dfc-differentiate{masks=false},dfc-aie{goal=area}' -o %t.aie.mlir
// RUN: dfc-opt %t.aie.mlir --print-op-generic | dfc-opt | filecheck %s --check-prefix AIE
// RUN: dfc-opt %t.aie.mlir -t cpp | filecheck %s --check-prefix KERNEL

%x = la.input "x" : tensor<8xf32>
%w = la.param "w" <f32[8] [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]> : tensor<8xf32>
%y = la.map "mul"(%x, %w) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
la.output "y" %y : tensor<8xf32>

// The arrays that the step and the update share stand outside every task.
// HLS:      {{^}}  %[[W:.*]] = kernel.array "{{.*}}_param_w"{{.*}} loaded
// HLS:      {{^}}  %[[FACTOR:.*]] = kernel.array "{{.*}}_factor"
// HLS:      {{^}}  %[[DW:.*]] = kernel.array "{{.*}}_total_d_w"
// HLS:      entry.point "start"
// HLS:        entry.argument "rate"
// HLS:        entry.argument "count"
// HLS:        kernel.store %[[FACTOR]]
// HLS:      entry.point "update"
// HLS:        entry.report
// HLS:        %[[OLD:.*]] = kernel.load %[[W]]
// HLS-NEXT:   %[[CHANGE:.*]] = kernel.load %[[DW]]
// HLS-NEXT:   %[[NEW:.*]] = vitis.map "add" {{.*}}%[[OLD]], %[[CHANGE]]
// HLS-NEXT:   kernel.store %[[W]][{{.*}}] = %[[NEW]]
// HLS-NEXT:   %[[ZERO:.*]] = kernel.splat <f32[] [0.0]>
// HLS-NEXT:   kernel.store %[[DW]][{{.*}}] = %[[ZERO]]

// Two dataflow regions take turns, so no array has a reader and a writer in one of them.
// TOP:      static void run_samples(
// TOP:      #pragma HLS STABLE variable={{.*}}_param_w
// TOP:      #pragma HLS DATAFLOW
// TOP:      static void update_params(
// TOP:      #pragma HLS DATAFLOW
// TOP:      void dfc_top(
// TOP:      #pragma HLS INTERFACE mode=m_axi port=memory
// TOP:      #pragma HLS INTERFACE mode=s_axilite port=rate
// TOP-NOT:  DATAFLOW
// TOP:      if (mode & dfc::LOAD_WEIGHTS) {
// TOP:      run_samples(
// TOP-NEXT: if (mode & dfc::TRAIN) {
// TOP-NEXT: update_params(
// TOP:      if (mode & dfc::SAVE_WEIGHTS) {

// AIE:      %[[COMMANDS:.*]] = stream.channel "commands" "stream" service
// AIE:      %[[REPLIES:.*]] = stream.channel "replies" "stream" service
// AIE:      %[[W:.*]] = kernel.array "param_w"{{.*}} loaded
// AIE:      entry.point "command"
// AIE-NEXT:   %[[BEAT:.*]] = stream.read %[[COMMANDS]]
// AIE:        entry.command %[[BEAT]]
// AIE:      entry.point "load_weights"
// AIE-NEXT:   %[[ROW:.*]] = stream.read %[[COMMANDS]]
// AIE-NEXT:   kernel.store %[[W]][0] = %[[ROW]]
// AIE:      entry.point "start"
// AIE:      entry.point "update"
// AIE:        stream.write %[[REPLIES]]
// AIE:        kernel.store %[[W]]
// AIE:      entry.point "save_weights"
// AIE-NEXT:   %[[SAVED:.*]] = kernel.load %[[W]]
// AIE-NEXT:   stream.write %[[REPLIES]], %[[SAVED]]
// AIE:      entry.point "reply"

// KERNEL:   const int count =
// KERNEL:   if (mode & dfc::LOAD_WEIGHTS) {
// KERNEL:   for (int n = 0; n < count; ++n) {
// KERNEL:   if ((mode & dfc::TRAIN) && count > 0) {
// KERNEL:   if (mode & dfc::SAVE_WEIGHTS) {
