import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 21]>
program (float[2] x7, float[2, 2] v18) => (float[] v24) {
    t0 = Constant<value_float = 2.0>()
    v19 = Pow(v18, t0)
    t2 = Constant<value_ints = [-1]>()
    v20 = ReduceMean<keepdims = 0>(v19, t2)
    t4 = Constant<value_float = 1.0>()
    v21 = Add(v20, t4)
    v22 = Sqrt(v21)
    v23 = Div(v18, v22)
    v24 = Mul(v23, x7)
}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip(["x7", "v18"], inputs, strict=True)))


if __name__ == "__main__":
    # v24 at [0, 1] is 0.816496551, but must be from 0.999995947 to 1.00000405
    x7 = np.array([0.0, 1.0], np.float32)
    v18 = np.array([0.0, 1.0, 0.0, 0.0], np.float32).reshape([2, 2])
    outputs = run(x7, v18)
    got = outputs[0].reshape(-1)[1].item()
    assert 0.9999959468841553 <= got <= 1.0000040531158447, got
