"""Real architectures with a few random weights, as folders that a user might name as encoders."""

import json

import torch
import transformers

from adsray.features.recipe import SpeechConfig

DEAF = SpeechConfig(enabled=False)
_SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
_VISION = {**_SMALL, "image_size": 32, "patch_size": 16}


def tiny_picture_model(folder, seed=0, width=16):
    torch.manual_seed(seed)
    config = transformers.ViTConfig(**_VISION | {"hidden_size": width})
    return _saved(transformers.ViTModel(config), folder)


def tiny_video_model(folder):
    torch.manual_seed(0)
    across_frames = {f"mit_{name}": value for name, value in _SMALL.items()}
    config = transformers.XCLIPConfig(
        vision_config={**_VISION, **across_frames, "num_frames": 4},
        text_config=_SMALL,
        projection_dim=16,
        prompt_num_attention_heads=2,
    )
    return _saved(transformers.XCLIPModel(config), folder)


def _saved(model, folder):
    model.save_pretrained(folder)
    processor = {"size": 32, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return str(folder)
