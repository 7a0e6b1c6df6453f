%x = la.input "x" : tensor<2xf32>
%w = la.param "w" <f32[2] [1.0, 2.0]> : tensor<2xf32>
%y = la.map "mul"(%w, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
la.output "y" %y : tensor<2xf32>
%label = la.input "y" role "label" : tensor<2xf32>
%miss = la.map "sub"(%y, %label) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
%rate = la.factor : tensor<f32>
%step = la.map "mul"(%miss, %rate) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
%total = la.total "change" : tensor<2xf32>
%sum = la.state "change" %total : tensor<2xf32> -> tensor<2xf32>
%more = la.map "add"(%sum, %step) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
la.next %sum = %more : tensor<2xf32>, tensor<2xf32>
%error = la.total "error" : tensor<f32>
%before = la.state "error" %error : tensor<f32> -> tensor<f32>
%all = la.reduce "sum" %miss over [0] : (tensor<2xf32>) -> tensor<f32>
%after = la.map "add"(%before, %all) : (tensor<f32>, tensor<f32>) -> tensor<f32>
la.next %before = %after : tensor<f32>, tensor<f32>
la.update {
^bb0(%count: tensor<f32>):
  la.adjust %w by %total : tensor<2xf32>, tensor<2xf32>
  %loss = la.map "div"(%error, %count) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  la.yield %loss : tensor<f32>
}
