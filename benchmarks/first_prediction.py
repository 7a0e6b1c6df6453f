"""`python first_prediction.py TOOL` takes model.onnx to a prediction, and then predicts for the samples in x.npy.

It prints the CPU seconds to the first prediction, and the samples in each second after it.
"""

import resource
import sys
import warnings

import numpy as np


def seconds():
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


def with_dfc(target):
    import dfc

    design = dfc.compile("model.onnx", target=target)
    return lambda x: design.run({"x": x})["y"]


def with_hls4ml():
    warnings.simplefilter("ignore")
    sys.modules["aie4ml"] = None  # or hls4ml would be charged for loading it as a plugin
    import hls4ml
    from qonnx.core.modelwrapper import ModelWrapper
    from qonnx.transformation.channels_last import ConvertToChannelsLastAndClean
    from qonnx.transformation.gemm_to_matmul import GemmToMatMul
    from qonnx.util.cleanup import cleanup_model

    model = ModelWrapper("model.onnx")
    if model.get_nodes_by_op_type("GRU"):
        project = hls4ml_gru(model)
    else:
        model = cleanup_model(model)
        if images := model.get_nodes_by_op_type("Conv"):
            model = model.transform(ConvertToChannelsLastAndClean(make_input_channels_last=True))
        model = cleanup_model(model.transform(GemmToMatMul()))
        config = hls4ml.utils.config_from_onnx_model(model, backend="Vitis")
        project = hls4ml.converters.convert_from_onnx_model(
            model, hls_config=config, backend="Vitis", io_type="io_stream" if images else "io_parallel"
        )
    project.compile()
    return project.predict


def hls4ml_gru(model):
    """hls4ml reads no GRU from ONNX, so it gets the layer as its Keras reader would describe it."""
    import hls4ml

    w, r, b = (model.get_initializer(name)[0] for name in "wrb")
    steps, _, inputs = model.get_tensor_shape("x")
    layer = {"name": "gru", "class_name": "GRU", "inputs": ["x"], "n_timesteps": steps, "n_in": inputs}
    layer |= {"n_out": r.shape[1], "activation": "tanh", "recurrent_activation": "sigmoid", "apply_reset_gate": "after"}
    layer |= dict.fromkeys(("return_sequences", "return_state", "time_major"), False)
    layer |= {"weight_data": w.T, "recurrent_weight_data": r.T}
    layer["bias_data"], layer["recurrent_bias_data"] = np.split(b, 2)
    config = hls4ml.utils.config.create_config(backend="Vitis")
    config["HLSConfig"] = {"Model": {"Precision": "fixed<16,6>", "ReuseFactor": 1}}
    source = {"name": "x", "class_name": "InputLayer", "input_shape": [steps, inputs]}
    return hls4ml.model.ModelGraph.from_layer_list(config, [source, layer])


def main(tool):
    x = np.load("x.npy")
    predict = with_hls4ml() if tool == "hls4ml" else with_dfc(tool)
    predict(x[:1])
    first, count = seconds(), 1

    def timed():
        start = seconds()
        predict(x[:count])
        return seconds() - start

    # A longer run may call for another build, so the one that counts is a repeat.
    while (taken := timed()) < 0.25 and count < len(x):
        count = min(4 * count, len(x))
    print(first, count / min(taken, timed()))


if __name__ == "__main__":
    main(sys.argv[1])
