// RUN: %roundtrip | filecheck %s
// RUN: dfc-opt %s -p 'dfc-tile{target=aie},dfc-vectorize' | filecheck %s --check-prefix VECTOR
// RUN: dfc-opt %s -p dfc-aie -t cpp | filecheck %s --check-prefix CPP

// CHECK: host.platform "xilinx_vck190_base_202410_1" profile
// CHECK: host.feed %in "x" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> header :
// CHECK: host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> :

// The platform gives the target. The header is released before the loop acquires the same port again.
// VECTOR:      stream.target {{.*}}device = "vck190"{{.*}}vitis = "2024.1"} floor [16384, 16384]
// VECTOR:      %[[HEADER:.*]] = adf.acquire %in
// VECTOR-NEXT: %[[COUNT:.*]] = kernel.load %[[HEADER]][0]
// VECTOR-NEXT: adf.release %[[HEADER]]
// VECTOR-NEXT: kernel.for 2048 count %[[COUNT]]
// VECTOR:      adf.int "abs"

// CPP:      const int trips = ext_elem(v0, 0);
// CPP-NEXT: for (int i = 0; i < trips; ++i) {
// CPP:      ext_w(abs16(xset_w(0, v1), 0, 0x76543210, 0), 0);
host.platform "xilinx_vck190_base_202410_1" profile
%in = stream.channel "x" "buffer" : !stream.channel<vector<8xi32>>
%out = stream.channel "y" "buffer" : !stream.channel<vector<8xi32>>
host.feed %in "x" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> header : !stream.channel<vector<8xi32>>
host.drain %out "y" "int8" [-1] length "n" rows 32 by <i32[32] 0 + [1]> : !stream.channel<vector<8xi32>>
stream.task "t" {
  %header = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
  %count = la.reindex %header by <i32[] [0]> : (tensor<1x8xi32>) -> tensor<i32>
  la.loop 2048 counted carrying 0(%count) : (tensor<i32>) -> () {
    %x = stream.receive %in : !stream.channel<vector<8xi32>> -> tensor<1x8xi32>
    %y = la.generic "f" [1, 8] "ij"(%x) unroll [1, 8] : (tensor<1x8xi32>) -> tensor<1x8xi32> {
    ^bb0(%w: i32):
      %r = la.map "abs"(%w) : (i32) -> i32
      la.yield %r : i32
    }
    stream.send %out, %y : !stream.channel<vector<8xi32>>, tensor<1x8xi32>
    la.yield
  }
}
