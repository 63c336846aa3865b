# What `adsray sweep` searches unless given --space. Each range holds the default's own value.
structure.fusion.width: {choices: [8, 16, 32]}
structure.fusion.layers: {choices: [0, 1]}
structure.bmn.pem_samples: {choices: [2, 4, 8]}
structure.bmn.restraint: {low: 30.0, high: 1000.0, log: true}
structure.cues.joint_noise: {low: 0.3, high: 1.2}
structure.tagging.penalty: {low: 0.02, high: 0.3, log: true}
structure.schedule.learning_rate: {low: 0.004, high: 0.02, log: true}

# These need no training, so each trial tries many of them on its saved outputs.
structure.decoding.retrieval_weight: {low: 0.0, high: 1.0}
structure.decoding.neighbours: {low: 3, high: 20}
structure.decoding.reranking: {low: 0.0, high: 0.6}
structure.decoding.inner_exponent: {low: 0.0, high: 1.0}
structure.decoding.boundary_threshold: {low: 0.4, high: 0.6}

interest.concepts.penalty: {low: 0.2, high: 20.0, log: true}
interest.concepts.mixture_share: {low: 0.0, high: 4.0}
interest.concepts.cuts_share: {low: 0.0, high: 1.5}
