// RUN: dfc-opt %s -p 'dfc-prepare,dfc-tile{target=aie goal=throughput max-tiles=2}' | filecheck %s

// The stages are shared between two cores. Each nest has one loop and one row of lanes, and the FIFOs are short.
// CHECK:       stream.channel "fft0_to_fft1" "stream" depths [2]
// CHECK:       stream.task "fft0" overlapped
// CHECK:         la.generic "fft" [{{[0-9]+}}, 8] {{.*}} unroll [1, 8]
// CHECK:       stream.task "fft1" overlapped
// CHECK-NOT:   stream.task
%a = la.input "a" : tensor<2x256xf32>
%re, %im = dsp.rfft %a : (tensor<2x256xf32>) -> (tensor<2x129xf32>, tensor<2x129xf32>)
la.output "re" %re : tensor<2x129xf32>
la.output "im" %im : tensor<2x129xf32>
