---
galaxy_info:
  author: The quorate.etcd maintainers
  description: Create, grow, repair and maintain an etcd cluster
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
  platforms:
    - name: Debian
      versions: [bookworm]
  galaxy_tags: [etcd, kubernetes]
# A play may run the role for several clusters, or for several jobs.
allow_duplicates: true
dependencies: []
