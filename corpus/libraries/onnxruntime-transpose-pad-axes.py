import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 21]>
program (float[2, 1] x0) => (float[] v21) {
    v0 = Transpose<perm = [1, 0]>(x0)
    t1 = Constant<value_ints = [-1, 2]>()
    t2 = Constant<value_float = 3.0>()
    t3 = Constant<value_ints = [-1]>()
    v12 = Pad(v0, t1, t2, t3)
    v21 = Transpose<perm = [0, 1]>(v12)
}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip(["x0"], inputs, strict=True)))


if __name__ == "__main__":
    # raised InvalidArgument: [ONNXRuntimeError] : 2 : INVALID_ARGUMENT : Non-zero status code
    # returned while running Gather node. Name:'Gather' Status Message: indices element out of
    # data bounds, idx=3 must be within the inclusive range [-2,1]
    x0 = np.array([0.0] * 2, np.float32).reshape([2, 1])
    outputs = run(x0)
