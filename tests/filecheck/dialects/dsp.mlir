// RUN: %roundtrip | filecheck %s

%x = la.input "x" : tensor<2x4xf32>
%taps = la.input "taps" : tensor<3xf32>

// CHECK: %raised = dsp.upsample %x by 3 : (tensor<2x4xf32>) -> tensor<2x12xf32>
%raised = dsp.upsample %x by 3 : (tensor<2x4xf32>) -> tensor<2x12xf32>

// CHECK-NEXT: %smooth = dsp.fir %raised, %taps : (tensor<2x12xf32>, tensor<3xf32>) -> tensor<2x12xf32>
%smooth = dsp.fir %raised, %taps : (tensor<2x12xf32>, tensor<3xf32>) -> tensor<2x12xf32>

// CHECK-NEXT: %recent = dsp.window %smooth last 30 : (tensor<2x12xf32>) -> tensor<2x30xf32>
%recent = dsp.window %smooth last 30 : (tensor<2x12xf32>) -> tensor<2x30xf32>

// CHECK-NEXT: %prototype = la.input "prototype" : tensor<32xf32>
%prototype = la.input "prototype" : tensor<32xf32>

// CHECK-NEXT: %frame = dsp.window %x last 8 : (tensor<2x4xf32>) -> tensor<2x8xf32>
%frame = dsp.window %x last 8 : (tensor<2x4xf32>) -> tensor<2x8xf32>

// CHECK-NEXT: %bank = dsp.polyphase %frame, %prototype : (tensor<2x8xf32>, tensor<32xf32>) -> tensor<2x8xf32>
%bank = dsp.polyphase %frame, %prototype : (tensor<2x8xf32>, tensor<32xf32>) -> tensor<2x8xf32>

// CHECK-NEXT: %pair = dsp.polyphase %frame, %prototype branches 4 : (
%pair = dsp.polyphase %frame, %prototype branches 4 : (tensor<2x8xf32>, tensor<32xf32>) -> tensor<2x8xf32>

// CHECK-NEXT: %re, %im = dsp.rfft %bank : (tensor<2x8xf32>) -> (tensor<2x5xf32>, tensor<2x5xf32>)
%re, %im = dsp.rfft %bank : (tensor<2x8xf32>) -> (tensor<2x5xf32>, tensor<2x5xf32>)

// CHECK-NEXT: %a, %b = dsp.fft %bank, %frame : (tensor<2x8xf32>, tensor<2x8xf32>) -> (tensor<2x8xf32>, tensor<2x8xf32>)
%a, %b = dsp.fft %bank, %frame : (tensor<2x8xf32>, tensor<2x8xf32>) -> (tensor<2x8xf32>, tensor<2x8xf32>)

// CHECK-NEXT: %c, %d = dsp.fft inverse %a, %b :
%c, %d = dsp.fft inverse %a, %b : (tensor<2x8xf32>, tensor<2x8xf32>) -> (tensor<2x8xf32>, tensor<2x8xf32>)

la.output "y" %recent : tensor<2x30xf32>
