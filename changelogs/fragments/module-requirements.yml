---
minor_changes:
  - The documentation of each module says which Python it needs on the managed host.
