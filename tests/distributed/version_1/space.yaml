structure.decoding.retrieval_weight: {low: 0, high: 1}
