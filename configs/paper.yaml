# The papers' models, as changes to `default`. docs/structuring.md says what the paper leaves open.
structure:
  modalities: [picture, sound, text]
  fusion:
    width: 256
    inception_modules: 2
    layers: 6
    dropout: 0.1
    timed_captions: false
    bert: null  # Frozen. To fine-tune one, name it: google-bert/bert-base-chinese
  bmn:
    objective: matching
    candidates: all
    tem_convolutions: 3
    tem_layers: 6
    pem_samples: 32
    pem_sampled_width: 512
    pem_width: 128
    pem_convolutions: 2
    pem_weight: 1.0
    restraint: 0.0
  cues: {scorers: 0}
  tagging: {locate: true, direct: false, penalty: 0.0}
  schedule:
    epochs: 10
    learning_rate: 0.0001
    weight_decay: 0.01
    decay: constant
    min_steps: 1
    max_steps: null
  decoding:
    selection: nms
    boundary_exponent: 1.0
    confidence_exponent: 1.0
    inner_exponent: 1.0
    alignment: nearest
    reranking: 1.0
    retrieval_weight: 0.5
    neighbours: 10
    similarity_exponent: 1.0

features:
  picture_every_s: 0.5
  encoders:
    cnn: {kind: picture, source: microsoft/resnet-50, fused: false}
    mfcc: {kind: mfcc, fused: false}

interest:
  model: video  # The paper's run 5. `picture` is its picture model.
