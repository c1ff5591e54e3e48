---
collections:
  # Put the URL of your copy here, and a tag or commit in `version`.
  - name: https://git.example.org/quorate/etcd.git
    type: git
    version: main
