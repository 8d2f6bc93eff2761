import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 22]>
program (float16[1, 1] x1, float16[1, 1, 1, 1] v0, float16[1, 1, 1] v3)
    => (float16[] v5, float16[] v16) {
    v4 = Transpose<perm = [1, 0, 2]>(v3)
    v5 = MatMul(v4, x1)
    t2 = Constant<value_float = -1.5>()
    t3 = Cast<to = 10>(t2)
    v16 = Add(v0, t3)
}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip(["x1", "v0", "v3"], inputs, strict=True)))


if __name__ == "__main__":
    # it ended with SIGSEGV
    x1 = np.array([0.0] * 1, np.float16).reshape([1, 1])
    v0 = np.array([0.0] * 1, np.float16).reshape([1, 1, 1, 1])
    v3 = np.array([0.0] * 1, np.float16).reshape([1, 1, 1])
    outputs = run(x1, v0, v3)
