import functools

import numpy as np
import onnx.parser
import onnxruntime

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 21]>
program (float[2] v11, float[1, 2, 1] v6) => (float[] v12) {
    t0 = Constant<value_float = 2.0>()
    t1 = Pow(v6, t0)
    t2 = Constant<value_ints = [-1]>()
    t3 = ReduceMean(t1, t2)
    t4 = Constant<value_float = 0.0625>()
    t5 = Add(t3, t4)
    t6 = Sqrt(t5)
    v7 = Div(v6, t6)
    v12 = Mul(v11, v7)
}
""")


@functools.cache
def session():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(*inputs):
    return session().run(None, dict(zip(["v11", "v6"], inputs, strict=True)))


if __name__ == "__main__":
    # raised InvalidArgument: [ONNXRuntimeError] : 2 : INVALID_ARGUMENT : Non-zero status code
    # returned while running SimplifiedLayerNormalization node. Name:'/SimplifiedLayerNormFusion/'
    # Status Message: Scale and (optional) bias must match X.shape[axis:] or be NumPy-
    # broadcastable to it. X.shape={1,2,1} scale.shape={2} bias.shap
    v11 = np.array([0.0] * 2, np.float32)
    v6 = np.array([0.0] * 2, np.float32).reshape([1, 2, 1])
    outputs = run(v11, v6)
