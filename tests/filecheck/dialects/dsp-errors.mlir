// RUN: %errors | filecheck %s

// CHECK: dsp.fir: the taps must have one axis, not shape [2, 4]
%x = la.input "x" : tensor<2x4xf32>
%y = dsp.fir %x, %x : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>

// -----

// CHECK: dsp.fir: the operands must hold f32
%x = la.input "x" : tensor<4xi32>
%y = dsp.fir %x, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>

// -----

// CHECK: dsp.fir: the filter's loop nest of shape [65536, 65536] has 4,294,967,296 elements
%x = la.input "x" : tensor<65536xf32>
%y = dsp.fir %x, %x : (tensor<65536xf32>, tensor<65536xf32>) -> tensor<65536xf32>

// -----

// CHECK: dsp.window: a signal needs an axis of samples
%x = la.input "x" : tensor<f32>
%y = dsp.window %x last 4 : (tensor<f32>) -> tensor<4xf32>

// -----

// CHECK: dsp.window: the length must be at least 1, not 0
%x = la.input "x" : tensor<4xf32>
%y = dsp.window %x last 0 : (tensor<4xf32>) -> tensor<4xf32>

// -----

// CHECK: dsp.upsample: the factor must be at least 1, not -2
%x = la.input "x" : tensor<4xf32>
%y = dsp.upsample %x by -2 : (tensor<4xf32>) -> tensor<8xf32>

// -----

// CHECK: dsp.upsample: the result must be (tensor<12xf32>), not (tensor<8xf32>)
%x = la.input "x" : tensor<4xf32>
%y = dsp.upsample %x by 3 : (tensor<4xf32>) -> tensor<8xf32>

// -----

// CHECK: dsp.window: a signal op cannot stand in a loop
%xs = la.input "xs" : tensor<5x2xf32>
%ys = la.loop 5 carrying 0(%xs) : (tensor<5x2xf32>) -> tensor<5x4xf32> {
^bb0(%x: tensor<2xf32>):
  %y = dsp.window %x last 4 : (tensor<2xf32>) -> tensor<4xf32>
  la.yield %y : tensor<4xf32>
}

// -----

// CHECK: dsp.polyphase: a block of 4 samples is not whole frames of 3
%x = la.input "x" : tensor<4xf32>
%taps = la.input "taps" : tensor<6xf32>
%y = dsp.polyphase %x, %taps branches 3 : (tensor<4xf32>, tensor<6xf32>) -> tensor<4xf32>

// -----

// CHECK: dsp.polyphase: a block holds at most 64 frames, not 128
%x = la.input "x" : tensor<256xf32>
%taps = la.input "taps" : tensor<6xf32>
%y = dsp.polyphase %x, %taps branches 2 : (tensor<256xf32>, tensor<6xf32>) -> tensor<256xf32>

// -----

// CHECK: dsp.polyphase: frames of 4 samples need a multiple of 4 taps, not 6
%x = la.input "x" : tensor<4xf32>
%taps = la.input "taps" : tensor<6xf32>
%y = dsp.polyphase %x, %taps : (tensor<4xf32>, tensor<6xf32>) -> tensor<4xf32>

// -----

// CHECK: dsp.fft: a transform's length must be a power of two, 8 or more, not 12
%x = la.input "x" : tensor<12xf32>
%re, %im = dsp.fft %x, %x : (tensor<12xf32>, tensor<12xf32>) -> (tensor<12xf32>, tensor<12xf32>)

// -----

// CHECK: dsp.fft: the planes must be (tensor<8xf32>, tensor<8xf32>), not (tensor<8xf32>, tensor<16xf32>)
%x = la.input "x" : tensor<8xf32>
%y = la.input "y" : tensor<16xf32>
%re, %im = dsp.fft %x, %y : (tensor<8xf32>, tensor<16xf32>) -> (tensor<8xf32>, tensor<8xf32>)

// -----

// CHECK: dsp.rfft: the results must be (tensor<5xf32>, tensor<5xf32>), not (tensor<4xf32>, tensor<4xf32>)
%x = la.input "x" : tensor<8xf32>
%re, %im = dsp.rfft %x : (tensor<8xf32>) -> (tensor<4xf32>, tensor<4xf32>)
