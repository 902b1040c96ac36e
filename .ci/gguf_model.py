"""Convert a SmolLM2 chat model for llama-server: python .ci/gguf_model.py HUB_NAME FILE"""

import sys
from pathlib import Path

import gguf
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from transformers import AutoConfig, AutoTokenizer

name, target = sys.argv[1:]
folder = Path(snapshot_download(name, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
config, tokenizer = AutoConfig.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
writer = gguf.GGUFWriter(target, "llama")

for key, value in {
    "block_count": config.num_hidden_layers,
    "context_length": config.max_position_embeddings,
    "embedding_length": config.hidden_size,
    "feed_forward_length": config.intermediate_size,
    "attention.head_count": config.num_attention_heads,
    "attention.head_count_kv": config.num_key_value_heads,
}.items():
    writer.add_uint32(f"llama.{key}", value)
writer.add_float32("llama.rope.freq_base", config.rope_parameters["rope_theta"])
writer.add_float32("llama.attention.layer_norm_rms_epsilon", config.rms_norm_eps)

ids = range(config.vocab_size)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokenizer.convert_ids_to_tokens(list(ids)))
writer.add_token_types(
    [gguf.TokenType["CONTROL" if i in tokenizer.added_tokens_decoder else "NORMAL"] for i in ids]
)
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

# llama.cpp rotates neighbouring rows of a head, where transformers pairs each with the one half a head on.
width = config.hidden_size // config.num_attention_heads
order = torch.arange(width).view(2, -1).T.flatten()
known = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
for key, tensor in load_file(folder / "model.safetensors").items():
    if ".q_proj." in key or ".k_proj." in key:
        tensor = tensor.unflatten(0, (-1, width))[:, order].flatten(0, 1)
    kind = gguf.GGMLQuantizationType["Q8_0" if tensor.dim() == 2 else "F32"]
    data = gguf.quantize(tensor.float().numpy(), kind)
    writer.add_tensor(f"{known[key.removesuffix('.weight')]}.weight", data, raw_dtype=kind)

for write in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file):
    write()
writer.close()
