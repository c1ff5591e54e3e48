bugfixes:
  - >-
    A restore whose new cluster loses its majority before the end can be begun again with
    ``etcd_restore_allow_loss=true``, or be cancelled even where a member's new log is unreadable. ``status`` prints both
    commands.
  - A host that loses its data while a change is on trial there joins again without that change.
  - A new member gets no setting that has so far reached only a member which had failed to start.
  - Authentication is not turned on while a cancelled move to TLS takes an API server back to HTTP.
  - >-
    ``status`` lists an unfinished join before the rotation, the move to TLS or the downgrade that waits for it.
