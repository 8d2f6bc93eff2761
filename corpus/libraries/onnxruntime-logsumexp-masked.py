import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 21]>
program (float[2, 2, 2] x0) => (float[] v0) {
    t0 = Constant<value_ints = [-1]>()
    v0 = ReduceLogSumExp<keepdims = 0>(x0, t0)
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
    # v0 at [1, 0] is -inf, but must be from -4096.00586 to -4095.99414
    x0 = np.array([0.0, 0.0, 0.0, 0.0, float("-inf"), -4096.0, 0.0, 0.0], np.float32).reshape(
        [2, 2, 2]
    )
    outputs = run(x0)
    got = outputs[0].reshape(-1)[2].item()
    assert -4096.005859375 <= got <= -4095.994140625, got
