"""Turns an OpenVINO Transformer's linear layers to int8, with no calibration data.

Plain int8 ruins a vision Transformer, whose activations have a few huge channels and a few huge
tokens. So each token gets a scale of its own at run time, and the channels are first mixed by an
orthogonal Hadamard matrix, which spreads the outliers and is undone in the weights.

Each layer becomes a 1 × 1 convolution, since OpenVINO has a fast int8 kernel on AVX2 for that and none for a
matrix product. Weights have 7 bits, which the 16-bit sums of CPUs without VNNI can hold.
"""

from collections import defaultdict
from functools import reduce
from typing import Any

import numpy as np

from adsray.core.arrays import Floats

_BLOCK = 32
_LARGEST_WEIGHT = 63
_POINTWISE = [1, 1], [0, 0], [0, 0], [1, 1]
"""Strides, padding before and after, and dilations."""
_MIXING = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5) / _BLOCK**0.5).astype(np.float32)


def quantize(model: Any, ops: Any) -> None:
    """Rewrite `model` in place, with the OpenVINO opset `ops`. Its shapes must be fixed."""
    layers_by_input = defaultdict(list)
    for node in model.get_ordered_ops():
        if (weights := _linear_weights(node)) is not None and node.output(0).partial_shape.is_static:
            layers_by_input[node.input_value(0)].append((node, weights))
    for tokens, layers in layers_by_input.items():
        quantized, token_scales = _quantized_tokens(tokens, ops)
        for node, weights in layers:
            product = _product(quantized, weights, ops)
            product = ops.reshape(ops.transpose(product, [0, 2, 3, 1]), list(node.output(0).shape), False)
            node.output(0).replace(ops.multiply(product, token_scales).output(0))


def _linear_weights(node: Any) -> Floats | None:
    """[outputs, inputs], if the node is a linear layer."""
    if node.get_type_name() != "MatMul" or node.get_transpose_a() or not node.get_transpose_b():
        return None
    source = node.input_value(1).get_node()
    if source.get_type_name() != "Constant" or source.data.ndim != 2 or source.data.shape[1] % _BLOCK:
        return None
    return source.data


def _quantized_tokens(tokens: Any, ops: Any) -> tuple[Any, Any]:
    """The tokens as an image [1, channels, tokens, 1], and their scales."""
    *leading, channels = tokens.shape
    blocks = ops.matmul(ops.reshape(tokens, [-1, _BLOCK], False), _MIXING, False, False)
    mixed = ops.reshape(blocks, [1, -1, 1, channels], False)
    # Two reductions are faster than one over absolute values, which would first have to be written out.
    largest = ops.maximum(ops.reduce_max(mixed, [-1], True), ops.negative(ops.reduce_min(mixed, [-1], True)))
    scales = ops.maximum(largest, np.float32(1e-12))
    low, high = np.float32(-128 / 127), np.float32(1)
    levels = np.float32(0), np.float32(255)  # Unsigned, which the kernels load and run faster.
    quantized = ops.fake_quantize(ops.multiply(mixed, ops.divide(high, scales)), low, high, *levels, 256)
    return ops.transpose(quantized, [0, 3, 1, 2]), ops.reshape(scales, [*leading, 1], False)


def _product(tokens: Any, weights: Floats, ops: Any) -> Any:
    """Of tokens whose levels 1 to 255 stand for −1 to 1."""
    mixed = (weights.reshape(-1, _BLOCK) @ _MIXING).reshape(*weights.shape, 1, 1)
    scales = np.abs(mixed).max(1, keepdims=True).clip(min=1e-12) / _LARGEST_WEIGHT
    levels, steps = np.round(mixed / scales), scales / 127
    product = ops.convolution(
        tokens, ops.multiply(ops.convert(levels.astype(np.int8), "f32"), steps), *_POINTWISE
    )
    return ops.add(product, -128 * (levels * steps).sum(1)[None])
