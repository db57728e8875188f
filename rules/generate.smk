# Paint and reword, then apply guards and gates. Round 2 retries what failed round 1.
joint_rules.add(
    "generate",
    inputs=[
        layout.SAMPLES,
        layout.SURVEY,
        layout.PLANS,
        layout.SOURCE_IMAGES,
        study.cutouts,
        study.first_verdicts,
    ],
    outputs=[layout.GENERATED, layout.EDITED_IMAGES],
    log="logs/generate/{benchmark}/{shard}-seed{seed}-round{round}.log",
)
