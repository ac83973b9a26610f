"""The pretrained encoder and the generator, run through onnxruntime."""
