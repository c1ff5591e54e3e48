---
- name: Reboot the host
  ansible.builtin.reboot:
    msg: quorate.etcd.maintain reboots this host.
    reboot_timeout: "{{ etcd_maintain_reboot_timeout | default(1200, true) | int }}"
