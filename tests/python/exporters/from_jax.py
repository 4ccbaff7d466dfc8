import jax
import jax2onnx
from flax import linen, nnx
from numpy.testing import assert_allclose


def test_jax(exported, x, rng):
    first, second = (jax.numpy.array(rng.normal(0, 0.3, shape)) for shape in [(6, 8), (8, 3)])

    def model(x):
        return jax.nn.softmax(jax.nn.gelu(x @ first + 1) @ second)

    net = exported("JAX", jax2onnx=jax2onnx, model=model, width=6)
    assert_allclose(net(x), model(x), atol=1e-5)


def test_flax_nnx(exported, x):
    seeds = nnx.Rngs(0)
    model = nnx.Sequential(
        nnx.Linear(6, 8, rngs=seeds),
        nnx.BatchNorm(8, rngs=seeds),
        nnx.relu,
        nnx.Dropout(0.5, rngs=seeds),
        nnx.LayerNorm(8, rngs=seeds),
        nnx.Linear(8, 3, rngs=seeds),
    )
    model.eval()
    net = exported("Flax NNX", jax2onnx=jax2onnx, model=model, width=6)
    assert_allclose(net(x), model(x), atol=1e-5)


def test_flax_linen(exported, x):
    model = linen.Sequential([linen.Dense(8), linen.LayerNorm(), linen.silu, linen.Dense(3)])
    variables = model.init(jax.random.key(0), x)
    net = exported("Flax Linen", jax2onnx=jax2onnx, model=model, variables=variables, width=6)
    assert_allclose(net(x), model.apply(variables, x), atol=1e-5)
