builtin.module {
  %0 = la.param "w" <f32[4, 2] [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]> : tensor<4x2xf32>
  %1 = la.param "mask(x)" <f32[4] [1.0, 1.0, 1.0, 1.0]> : tensor<4xf32>
  %2 = la.reindex %1 by <i32[1, 8] [0, 1, 2, 3, -1, -1, -1, -1]> : (tensor<4xf32>) -> tensor<1x8xf32>
  %3 = la.param "mask(y)" <f32[2] [1.0, 1.0]> : tensor<2xf32>
  %4 = la.reindex %3 by <i32[1, 8] [0, 1, -1, -1, -1, -1, -1, -1]> : (tensor<2xf32>) -> tensor<1x8xf32>
  %5 = la.reindex %0 by <i32[4, 8] [0, 1, -1, -1, -1, -1, -1, -1, 2, 3, -1, -1, -1, -1, -1, -1, 4, 5, -1, -1, -1, -1, -1, -1, 6, 7, -1, -1, -1, -1, -1, -1]> : (tensor<4x2xf32>) -> tensor<4x8xf32>
  la.output "0" %2 : tensor<1x8xf32>
  la.output "1" %4 : tensor<1x8xf32>
  la.output "2" %5 : tensor<4x8xf32>
  la.output "param w" %0 : tensor<4x2xf32>
}
