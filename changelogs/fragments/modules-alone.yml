---
breaking_changes:
  - An ``etcd_archive`` with a plain ``http`` URL needs ``etcd_archive_checksum``, and so does an ``https`` URL whose
    ``SHA256SUMS`` is redirected to ``http``. Set the checksum beside the URL, or use ``https``.
  - etcd_config and ``etcd_settings`` - a value that etcd would refuse or misread is an error, such as ``8GB`` for a
    number of bytes. The message gives the right form. Two settings that depend on each other, such as the heartbeat
    and the election timeout, belong in one task.
  - etcd_config - a password in an ``ETCD_`` variable of a service is refused, because etcd logs its value. Keep it in
    another file, or in etcd's YAML file.
  - etcd_member - with ``state=absent``, the task fails if no member fits and one may still be meant, such as a member
    that has not started, or if the cluster has no quorum. Give ``peer_urls`` beside ``name``, or the member's ``id``.
  - etcd_snapshot - it compares the members' data, takes the snapshot from the majority, and fails if the data differs
    and there is no majority. Set ``verify_data=false`` to skip that.
security_fixes:
  - A verbose run no longer prints the query of the URL in ``etcd_archive``, which may be a signature.
  - The modules no longer write secrets to the host's journal, or echo them in their results. That covers passwords in
    ``settings``, logins in URLs, a private key given in place of its path, and misspelt options. If etcd_config has
    set a password without ``no_log``, change that password.
minor_changes:
  - etcd_info, etcd_node_info, etcd_member, etcd_defrag, etcd_restore, etcd_auth, etcd_certificate - they warn of what
    the playbooks report, such as alarms, members that are down, an even size, old versions and a CA near its end.
  - etcd_config - it warns of unknown or misspelt settings, of missing certificate files, and of a change after which
    the member would not find its data.
  - defrag and etcd_defrag - they say why a member is not defragmented, with its figures.
  - An error in a manifest or other YAML names a tab, a no-break space or a like character, with its line and column.
bugfixes:
  - etcd_config - a text with a comma or a bracket is quoted when it replaces a list in a one-line YAML mapping.
  - access - a changed password is set while authentication is off.
  - etcd_user - while authentication is off, a password that is the same no longer reports a change.
  - etcd_member - it neither adds nor promotes a member while the voters' data differs.
  - A password that also occurs in other text, such as ``etcd``, no longer blanks that text in a module's error.
