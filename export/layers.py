"""3D convolutions over time, height and width, for frames laid out as (windows * C, channels, H, W).

They hold ordinary 3D kernels but run as 2D convolutions over stacked neighbors, which every
onnxruntime device supports and the CPU runs faster. A window's end frames stand in for those beyond it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional


def _stacked(frames: Tensor, window: int) -> Tensor:
    """Each frame's channels between those of the frame before it and the frame after it."""
    own = torch.arange(frames.shape[0], device=frames.device)
    position = own % window
    before, after = own - (position > 0).long(), own + (position < window - 1).long()
    return torch.cat([frames.index_select(0, before), frames, frames.index_select(0, after)], dim=1)


class Conv3d(nn.Conv3d):
    """Strides in space only, since three frames cannot be halved. A `depth` of 1 makes it 2D."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1, depth: int = 3) -> None:
        super().__init__(inputs, outputs, (depth, size, size), (1, stride, stride))

    def forward(self, frames: Tensor, window: int) -> Tensor:  # type: ignore[override]
        if window == 1 or self.kernel_size[0] == 1:
            kernel = self.weight.sum(dim=2)
        else:
            frames, kernel = _stacked(frames, window), self.weight.transpose(1, 2).flatten(1, 2)
        return functional.conv2d(frames, kernel, self.bias, self.stride[1], (self.kernel_size[1] - 1) // 2)


class Deconv3d(nn.ConvTranspose3d):
    """Doubles the height and width."""

    def __init__(self, inputs: int, outputs: int, depth: int = 3) -> None:
        super().__init__(inputs, outputs, (depth, 4, 4), (1, 2, 2))

    def forward(self, frames: Tensor, window: int) -> Tensor:  # type: ignore[override]
        if window == 1 or self.kernel_size[0] == 1:
            kernel = self.weight.sum(dim=2)
        else:
            frames, kernel = (
                _stacked(frames, window),
                self.weight.flip(2).permute(2, 0, 1, 3, 4).flatten(0, 1),
            )
        return functional.conv_transpose2d(frames, kernel, self.bias, stride=2, padding=1)
