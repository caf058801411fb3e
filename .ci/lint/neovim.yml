base: lua51
globals:
  vim:
    any: true
  jit:
    any: true
  bit:
    any: true
