import jax
import jax.numpy as jnp


def program(v1):
    v2 = jnp.exp2(v1)
    return [v2]


run = jax.jit(program)

if __name__ == "__main__":
    # v2 at [1, 1, 0] is 209, but must be from 210 to 221
    v1 = jnp.array([0.0, 0.0, 0.0, 7.75], jnp.bfloat16).reshape([2, 2, 1])
    outputs = run(v1)
    got = outputs[0].reshape(-1)[3].item()
    assert 210.0 <= got <= 221.0, got
