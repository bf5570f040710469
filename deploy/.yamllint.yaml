---
extends: default
rules:
  line-length:
    max: 100
