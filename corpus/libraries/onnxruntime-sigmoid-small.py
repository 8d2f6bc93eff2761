import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 21]>
program (float[1, 1] x3) => (float[] v7) {
    v7 = Sigmoid(x3)
}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip(["x3"], inputs, strict=True)))


if __name__ == "__main__":
    # v7 at [0, 0] is 0.00669291615, but must be from 0.00669283187 to 0.00669287005
    x3 = np.array([-5.0] * 1, np.float32).reshape([1, 1])
    outputs = run(x3)
    got = outputs[0].reshape(-1)[0].item()
    assert 0.0066928318701684475 <= got <= 0.006692870054394007, got
