# @package _group_
# A small SE-DAE's first stage, for fairseq-hydra-train. A flag goes in the section of the
# component that declares it, with _ for -.

common:
  user_dir: fairseq_styletx
  log_format: json
task:
  _name: style_denoising
  data: ???
  style_noise: 0.1
model:
  _name: sedae_small
  lexical_shortcut: true
criterion:
  _name: sedae
  mle_weight: 1.0
optimizer:
  _name: adam
lr_scheduler:
  _name: fixed
optimization:
  lr: [3e-3]
  max_epoch: 2
dataset:
  batch_size: 32
checkpoint:
  save_dir: denoising
  no_epoch_checkpoints: true
# Hydra would otherwise work in a new folder, where no relative path holds and nothing resumes.
hydra:
  run:
    dir: .
