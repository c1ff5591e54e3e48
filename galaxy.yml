---
namespace: quorate
name: etcd
version: 2.0.0
readme: README.md
authors:
  - The quorate.etcd maintainers
description: Change who is in an etcd cluster without its clients noticing
license:
  - GPL-3.0-or-later
tags: [database, infrastructure, linux, etcd, kubernetes]
dependencies: {}
# A placeholder: the project has no public home yet.
repository: https://git.example.org/quorate/etcd
build_ignore:
  - "*.tar.gz"
  - .*
  - "*/.*"
  - Makefile
  - collections
  - importer_result.json
  - molecule
  - pyproject.toml
  - requirements*.txt
  - tests
  - tools
