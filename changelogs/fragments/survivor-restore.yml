security_fixes:
  - >-
    restore - while a survivor's data was copied, any user of that host could read and change the copy's keys through
    a plain HTTP port on loopback. Both ports of that temporary etcd now demand a certificate that is made for the one
    run. The survivor needs the program ``openssl`` for this, also in a cluster without TLS.
