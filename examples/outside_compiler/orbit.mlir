// Holds a beam on its orbit at 16 places.
%position = control.sensor "position" : tensor<16xf32>
%smooth = control.average %position by 0.5 : tensor<16xf32> -> tensor<16xf32>
%kick = control.pi %smooth kp -0.25 ki -0.125 limit 1.0 : tensor<16xf32> -> tensor<16xf32>
control.actuator "kick" %kick : tensor<16xf32>
