// RUN: dfc-opt %s --split-input-file -p dfc-decompose | filecheck %s

// The first stage has radix 4 and no twiddles. Each further one doubles the length.
// CHECK-LABEL: la.input "complex"
// CHECK:         la.generic "fft" [4] "i,i,i,i,i,i,i,i"
// CHECK-NOT:     "mul"
// CHECK:         la.generic "fft" [2, 4] "ij,ij,j,ij,j,ij"
// CHECK:         la.generic "fft" [4, 2] "ij,ij,ij,ij,ij,ij"
// CHECK-NOT:     la.generic
%a = la.input "complex" : tensor<16xf32>
%b = la.input "b" : tensor<16xf32>
%re, %im = dsp.fft %a, %b : (tensor<16xf32>, tensor<16xf32>) -> (tensor<16xf32>, tensor<16xf32>)
la.output "re" %re : tensor<16xf32>
la.output "im" %im : tensor<16xf32>

// -----

// Of each eight bins of real samples, five are computed.
// CHECK-LABEL: la.input "real"
// CHECK:         la.generic "fft" [4] "i,i,i,i,i,i,i,i"
// CHECK:         la.generic "fft" [2, 5]
// CHECK:         la.generic "fft" [5, 2]
// CHECK:         la.output "re" %{{.*}} : tensor<17xf32>
%x = la.input "real" : tensor<32xf32>
%re, %im = dsp.rfft %x : (tensor<32xf32>) -> (tensor<17xf32>, tensor<17xf32>)
la.output "re" %re : tensor<17xf32>
la.output "im" %im : tensor<17xf32>

// -----

// One nest gives the sum, and moves each frame on to the next state.
// CHECK-LABEL: la.input "frames"
// CHECK-COUNT-2: la.state "frame"
// CHECK:         la.generic "polyphase" [4] "i,i,i,i,i,i"
// CHECK-NOT:     la.generic
// CHECK-COUNT-2: la.next
%x = la.input "frames" : tensor<4xf32>
%taps = la.input "taps" : tensor<12xf32>
%y = dsp.polyphase %x, %taps : (tensor<4xf32>, tensor<12xf32>) -> tensor<4xf32>
la.output "y" %y : tensor<4xf32>
