# yaml-language-server: $schema=config.schema.json
#
# POPE and FOIL from COCO val2017, at laptop size. It downloads the annotations (241 MB) and only
# the images that it uses. `vlb estimate config/coco.yaml` counts the work once they are built.

benchmarks:
  pope: {build: pope, dataset: coco2017, splits: [adversarial, balanced], limit: 30, min_area: 0.002}
  foil: {build: foil, dataset: coco2017, tasks: [T1], limit: 15, min_area: 0.002}

variants: [V1, V3, L4, V1+V3+L4]
seeds: [0]

models:
  smol:
    backend: transformers
    model: HuggingFaceTB/SmolVLM-256M-Instruct
    processor: {do_image_splitting: false}
    gpus: 0

# COCO's annotations let the guards work without a judge, and so small a judge would only flatter itself.
bootstrap:
  judge: none
