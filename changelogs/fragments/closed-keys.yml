security_fixes:
  - >-
    A new private key that replaces a file which other users could read is closed to them. It used to keep that file's
    mode.
