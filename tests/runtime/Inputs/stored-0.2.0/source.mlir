builtin.module {
  %0 = la.input "x" : tensor<4xf32>
  %1 = la.param "w" <f32[4, 2] [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]> : tensor<4x2xf32>
  %2 = la.constant <f32[2] [0.0, 0.0]> : tensor<2xf32>
  %3 = la.state "h" %2 : tensor<2xf32> -> tensor<2xf32>
  %4 = la.matmul %0, %1 : (tensor<4xf32>, tensor<4x2xf32>) -> tensor<2xf32>
  %5 = la.map "add"(%4, %3) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %6 = la.map "tanh"(%5) : (tensor<2xf32>) -> tensor<2xf32>
  la.output "y" %6 : tensor<2xf32>
  la.next %3 = %6 : tensor<2xf32>, tensor<2xf32>
  %7 = la.map "sigmoid"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %8 = la.softmax %7 along 0 : (tensor<4xf32>) -> tensor<4xf32>
  la.output "z" %8 : tensor<4xf32>
}
