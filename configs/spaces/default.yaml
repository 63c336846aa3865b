# What `adsray sweep` searches unless given --space. Each range holds the default's own value.
structure.fusion.width: {choices: [8, 16, 32]}
structure.bmn.pem_width: {choices: [16, 32, 48]}
structure.schedule.learning_rate: {low: 0.002, high: 0.012, log: true}
structure.decoding.retrieval_weight: {low: 0.0, high: 1.0}
