"""Traces the encoders into ONNX graphs that hold no weights: `python -m training.graphs`."""

import numpy as np
import onnx
import torch

from stilltrue.infra.models.assembly import SHIPPED
from stilltrue.infra.models.bases import DEBERTA, MAX_TOKENS, MINILM, WIDTH, Base, encoder_weights
from stilltrue.infra.models.hub import from_hub
from training.network import encode


def trace(base: Base, *, head: bool) -> onnx.ModelProto:
    file = from_hub(base.name, ("model.safetensors",), base.revision)
    weights = {name: torch.tensor(np.ascontiguousarray(array)) for name, array in encoder_weights(base, file)}
    if head:
        weights |= {"head.hidden": torch.eye(WIDTH), "head.hidden_bias": torch.zeros(WIDTH)}
        weights |= {"head.out": torch.zeros(WIDTH, 5), "head.out_bias": torch.zeros(5)}

    class Encoder(torch.nn.Module):
        def forward(self, words: torch.Tensor, tensors: list[torch.Tensor]) -> torch.Tensor:
            return encode(base, dict(zip(weights, tensors, strict=True)), words)

    free = torch.export.Dim.DYNAMIC
    shapes = [{1: free} if name == "head.out" else {0: free} if name == "head.out_bias" else None for name in weights]
    program = torch.onnx.export(
        Encoder().eval(),
        (torch.zeros(2, 9, WIDTH), list(weights.values())),
        input_names=["words", *weights],
        dynamic_shapes=({0: free, 1: torch.export.Dim("length", min=2, max=MAX_TOKENS)}, shapes),
        opset_version=20,
        verbose=False,
    )
    assert program is not None
    return _quantised(program.model_proto)


def _quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    """With integer products in place of the large ones, and none of the tracer's notes, which hold file paths."""
    graph = model.graph
    for node in graph.node:
        del node.metadata_props[:]
        if node.op_type == "MatMul" and node.input[1].endswith(".matrix"):
            node.op_type, node.domain = "DynamicQuantizeMatMul", "com.microsoft"
            node.input.append(node.input[1].replace(".matrix", ".scale"))
            graph.input.append(onnx.helper.make_tensor_value_info(node.input[2], onnx.TensorProto.FLOAT, [None]))
    for value in (*graph.input, *graph.output, *graph.initializer):
        del value.metadata_props[:]
        if value.name.endswith(".matrix"):
            value.type.tensor_type.elem_type = onnx.TensorProto.INT8
    del graph.value_info[:], graph.metadata_props[:]
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return model


if __name__ == "__main__":
    for each in (DEBERTA, MINILM):
        onnx.save(trace(each, head=each is DEBERTA), SHIPPED / f"{each.architecture}.onnx")
