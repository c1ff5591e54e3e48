---
stores:
  hosts:
    store1:
    store2:
masters:
  hosts:
    master1:
