# yaml-language-server: $schema=config.schema.json
#
# The study of the VLB paper (arXiv 2410.08695) with open models throughout. It needs a cluster:
#   vlb run config/paper.yaml -- download
#   vlb doctor config/paper.yaml -- --profile slurm --sdm conda
#   vlb run config/paper.yaml -- --profile slurm --sdm conda
# docs/how-to/paper.md says where it differs from the paper, and which parts have never run on real weights.

benchmarks:
  seed: {dataset: seed, fraction: 0.1, prompt: {preset: vlmevalkit}}
  mmbench: {dataset: mmbench, fraction: 0.3, prompt: {preset: vlmevalkit}}
  mme: {dataset: mme, prompt: {preset: vlmevalkit}}

variants: paper
seeds: [0, 1, 2, 3, 4]
shards: 8

models:
  planner: {backend: vllm, model: Qwen/Qwen2.5-VL-72B-Instruct, gpus: 4, max_model_len: 32768}
  judge: {backend: vllm, model: OpenGVLab/InternVL3-38B, gpus: 2, max_model_len: 16384, trust_remote_code: true}
  deepseek-vl2: {backend: vllm, model: deepseek-ai/deepseek-vl2-small, args: [--hf-overrides, '{"architectures": ["DeepseekVLV2ForCausalLM"]}']}
  internvl2: {backend: vllm, model: OpenGVLab/InternVL2-8B, trust_remote_code: true}
  idefics3: {backend: vllm, model: HuggingFaceM4/Idefics3-8B-Llama3, max_model_len: 16384}
  llava-1.5: {backend: vllm, model: llava-hf/llava-1.5-7b-hf}
  llava-next: {backend: vllm, model: llava-hf/llava-v1.6-mistral-7b-hf}
  # Above 4096, vLLM gives every prompt Phi's rope for long contexts.
  phi-3.5-vision: {backend: vllm, model: microsoft/Phi-3.5-vision-instruct, max_model_len: 4096, trust_remote_code: true}
  qwen2-vl: {backend: vllm, model: Qwen/Qwen2-VL-7B-Instruct}
  qwen2.5-vl: {backend: vllm, model: Qwen/Qwen2.5-VL-7B-Instruct, max_model_len: 32768}
evaluate: [deepseek-vl2, internvl2, idefics3, llava-1.5, llava-next, phi-3.5-vision, qwen2-vl, qwen2.5-vl]

bootstrap:
  planner: planner
  editor: {backend: powerpaint, resolution: native}
  masks: {backend: sam, model: facebook/sam-vit-huge, points_per_side: 32}
  gates: [clipscore, aesthetic]
  judge: {model: judge, method: verdict}

# cluster: {account: ACCOUNT, partition: cpu, gpu_partition: gpu, gpu_type: h100}
