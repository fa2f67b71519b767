cases:
  - name: twice
    input: Refund order O-7781 twice.
