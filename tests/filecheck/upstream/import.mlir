// RUN: dfc-opt %s | filecheck %s
// RUN: xdsl-opt %s -p dfc-import | filecheck %s
// RUN: xdsl-opt %s -p 'dfc-aie{max-tiles=1}' | dfc-opt -t cpp | filecheck %s --check-prefix=CPP
// RUN: xdsl-opt %s -p 'dfc-prepare,dfc-tile{target=hls},dfc-vectorize' | filecheck %s --check-prefix=HLS

// A sum of products is one la.matmul, and a start of zeros is not added.
// CHECK:      la.input "samples" : tensor<1x4xf32>
// CHECK:      la.input "w" : tensor<4x8xf32>
// CHECK:      la.matmul
// CHECK-NOT:  la.map "add"
// CHECK:      la.map "tanh"
// CHECK-NEXT: la.output "result0"
// CHECK-NEXT: la.output "linear"
// CPP: class Design : public adf::graph
// HLS: vitis.pipeline
func.func @layer(%x: tensor<1x4xf32> {dfc.name = "samples"}, %w: tensor<4x8xf32>)
    -> (tensor<1x8xf32>, tensor<1x8xf32> {dfc.name = "linear"}) {
  %zeros = arith.constant dense<0.0> : tensor<1x8xf32>
  %z = linalg.matmul ins(%x, %w : tensor<1x4xf32>, tensor<4x8xf32>) outs(%zeros : tensor<1x8xf32>) -> tensor<1x8xf32>
  %y = math.tanh %z : tensor<1x8xf32>
  return %y, %z : tensor<1x8xf32>, tensor<1x8xf32>
}
