import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 21]>
program (float[1, 1, 1] v7) => (float[] v8) {
    v8 = MaxPool<kernel_shape = [3], strides = [3], pads = [1, 1]>(v7)
}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip(["v7"], inputs, strict=True)))


if __name__ == "__main__":
    # v8 at [0, 0, 0] is -3.40282347e+38, but must be -inf
    v7 = np.array([float("-inf")] * 1, np.float32).reshape([1, 1, 1])
    outputs = run(v7)
    got = outputs[0].reshape(-1)[0].item()
    assert float("-inf") <= got <= float("-inf"), got
