# Ask the judge about the attempts of all seeds, so that it loads once per round.
joint_rules.add(
    "judge",
    inputs=[
        layout.SAMPLES,
        expand(layout.GENERATED, seed=study.config.seeds, allow_missing=True),
        expand(layout.EDITED_IMAGES, seed=study.config.seeds, allow_missing=True),
    ],
    outputs=[layout.JUDGED],
    log="logs/judge/{benchmark}/{shard}-round{round}.log",
)
