from vlb.workflow import layout, salvage
from vlb.workflow.joint import JointRules
from vlb.workflow.study import one_of, open_study

study = open_study(workflow, config)
joint_rules = JointRules(study, workflow)


wildcard_constraints:
    benchmark=one_of(study.config.benchmarks),
    model=one_of(study.config.models),
    shard=one_of(study.shards),
    corpus=one_of(study.corpora),
    part=one_of(study.corpus_parts),
    seed=r"\d+",
    round=one_of(map(str, layout.ROUNDS)),


onstart:
    study.before_run()


onsuccess:
    study.after_success()


onerror:
    salvage.after_failure(workflow, study.config)
