---
The first run:
  - >-
    1. After a snapshot, the playbook gives every member certificates. The CA is created, or is your own, as for a new
    cluster.
  - >-
    2. It restarts each member, so that its client port serves both HTTP and HTTPS.
  - >-
    3. It restarts each member again, so that the members use TLS between each other. Before each restart, it checks
    that the member can connect to those that use TLS already.
  - >-
    4. It gives each API server a client certificate, and changes its endpoints to C(https).
Limits:
  - >-
    A port that has TLS already keeps its certificates and its rules. The playbook adds only what is missing. If clients
    could use TLS before the first run, C(etcd_abandon) leaves all client listeners in place.
  - >-
    Before 3.4.25 and 3.5.8, etcd sometimes starts without serving plain gRPC on a port that serves both schemes. With
    one CPU this happens every time. The playbooks notice it and restart the member again. If four starts do not help,
    they roll the change back, and you must upgrade first. Nothing checks this after a reboot, so finish soon.
