import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 21]>
program (float[2, 2] v4, float[2] v24) => (float[] v25) {
    v5 = Transpose<perm = [1, 0]>(v4)
    v25 = MatMul(v5, v24)
}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip(["v4", "v24"], inputs, strict=True)))


if __name__ == "__main__":
    # v25 at [0] is 0, but must be from 0.999997854 to 1.00000215
    v4 = np.array([0.0, 0.0, 1.0, 0.0], np.float32).reshape([2, 2])
    v24 = np.array([0.0, 1.0], np.float32)
    outputs = run(v4, v24)
    got = outputs[0].reshape(-1)[0].item()
    assert 0.9999978542327881 <= got <= 1.000002145767212, got
