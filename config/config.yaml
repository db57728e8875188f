# yaml-language-server: $schema=config.schema.json
#
# The demo. It downloads two small models and no data set. Its result is the model's accuracy on
# drawn questions, level by level. POPE and FOIL are here to show the variants: their photographs
# come with scikit-image, with model-labelled annotations, and are too few for a meaningful score.
#
# Relative paths resolve against this file's folder. Only `benchmarks` and `models` are required.

benchmarks:
  drawn:                          # new questions, which no model has seen
    build: drawn
    questions: 72
    levels: [1, 2, 3, 5]          # of 1 to 10
    prompt: {max_tokens: 48}      # so small a model may repeat itself without end
    variants: []
  pope:
    build: pope
    # For your own data, replace `dataset` with `instances`, `images` and, if you have it, `captions`.
    dataset: demo
    splits: [adversarial]
    positives: 2
    limit: 2                      # images
  foil:
    build: foil
    dataset: demo
    limit: 2
    variants: [V1, L2]            # in place of the list below

# V1 adds an object, V2 removes one, V3 outpaints. L1 substitutes words, L2 rephrases,
# L3 adds relevant context and L4 irrelevant context. `paper` stands for the paper's twenty recipes.
# Add `blind` to drop the images, and see what the text alone gives away.
variants: [V1, V2, V3, L1, L2, L3, L4, V1+V3+L4]
seeds: [0]                        # each seed makes its own variants

models:
  smol:
    backend: transformers
    model: HuggingFaceTB/SmolVLM-256M-Instruct
    processor: {do_image_splitting: false}
    gpus: 0                       # on a cluster, ask for no GPU
  # big: {backend: vllm, model: OpenGVLab/InternVL3-38B, gpus: 2, trust_remote_code: true}
  # hosted: {backend: openai, model: NAME, base_url: "https://HOST/v1", api_key_env: MY_KEY}

bootstrap:
  planner: rules                  # or the name of a model
  editor: {backend: composite}    # on a GPU: {backend: powerpaint, resolution: native}
  judge: {model: smol, method: paired, counterfactuals: false}
  attempts: 1                     # the paper, and the default, allow five

# With --profile slurm:
# cluster: {account: ACCOUNT, partition: cpu, gpu_partition: gpu, gpu_type: a100}
