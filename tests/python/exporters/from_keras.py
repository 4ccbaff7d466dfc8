import keras
import tf2onnx
import tf_keras
from numpy.testing import assert_allclose


def model_of(library):
    library.utils.set_random_seed(0)
    layers = library.layers
    return library.Sequential(
        [
            layers.Input((6,)),
            layers.Dense(8, "gelu"),
            layers.BatchNormalization(),
            layers.Dropout(0.5),
            layers.LayerNormalization(),
            layers.Dense(3, "softmax"),
        ]
    )


def test_keras_3(exported, x):
    model = model_of(keras)
    expected = model(x)
    assert_allclose(exported("Keras 3", model=model)(x), expected, atol=1e-5)


def test_keras_2(exported, x):
    model = model_of(tf_keras)
    net = exported("Keras 2, TensorFlow", tf2onnx=tf2onnx, model=model)
    assert_allclose(net(x), model(x), atol=1e-5)
