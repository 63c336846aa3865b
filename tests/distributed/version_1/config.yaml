features:
  encoders:
    picture:
      kind: picture_arrays
      source: arrays
    sound: null
    text: null
structure:
  modalities:
  - picture
  - colour
  - sound
  - text
  fusion:
    width: 16
    inception_modules: 1
    layers: 0
    dropout: 0.3
    timed_captions: true
    bert: null
  bmn:
    objective: partition
    candidates: changes
    longest_s: 64.0
    tem_convolutions: 0
    tem_layers: 0
    pem_samples: 4
    pem_sampled_width: 8
    pem_width: 8
    pem_convolutions: 0
    pem_weight: 1.0
    restraint: 100.0
  cues:
    scorers: 6
    width: 16
    joint_noise: 0.9
    span_noise: 0.5
  tagging:
    locate: false
    direct: true
    penalty: 0.08
  schedule:
    epochs: 1
    batch_size: 8
    learning_rate: 0.01
    weight_decay: 0.1
    decay: cosine
    min_steps: 40
    max_steps: 5000
  decoding:
    selection: partition
    boundary_exponent: 0.0
    confidence_exponent: 1.0
    inner_exponent: 0.0
    boundary_weight: 1.0
    boundary_threshold: 0.5
    nms_threshold: 0.01
    alignment: strongest
    reranking: 0.0
    retrieval_weight: 0.2
    neighbours: 10
    similarity_exponent: 4.0
interest:
  model: concepts
  concepts:
    embedding_share: 1.0
    mixture_share: 2.5
    peak_share: 0.8
    cuts_share: 0.5
    sharpness: 2.0
    penalty: 0.6
    schedule:
      epochs: 30
      batch_size: 512
      learning_rate: 0.1
      weight_decay: 0.0
      decay: cosine
      min_steps: 120
      max_steps: null
  picture:
    width: 64
    dropout: 0.5
    resample: true
    schedule:
      epochs: 20
      batch_size: 32
      learning_rate: 0.002
      weight_decay: 0.01
      decay: cosine
      min_steps: 1
      max_steps: null
    inputs: cnn+picture+context
  video:
    width: 64
    dropout: 0.5
    resample: true
    schedule:
      epochs: 20
      batch_size: 32
      learning_rate: 0.002
      weight_decay: 0.01
      decay: cosine
      min_steps: 1
      max_steps: null
    picture: cnn
    sound: mfcc
    text: parallel
    average: before_softmax
  context:
    language: english
    word2vec: null
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
engine:
  workers: 1
  zero_stage: 0
