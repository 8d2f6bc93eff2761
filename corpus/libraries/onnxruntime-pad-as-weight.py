import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 21]>
program (float[1, 1, 1] v2, float[1, 1, 1] v3) => (float[] v6) {
    t0 = Constant<value_ints = [0, 0, 1, 0, 0, 1]>()
    v4 = Pad(v2, t0)
    v6 = Conv<strides = [2], pads = [1, 1]>(v3, v4)
}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip(["v2", "v3"], inputs, strict=True)))


if __name__ == "__main__":
    # raised InvalidArgument: [ONNXRuntimeError] : 2 : INVALID_ARGUMENT : Invalid model. Node
    # input 'v4' is not a graph input, initializer, or output of a previous node.
    v2 = np.array([1.0] * 1, np.float32).reshape([1, 1, 1])
    v3 = np.array([0.7069277763366699] * 1, np.float32).reshape([1, 1, 1])
    outputs = run(v2, v3)
