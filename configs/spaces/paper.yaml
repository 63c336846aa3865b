# What `adsray sweep` searches for the papers' models, unless given --space.
structure.fusion.width: {choices: [128, 256]}
structure.fusion.layers: {choices: [2, 4, 6]}
structure.bmn.tem_layers: {choices: [2, 4, 6]}
structure.bmn.pem_samples: {choices: [16, 32]}
structure.bmn.pem_weight: {low: 0.3, high: 3.0, log: true}
structure.schedule.learning_rate: {low: 0.00003, high: 0.001, log: true}
structure.decoding.retrieval_weight: {low: 0.0, high: 1.0}
structure.decoding.inner_exponent: {low: 0.0, high: 2.0}

interest.video.text: {choices: [absent, late, after_merge, parallel]}
interest.video.average: {choices: [before_softmax, after_softmax]}
interest.video.width: {choices: [32, 64, 128]}
interest.picture.width: {choices: [32, 64, 128]}
