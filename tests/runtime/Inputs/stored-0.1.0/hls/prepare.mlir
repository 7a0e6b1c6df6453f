builtin.module {
  %0 = la.param "w" <f32[4, 2] [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]> : tensor<4x2xf32>
  %1 = la.reindex %0 by <i32[8, 1] 0 + [1, 0]> : (tensor<4x2xf32>) -> tensor<8x1xf32>
  la.output "0" %1 : tensor<8x1xf32>
}
