import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 21]>
program (float[1] v8) => (float[] v10) {
    t0 = Constant<value_float = 2.0>()
    t1 = Pow(v8, t0)
    t2 = Constant<value_ints = [-1]>()
    t3 = ReduceMean(t1, t2)
    t4 = Constant<value_float = 0.0625>()
    t5 = Add(t3, t4)
    t6 = Sqrt(t5)
    v9 = Div(v8, t6)
    t8 = Constant<value_float = 1.0>()
    v10 = Mul(v9, t8)
}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip(["v8"], inputs, strict=True)))


if __name__ == "__main__":
    # Creating the session raises InvalidArgument: the input 'v9' no longer exists.
    v8 = np.array([1.0] * 1, np.float32)
    outputs = run(v8)
