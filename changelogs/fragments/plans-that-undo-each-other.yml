---
bugfixes:
  - A run whose plans undo each other now stops and says so, however many plans the circle has. A run also stops after more
    rounds than any job needs.
