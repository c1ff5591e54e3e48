---
bugfixes:
  - status - on a host whose journal has more than 600 lines of etcd, it read the oldest of them. It could then advise a
    start that fails, or call sound data damaged. It now reads the newest lines, and only those of etcd's last start.
    The same goes for the logs of static pods, and for the log lines that other jobs quote when etcd or kube-apiserver
    does not start.
  - status - the cause of a crash is found also when Go has printed thousands of lines of stack traces after it.
