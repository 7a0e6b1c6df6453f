%x = la.input "x" : tensor<2x4xi32>
%f = la.input "f" : tensor<2xf32>
%y, %z = la.generic "g" [2, 4] "ij,i"(%x, %f) : (tensor<2x4xi32>, tensor<2xf32>) -> (tensor<2xi32>, tensor<2xf32>) {
^bb0(%a: i32, %b: f32):
  %two = la.constant <i32[] [2]> : i32
  %p = la.map "mul"(%a, %a) : (i32, i32) -> i32
  %q = la.map "shift_right"(%p, %two) : (i32, i32) -> i32
  %s = la.accumulate "sum" %q : (i32) -> i32
  %i = la.map "to_int"(%b) : (f32) -> i32
  %t = la.pick %i from <f32[3] [0.5, 1.0, 4.0]> : (i32) -> f32
  la.yield %s, %t : i32, f32
}
%r = la.reindex %z by <i32[3] [1, 0, 1]> : (tensor<2xf32>) -> tensor<3xf32>
%e = la.loop 3 carrying 1(%f, %r) : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32> {
^bb0(%c: tensor<2xf32>, %item: tensor<f32>):
  %n = la.map "add"(%c, %item) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  la.yield %n : tensor<2xf32>
}
la.output "y" %y : tensor<2xi32>
la.output "e" %e : tensor<2xf32>
