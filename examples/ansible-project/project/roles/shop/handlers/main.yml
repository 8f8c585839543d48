- name: Reload the shop
  ansible.builtin.file:
    path: /run/shop.reload
    state: touch
    mode: "0644"
